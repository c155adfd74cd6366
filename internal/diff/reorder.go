package diff

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// retypedLists returns the lists at and below the location whose list type or keys change.
func (s *location) retypedLists() (lists []*location) {
	if s.old == nil || !s.new.InputChanged() {
		return nil
	}
	isList := s.old.Type == "array" && s.new.Type == "array"
	if isList && (listTypeOf(s.old) != listTypeOf(s.new) || !slices.Equal(s.old.XListMapKeys, s.new.XListMapKeys)) {
		lists = append(lists, s)
	}
	for _, name := range s.names() {
		lists = append(lists, s.field(name).retypedLists()...)
	}
	return slices.Concat(lists, s.others().retypedLists(), s.items().retypedLists())
}

// findReordering looks for an update that breaks because the list type decides
// whether CEL's == compares the order. The solver would hardly hit on two lists with the same items.
func (c *comparer) findReordering(change *change, s *location, breaks *logic.Formula) (found bool) {
	hasTwoItems := logic.And(logic.Is(logic.List), logic.SizeAtLeast(2))
	for _, list := range s.retypedLists() {
		proves := func(value any) bool {
			old := value.(map[string]any)
			reversed := runtime.DeepCopyJSON(old)
			for _, at := range list.paths(reversed) {
				value, _ := at.In(reversed)
				items, _ := value.([]any)
				slices.Reverse(items)
			}
			// With some keys, a map list does not even equal itself.
			return c.proveUpdate(change, s, breaks, runtime.DeepCopyJSON(old), reversed) ||
				c.proveUpdate(change, s, breaks, old, runtime.DeepCopyJSON(old))
		}
		if !c.affords(change, list.facts().width+list.facts().fields) {
			return false
		}
		if _, found := c.solver.Find(proves, list.lift(hasTwoItems), c.root.old.Formula(encode.Created)); found {
			return true
		}
	}
	return false
}
