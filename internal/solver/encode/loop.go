package encode

import (
	"github.com/google/cel-go/common/ast"

	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A loop is a macro such as all or filter, over the items of a list or the keys of a map.
type loop struct {
	collection term
	// some holds for the collections in which an item or key meets the formula.
	some func(*logic.Formula) *logic.Formula
	// If the body reads more than the item, it covers only the cases that the item alone decides.
	body    outcome
	isExact bool
}

// loop reads the operands of a macro with one variable.
func (s *scope) loop(operands []ast.Expr) (_ loop, isLoop bool) {
	collection, isTerm := s.term(operands[0])
	l := loop{collection: collection}
	var element *Node
	switch {
	case !isTerm || len(operands) != 3:
		return l, false
	case collection.node.Type == "array" && collection.node.Items().OnNull() != NullKept:
		element, l.some = collection.node.Items(), logic.Item
	case collection.celType == "map of values":
		element, l.some = collection.node.child(new(textSchema)), logic.Key
	default:
		return l, false
	}
	variable := operands[1].AsIdent()
	inner := scope{node: element, subject: variable, places: map[string]place{variable: {node: element}}, outer: map[string]bool{}}
	for name := range s.places {
		inner.outer[name] = true
	}
	for name := range s.outer {
		inner.outer[name] = true
	}
	delete(inner.outer, variable)
	l.body, l.isExact = inner.condition(operands[2]), !mentions(operands[2], inner.outer)
	return l, true
}

// quantifier translates all and exists.
func (s *scope) quantifier(function string, operands []ast.Expr) (_ outcome, translated bool) {
	l, isLoop := s.loop(operands)
	if !isLoop {
		return outcome{logic.False, logic.False}, false
	}
	some := func(f *logic.Formula) *logic.Formula { return l.collection.where(l.some(f)) }
	every := func(f *logic.Formula) *logic.Formula { return l.collection.where(logic.Not(l.some(logic.Not(f)))) }
	if function == "exists" {
		return outcome{some(l.body.isTrue), every(l.body.isFalse)}, l.isExact
	}
	return outcome{every(l.body.isTrue), some(l.body.isFalse)}, l.isExact
}
