package encode

import (
	"math"

	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// An Origin says how a value came to be stored. It matters because a rule with
// optionalOldSelf may be stricter on creation than on update.
type Origin int

// The origins.
const (
	Created Origin = iota
	CreatedOrUpdated
)

// Formula holds for the values that the place stores.
func (n *Node) Formula(origin Origin) *logic.Formula {
	if n.formulas[origin] == nil {
		n.formulas[origin] = n.assemble(n.fieldsFormula(origin, (*Node).Formula), n.ownFormula(origin), origin, (*Node).Formula)
	}
	return n.formulas[origin]
}

// An encoding gives the formula of a child: Formula or Outline.
type encoding func(*Node, Origin) *logic.Formula

// assemble adds all else that the node demands to a formula on its fields, and one of its own checks and rules.
func (n *Node) assemble(fields, own *logic.Formula, origin Origin, encode encoding) *logic.Formula {
	parts := []*logic.Formula{logic.Not(logic.Is(logic.Null)), fields, n.suggestion()}
	if !n.Items().IsUnchecked() {
		parts = append(parts, logic.Not(logic.Item(logic.Not(encode(n.Items(), origin)))))
	}
	parts = append(parts, own)
	storesNull := !n.isRoot() && (n.OnNull() == NullKept || n.belowNull && allowsNull(n.Props))
	return logic.Or(logic.And(logic.If(storesNull), logic.Is(logic.Null)), logic.And(parts...))
}

// ownFormula joins the node's checks and rules.
func (n *Node) ownFormula(origin Origin) *logic.Formula {
	if n.ownFormulas[origin] == nil {
		n.ownFormulas[origin] = n.ownFormulaWithout(origin, nil)
	}
	return n.ownFormulas[origin]
}

func (n *Node) ownFormulaWithout(origin Origin, waived map[Constraint]bool) *logic.Formula {
	var parts []*logic.Formula
	for _, check := range n.Checks() {
		if !waived[Constraint{Node: n, Keyword: check.Keyword}] {
			parts = append(parts, check.Formula)
		}
	}
	for _, rule := range n.Rules() {
		applies := !rule.IsTransition || origin == Created && rule.OptionalOld
		if applies && !waived[rule.Constraint()] {
			parts = append(parts, rule.OnCreate())
		}
	}
	switch {
	case !n.isRoot():
	case waived[Constraint{Node: n, Keyword: identityKeyword}]:
		// Without a name, the server runs no rule.
		parts = append(parts, n.identityWith(logic.Field("name", logic.And(logic.Prefer(logic.Placeholder), logic.SizeAtLeast(1)))))
	default:
		parts = append(parts, n.identity(origin))
	}
	return logic.And(parts...)
}

func (n *Node) fieldsFormula(origin Origin, encode encoding) *logic.Formula {
	if kindsOf(n.Props)&logic.Object == 0 {
		return logic.True
	}
	names := n.Names()
	parts := []*logic.Formula{n.namedFields(names, origin, encode)}
	switch others := n.Others(); {
	case others == nil:
		parts = append(parts, logic.Not(logic.Other(names, logic.True)))
	case !others.IsUnchecked() || !others.KeepsUnknown:
		parts = append(parts, logic.Not(logic.Other(names, logic.Not(encode(others, origin)))))
	}
	return logic.And(parts...)
}

func (n *Node) namedFields(names []string, origin Origin, encode encoding) *logic.Formula {
	parts := make([]*logic.Formula, len(names))
	for i, name := range names {
		_, isProperty := n.Properties[name]
		switch child := n.Field(name); {
		case child == nil:
			parts[i] = logic.Not(logic.Has(name))
		case isProperty && child.Default != nil && !n.resets(name):
			parts[i] = logic.When(logic.Object, logic.Field(name, encode(child, origin)))
		case child.IsUnchecked() && child.KeepsUnknown && !isProperty:
			parts[i] = logic.True
		default:
			parts[i] = logic.Not(logic.Field(name, logic.Not(encode(child, origin))))
		}
	}
	return logic.And(parts...)
}

// suggestion always holds. It makes the solver try values that read well first.
func (n *Node) suggestion() *logic.Formula {
	var parts []*logic.Formula
	if n.Default != nil {
		parts = append(parts, logic.Prefer(n.DefaultValue()))
	}
	// The validator truncates the limit for an integer, so 0 passes a minimum of 0.5. That would puzzle a reader.
	for _, limit := range []*float64{n.Minimum, n.Maximum} {
		if limit != nil && *limit != math.Trunc(*limit) {
			parts = append(parts, logic.Prefer(*limit), logic.Prefer(*limit*1.01), logic.Prefer(*limit*0.99))
		}
	}
	return logic.And(parts...)
}
