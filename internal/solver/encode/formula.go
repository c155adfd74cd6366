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
		parts := []*logic.Formula{logic.Not(logic.Is(logic.Null)), n.fieldsFormula(origin), n.suggestion()}
		if !n.Items().IsUnchecked() {
			parts = append(parts, logic.Not(logic.Item(logic.Not(n.Items().Formula(origin)))))
		}
		for _, check := range n.Checks() {
			parts = append(parts, check.Formula)
		}
		for _, rule := range n.Rules() {
			if !rule.IsTransition || origin == Created && rule.OptionalOld {
				parts = append(parts, rule.OnCreate())
			}
		}
		if n.isRoot() {
			parts = append(parts, n.identity(origin))
		}
		storesNull := !n.isRoot() && (n.OnNull() == NullKept || n.belowNull && allowsNull(n.Props))
		n.formulas[origin] = logic.Or(logic.And(logic.If(storesNull), logic.Is(logic.Null)), logic.And(parts...))
	}
	return n.formulas[origin]
}

func (n *Node) fieldsFormula(origin Origin) *logic.Formula {
	if kindsOf(n.Props)&logic.Object == 0 {
		return logic.True
	}
	var parts []*logic.Formula
	names := n.Names()
	for _, name := range names {
		child := n.Field(name)
		_, isProperty := n.Properties[name]
		isAlwaysStored := isProperty && child.Default != nil && !n.resets(name)
		if isAlwaysStored {
			parts = append(parts, logic.When(logic.Object, logic.Field(name, child.Formula(origin))))
		} else {
			parts = append(parts, logic.Not(logic.Field(name, logic.Not(child.Formula(origin)))))
		}
	}
	switch others := n.Others(); {
	case others == nil:
		parts = append(parts, logic.Not(logic.Other(names, logic.True)))
	case !others.IsUnchecked() || !others.KeepsUnknown:
		parts = append(parts, logic.Not(logic.Other(names, logic.Not(others.Formula(origin)))))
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
