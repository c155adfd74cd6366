package encode

import (
	"cmp"
	"slices"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// An inputChange says how the new schema sees a value that the old one stored,
// at a node or below it.
type inputChange struct {
	gainsDefault bool // a new field adds its default
	retyped      bool // a rule gets a CEL value of another type
}

// InputChanged reports whether an unchanged check may now have another outcome.
func (n *Node) InputChanged() bool { return n.changedInput() != inputChange{} }

func (n *Node) changedInput() inputChange {
	if n == nil || n.before == nil || n.IsUnchecked() {
		return inputChange{}
	}
	if n.inputChange == nil {
		n.inputChange = &inputChange{retyped: n.isRetyped()}
		children := []*Node{n.Others(), n.Items()}
		for _, name := range slices.Concat(n.Names(), n.before.Names()) {
			children = append(children, n.Field(name))
			n.inputChange.gainsDefault = n.inputChange.gainsDefault || n.gained(name) != nil
		}
		for _, child := range children {
			below := child.changedInput()
			n.inputChange.gainsDefault = n.inputChange.gainsDefault || below.gainsDefault
			n.inputChange.retyped = n.inputChange.retyped || below.retyped
		}
	}
	return *n.inputChange
}

// isNew reports whether the earlier schema pruned the field.
func (n *Node) isNew(name string) bool {
	return n != nil && n.before != nil && n.before.Field(name) == nil
}

// gained returns the default that a new field adds to every stored value, or nil.
func (n *Node) gained(name string) any {
	if !n.isNew(name) {
		return nil
	}
	if _, isProperty := n.Properties[name]; !isProperty {
		return nil
	}
	return n.Field(name).DefaultValue()
}

// Having holds for objects that have the field, with a value that meets f.
func (n *Node) Having(name string, f *logic.Formula) *logic.Formula {
	if !n.isNew(name) {
		return logic.Field(name, f)
	}
	value := n.gained(name)
	return logic.And(logic.Is(logic.Object), logic.If(value != nil && f.Holds(value)))
}

func (n *Node) gainedCount() (count int64) {
	if n != nil && n.before != nil {
		for name := range n.Properties {
			if n.gained(name) != nil {
				count++
			}
		}
	}
	return count
}

// isRetyped reports whether CEL gives the node's stored values another type than before.
func (n *Node) isRetyped() bool {
	if n.before == nil {
		return false
	}
	was, is := celTypeOf(n.before.Props), celTypeOf(n.Props)
	isWidened := n.XIntOrString && (was == "string" || was == "integer")
	return was != is && !isWidened
}

// celTypeOf names all that decides which CEL value a JSON value becomes.
func celTypeOf(s *schema.Props) string {
	switch {
	case s.XIntOrString:
		return "int-or-string"
	case s.Type == "string" && slices.Contains([]string{"byte", "date", "date-time", "duration"}, s.Format):
		return s.Format
	case s.Type == "array":
		return listTypeOf(s)
	case s.Type == "object" && schema.ValuesOf(s) != nil && !s.XEmbeddedResource:
		return "map of values"
	}
	return cmp.Or(s.Type, "unknown")
}
