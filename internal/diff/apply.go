package diff

import (
	"cmp"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
)

// Whether a cluster's managers share a value is not in the CRD, so these changes are undecided.
const (
	mergesDifferently = "server-side apply merges it differently"
	becomesAtomic     = "objects stay valid, but two managers that each apply a part of it with server-side apply now conflict"
	cannotBeApplied   = "objects stay valid, but server-side apply fails on a set of objects or lists"
	changesKeys       = "objects stay valid, but server-side apply now tells items apart in another way, so a manager that shares an item with another can be refused"
)

func mapTypeOf(n *encode.Node) string  { return *cmp.Or(n.XMapType, new("granular")) }
func listTypeOf(n *encode.Node) string { return *cmp.Or(n.XListType, new("atomic")) }

// isOwnedWithParent reports whether the old schema let managers own the location only with a value above it.
func (s *location) isOwnedWithParent() bool {
	switch {
	case s.parent == nil:
		return false
	case s.step == toItems && listTypeOf(s.parent.old) != "map":
		return true
	}
	return mapTypeOf(s.parent.old) == "atomic" || s.parent.isOwnedWithParent()
}

func (c *comparer) compareMapTypes(s *location) {
	was, is := mapTypeOf(s.old), mapTypeOf(s.new)
	if was == is {
		return
	}
	change := c.note(s, diag.Keys(schema.MapType), "map-type-changed", "the map type changes from %s to %s", was, is).between(was, is)
	change.Reason = mergesDifferently
	hasFields := len(s.old.Names()) > 0 || s.old.Others() != nil
	if is == "atomic" && hasFields && !c.storageOnly && !s.isOwnedWithParent() {
		change.Impact, change.Reason = diag.Undecided, becomesAtomic
	}
}

// judgeListOwners makes a change of list type undecided if managers that shared the list may no longer.
func (s *location) judgeListOwners(change *change) {
	isAlwaysEmpty := s.old.MaxItems != nil && *s.old.MaxItems == 0
	if change.Impact != diag.Compatible || isAlwaysEmpty || s.isOwnedWithParent() || isSetOfCollections(s.old) {
		return
	}
	switch was, is := listTypeOf(s.old), listTypeOf(s.new); {
	case isSetOfCollections(s.new):
		change.Impact, change.Reason = diag.Undecided, cannotBeApplied
	case was == "atomic":
	case is == "atomic":
		change.Impact, change.Reason = diag.Undecided, becomesAtomic
	case !s.onlyGainsKeys():
		change.Impact, change.Reason = diag.Undecided, changesKeys
	}
}

func isSetOfCollections(n *encode.Node) bool {
	return listTypeOf(n) == "set" && (n.Items().Type == "object" || n.Items().Type == "array")
}

// onlyGainsKeys reports whether a map list keeps all its keys.
func (s *location) onlyGainsKeys() bool {
	return !slices.ContainsFunc(s.old.XListMapKeys, func(key string) bool { return !slices.Contains(s.new.XListMapKeys, key) })
}
