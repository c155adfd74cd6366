package meaning

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	apicel "k8s.io/apiserver/pkg/cel"

	"github.com/crdsmith/crdsmith/internal/logic"
)

var mirrored = map[string]string{
	operators.Equals: operators.Equals, operators.Less: operators.Greater, operators.Greater: operators.Less,
	operators.LessEquals: operators.GreaterEquals, operators.GreaterEquals: operators.LessEquals,
}

// comparison translates "a operator b", which is all or the negation of whole.
func (s *scope) comparison(operator string, a, b, whole ast.Expr) outcome {
	if o, understood := s.withConstant(operator, a, b); understood {
		return o
	}
	if o, understood := s.withConstant(mirrored[operator], b, a); understood {
		return o
	}
	if operator == operators.Equals && s.isCondition(a) && s.isCondition(b) {
		other := s.condition(b)
		return choose(s.condition(a), other, other.not())
	}
	// Both ways to write it come down to the same tests.
	left, right := "("+canonical(a, s.subject)+")", "("+canonical(b, s.subject)+")"
	if left > right {
		operator, left, right = mirrored[operator], right, left
	}
	x, isX := s.term(a)
	y, isY := s.term(b)
	isOrdered := isX && isY && x.celType == y.celType && slices.Contains([]string{"integer", "number", "string"}, x.celType)
	if operator == operators.Equals && !isOrdered {
		equal := s.tried(left+" == "+right, whole, isTrue)
		differs := logic.And(logic.Not(equal), s.tried(left+" == "+right, whole, isDefined))
		if s.node.before == nil && left == "("+oldSelf+")" && right == "("+self+")" && isX && isY {
			equal = logic.And(equal, s.fieldsAreEqual())
		}
		return outcome{equal, differs}
	}
	defined := s.tried(left+" < "+right, whole, isDefined)
	if isOrdered {
		defined = logic.And(x.where(logic.True), y.where(logic.True))
	}
	less, greater := s.tried(left+" < "+right, whole, isTrue), s.tried(left+" > "+right, whole, isTrue)
	strictly := func(is, isNot *logic.Formula) outcome {
		return outcome{logic.And(defined, is, logic.Not(isNot)), logic.And(defined, logic.Not(is))}
	}
	switch operator {
	case operators.Less:
		return strictly(less, greater)
	case operators.Greater:
		return strictly(greater, less)
	case operators.LessEquals:
		return strictly(greater, less).not()
	case operators.GreaterEquals:
		return strictly(less, greater).not()
	}
	return outcome{logic.And(defined, logic.Not(less), logic.Not(greater)), logic.And(defined, logic.Or(less, greater))}
}

// fieldsAreEqual spells out what self == oldSelf implies, for a later rule that names the fields.
func (s *scope) fieldsAreEqual() *logic.Formula {
	var parts []*logic.Formula
	for _, name := range slices.Sorted(maps.Keys(s.node.Properties)) {
		field := s.node.Field(name)
		if name, isNameable := apicel.Escape(name); isNameable && !field.isMetadata && model.SchemaDeclType(field.structural(), field.IsResource) != nil {
			rule := fmt.Sprintf("has(self.%s) ? has(oldSelf.%[1]s) && self.%[1]s == oldSelf.%[1]s : !has(oldSelf.%[1]s)", name)
			parts = append(parts, s.condition(s.node.tree.parse(rule)).isTrue)
		}
	}
	return logic.And(parts...)
}

// isCondition reports whether an expression is surely a boolean.
func (s *scope) isCondition(e ast.Expr) bool {
	function, _ := called(e)
	_, isConstant := constantOf[bool](e)
	t, isTerm := s.term(e)
	return isConstant || isTerm && t.celType == "boolean" || mirrored[function] != "" || slices.Contains([]string{
		operators.LogicalNot, operators.LogicalAnd, operators.LogicalOr, operators.NotEquals, operators.In,
		"has", "hasValue", "all", "exists", "exists_one", "matches", "startsWith", "endsWith",
	}, function)
}

func (s *scope) withConstant(operator string, e, other ast.Expr) (_ outcome, understood bool) {
	value, isConstant := constant(other)
	if !isConstant {
		return outcome{}, false
	}
	n, isInteger := value.(int64)
	if m, isMeasure := s.measure(e, n); isMeasure && isInteger {
		return m.compare(operator, n), true
	}
	if function, operands := called(e); function == operators.Modulo && operator == operators.Equals && value == int64(0) {
		t, isTerm := s.term(operands[0])
		if factor, _ := constantOf[int64](operands[1]); isTerm && t.celType == "integer" && factor > 0 {
			return t.meets(logic.MultipleOf(float64(factor))), true
		}
	}
	t, isTerm := s.term(e)
	limit, isNumber := value.(float64)
	if isInteger {
		limit, isNumber = float64(n), true
	}
	switch {
	case !isTerm || !isPlain(t.celType):
		return outcome{}, false
	case operator == operators.Equals:
		return t.meets(logic.Among(value)), true
	case !isNumber:
		return outcome{}, false
	}
	f := relation(operator, logic.AtLeast(limit), logic.Above(limit))
	numbers := logic.Is(logic.Number) // an int-or-string may be none
	return outcome{t.where(logic.And(numbers, f)), t.where(logic.And(numbers, logic.Not(f)))}, true
}

func relation(operator string, atLeast, above *logic.Formula) *logic.Formula {
	switch operator {
	case operators.Less:
		return logic.Not(atLeast)
	case operators.LessEquals:
		return logic.Not(above)
	case operators.Greater:
		return above
	case operators.GreaterEquals:
		return atLeast
	}
	return logic.And(atLeast, logic.Not(above))
}

// A measure is a size, or a count of conditions that are true.
type measure struct {
	atLeast func(int64) *logic.Formula
	where   func(*logic.Formula) *logic.Formula
}

func (m measure) compare(operator string, n int64) outcome {
	return term{where: m.where}.meets(relation(operator, m.atLeast(n), m.atLeast(n+1)))
}

// The formula for a count grows as the ways to choose so many of the conditions.
const largestCount, mostFlags = 2, 40

func (s *scope) measure(e ast.Expr, comparedWith int64) (_ measure, isMeasure bool) {
	function, operands := called(e)
	flags, isCount := s.flagsAdded(e)
	if function == "size" && len(operands) == 1 {
		t, isTerm := s.term(operands[0])
		if isTerm && (t.celType == "string" || t.celType == "map of values" || t.node.Type == "array") {
			return measure{logic.SizeAtLeast, t.where}, true
		}
		if inner, filtered := called(operands[0]); inner == "filter" {
			flags, isCount = s.flagsIn(filtered)
		}
	}
	return counter(flags), isCount && comparedWith <= largestCount && len(flags) <= mostFlags
}

func counter(flags []outcome) measure {
	var atLeast func(n int64, flags []outcome) *logic.Formula
	atLeast = func(n int64, flags []outcome) *logic.Formula {
		options := []*logic.Formula{logic.If(n <= 0)}
		for i := 0; n > 0 && i < len(flags); i++ {
			options = append(options, logic.And(flags[i].isTrue, atLeast(n-1, flags[i+1:])))
		}
		return logic.Or(options...)
	}
	return measure{func(n int64) *logic.Formula { return atLeast(n, flags) }, func(f *logic.Formula) *logic.Formula {
		for _, flag := range flags {
			f = logic.And(f, flag.defined())
		}
		return f
	}}
}

// flagsAdded reads (a ? 1 : 0) + (b ? 1 : 0).
func (s *scope) flagsAdded(e ast.Expr) (flags []outcome, isCount bool) {
	switch function, operands := called(e); function {
	case operators.Add:
		left, isLeft := s.flagsAdded(operands[0])
		right, isRight := s.flagsAdded(operands[1])
		return append(left, right...), isLeft && isRight
	case operators.Conditional:
		then, _ := constant(operands[1])
		if otherwise, _ := constant(operands[2]); then == int64(1) && otherwise == int64(0) {
			return []outcome{s.condition(operands[0])}, true
		}
	}
	return nil, false
}

// flagsIn reads the operands of [a, b].filter(x, x) and of exists_one.
func (s *scope) flagsIn(operands []ast.Expr) (flags []outcome, isCount bool) {
	if len(operands) != 3 || operands[0].Kind() != ast.ListKind || len(operands[0].AsList().OptionalIndices()) > 0 {
		return nil, false
	}
	variable := operands[1].AsIdent()
	if body := canonical(operands[2], variable); body != self && body != self+" == true" || !mentions(operands[2], map[string]bool{variable: true}) {
		return nil, false
	}
	for _, element := range operands[0].AsList().Elements() {
		if !s.isCondition(element) {
			return nil, false
		}
		flags = append(flags, s.condition(element))
	}
	return flags, true
}
