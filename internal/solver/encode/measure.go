package encode

import (
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A measure is a size, or a count of conditions that are true.
type measure struct {
	atLeast func(int64) *logic.Formula
	where   func(*logic.Formula) *logic.Formula
}

func (m measure) compare(operator string, n int64) outcome {
	return term{where: m.where}.meets(relation(operator, m.atLeast(n), m.atLeast(n+1)))
}

// The formula for "at least n of m conditions" has m choose n cases, so both are limited.
const (
	maxCount      = 2
	maxConditions = 40
)

func (s *scope) measure(e ast.Expr, comparedWith int64) (_ measure, isMeasure bool) {
	function, operands := called(e)
	conditions, isCount := s.summedConditions(e)
	if function == "size" && len(operands) == 1 {
		t, isTerm := s.termOrText(operands[0])
		if isTerm && (t.celType == "string" || t.celType == "map of values" || t.node.Type == "array") {
			return measure{logic.SizeAtLeast, t.where}, true
		}
		if inner, filtered := called(operands[0]); inner == "filter" {
			if m, isMeasure := s.itemCounter(filtered); isMeasure {
				return m, true
			}
			conditions, isCount = s.listedConditions(filtered)
		}
	}
	return counter(conditions), isCount && comparedWith <= maxCount && len(conditions) <= maxConditions
}

// counter measures how many of the conditions are true.
func counter(conditions []outcome) measure {
	var atLeast func(n int64, conditions []outcome) *logic.Formula
	atLeast = func(n int64, conditions []outcome) *logic.Formula {
		options := []*logic.Formula{logic.If(n <= 0)}
		for i := 0; n > 0 && i < len(conditions); i++ {
			options = append(options, logic.And(conditions[i].isTrue, atLeast(n-1, conditions[i+1:])))
		}
		return logic.Or(options...)
	}
	return measure{func(n int64) *logic.Formula { return atLeast(n, conditions) }, func(f *logic.Formula) *logic.Formula {
		for _, condition := range conditions {
			f = logic.And(f, condition.defined())
		}
		return f
	}}
}

// itemCounter measures how many items of a list meet the body of filter or exists_one.
func (s *scope) itemCounter(operands []ast.Expr) (_ measure, isMeasure bool) {
	l, isLoop := s.loop(operands)
	if !isLoop || !l.isExact || l.collection.node.Type != "array" {
		return measure{}, false
	}
	// Unlike all and exists, these macros absorb no error.
	defined := logic.Not(logic.Item(logic.Not(l.body.defined())))
	return measure{
		atLeast: func(n int64) *logic.Formula { return logic.Items(n, l.body.isTrue) },
		where:   func(f *logic.Formula) *logic.Formula { return l.collection.where(logic.And(defined, f)) },
	}, true
}

// summedConditions reads (a ? 1 : 0) + (b ? 1 : 0).
func (s *scope) summedConditions(e ast.Expr) (conditions []outcome, isCount bool) {
	switch function, operands := called(e); function {
	case operators.Add:
		left, isLeft := s.summedConditions(operands[0])
		right, isRight := s.summedConditions(operands[1])
		return append(left, right...), isLeft && isRight
	case operators.Conditional:
		then, _ := constant(operands[1])
		if otherwise, _ := constant(operands[2]); then == int64(1) && otherwise == int64(0) {
			return []outcome{s.condition(operands[0])}, true
		}
	}
	return nil, false
}

// listedConditions reads the operands of [a, b].filter(x, x) and of exists_one.
func (s *scope) listedConditions(operands []ast.Expr) (conditions []outcome, isCount bool) {
	if len(operands) != 3 || operands[0].Kind() != ast.ListKind || len(operands[0].AsList().OptionalIndices()) > 0 {
		return nil, false
	}
	variable := operands[1].AsIdent()
	body := canonical(operands[2], variable)
	isIdentity := body == self || body == self+" == true"
	if !isIdentity || !mentions(operands[2], map[string]bool{variable: true}) {
		return nil, false
	}
	for _, element := range operands[0].AsList().Elements() {
		if !s.isCondition(element) {
			return nil, false
		}
		conditions = append(conditions, s.condition(element))
	}
	return conditions, true
}
