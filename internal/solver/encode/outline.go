package encode

import "github.com/crdsmith/crdsmith/internal/solver/logic"

// manyFields is the number of fields above which an outline leaves some out.
const manyFields = 64

// IsWide reports whether the node's outline leaves out some of its fields.
func (n *Node) IsWide() bool { return len(n.Properties) > manyFields }

// Outline is Formula without those fields of wide objects that their checks and
// rules do not name. It holds wherever Formula does, and is quicker to solve.
func (n *Node) Outline(origin Origin) *logic.Formula {
	if n.outlines[origin] == nil {
		var fields *logic.Formula
		if n.IsWide() {
			fields = n.FieldsIn(n.ownFormula(origin), origin)
		} else {
			fields = n.fieldsFormula(origin, (*Node).Outline)
		}
		n.outlines[origin] = n.assemble(fields, n.ownFormula(origin), origin, (*Node).Outline)
	}
	return n.outlines[origin]
}

// FieldsIn outlines the node's fields that a formula names.
func (n *Node) FieldsIn(f *logic.Formula, origin Origin) *logic.Formula {
	return n.namedFields(f.FieldNames(), origin, (*Node).Outline)
}
