package encode

import (
	"cmp"
	"slices"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A drift is how a later schema sees a stored value differently, at a place or below it.
type drift struct {
	gains   bool // the default of a new field
	retyped bool // a rule gets another CEL value
}

// Drifts reports whether a check that reads the same as before may now have another outcome.
func (n *Node) Drifts() bool { return n.drifted() != drift{} }

func (n *Node) drifted() drift {
	if n == nil || n.before == nil || n.IsUnchecked() {
		return drift{}
	}
	if n.drift == nil {
		n.drift = &drift{retyped: n.isRetyped()}
		children := []*Node{n.Others(), n.Items()}
		for _, name := range slices.Concat(n.Names(), n.before.Names()) {
			children = append(children, n.Field(name))
			n.drift.gains = n.drift.gains || n.gained(name) != nil
		}
		for _, child := range children {
			below := child.drifted()
			n.drift.gains, n.drift.retyped = n.drift.gains || below.gains, n.drift.retyped || below.retyped
		}
	}
	return *n.drift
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

func (n *Node) isRetyped() bool {
	if n.before == nil {
		return false
	}
	was, is := celTypeOf(n.before.Props), celTypeOf(n.Props)
	return was != is && (!n.XIntOrString || was != "string" && was != "integer")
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
