package encode

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

var mirrored = map[string]string{
	operators.Equals: operators.Equals, operators.Less: operators.Greater, operators.Greater: operators.Less,
	operators.LessEquals: operators.GreaterEquals, operators.GreaterEquals: operators.LessEquals,
}

// comparison translates "a operator b". whole is the expression that it comes from.
func (s *scope) comparison(operator string, a, b, whole ast.Expr) outcome {
	if o, translated := s.withConstant(operator, a, b); translated {
		return o
	}
	if o, translated := s.withConstant(mirrored[operator], b, a); translated {
		return o
	}
	if operator == operators.Equals && s.isCondition(a) && s.isCondition(b) {
		other := s.condition(b)
		return choose(s.condition(a), other, other.not())
	}
	if o, translated := s.threshold(operator, a, b, whole); translated {
		return o
	}
	if o, translated := s.threshold(mirrored[operator], b, a, whole); translated {
		return o
	}
	x, isX := s.term(a)
	y, isY := s.term(b)
	// Order the operands, so that a < b and b > a give the same predicates. That
	// is wrong for == on lists: it ignores their order only if the left one is a set.
	left, right := "("+canonical(a, s.subject)+")", "("+canonical(b, s.subject)+")"
	isSymmetric := operator != operators.Equals ||
		isX && isY && x.node == y.node ||
		isScalar(x.celType) || isScalar(y.celType) ||
		!schema.Has(s.node.Props, func(n *schema.Node) bool { return listTypeOf(n.Props) != "atomic" })
	if left > right && isSymmetric {
		operator, left, right = mirrored[operator], right, left
	}
	isOrdered := isX && isY && x.celType == y.celType && slices.Contains([]string{"integer", "number", "string"}, x.celType)
	if operator == operators.Equals && !isOrdered {
		test, known := s.predicate(left+" == "+right, whole, isTrue)
		if isScalar(x.celType) {
			test.Hint = s.assigning(x, b)
		} else if isScalar(y.celType) {
			test.Hint = s.assigning(y, a)
		}
		equal := cmp.Or(known, logic.Passes(test))
		if before, isKept := s.keptEquality(a, b); isKept {
			equal = logic.Or(before.evaluated(left+" == "+right, whole, isTrue), equal)
		}
		differs := logic.And(logic.Not(equal), s.evaluated(left+" == "+right, whole, isDefined))
		isImmutability := left == "("+oldSelf+")" && right == "("+self+")" && isX && isY
		if s.node.before == nil && isImmutability {
			equal = logic.And(equal, s.fieldsAreEqual())
		}
		return outcome{equal, differs}
	}
	defined := s.evaluated(left+" < "+right, whole, isDefined)
	if isOrdered {
		defined = logic.And(x.where(logic.True), y.where(logic.True))
	}
	less, greater := s.evaluated(left+" < "+right, whole, isTrue), s.evaluated(left+" > "+right, whole, isTrue)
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

// threshold translates a comparison of any expression with a constant number or
// duration, so that the solver knows that a tighter limit implies a looser one.
func (s *scope) threshold(operator string, e, other, whole ast.Expr) (_ outcome, translated bool) {
	limit, unit, isLimit := limitIn(other)
	if !isLimit || operator == operators.Equals {
		return outcome{}, false
	}
	measured := "(" + canonical(e, s.subject) + ")"
	isStrict := operator == operators.Greater || operator == operators.LessEquals
	reach := " >= "
	if isStrict {
		reach = " > "
	}
	condition := measured + reach + canonical(other, s.subject)
	ask := func(q question) *logic.Formula {
		test, known := s.predicate(condition, whole, q)
		// The name leaves out the limit, so that all limits on the expression share it.
		test.Name = strings.TrimSuffix(test.Name, condition) + measured + " reaches some " + unit
		if q == isTrue {
			test.Limit, test.IsStrict = limit, isStrict
		}
		return cmp.Or(known, logic.Passes(test))
	}
	reaches, defined := ask(isTrue), ask(isDefined)
	o := outcome{logic.And(defined, reaches), logic.And(defined, logic.Not(reaches))}
	if operator == operators.Less || operator == operators.LessEquals {
		o = o.not()
	}
	return o, true
}

func limitIn(e ast.Expr) (limit float64, unit string, isLimit bool) {
	if function, operands := called(e); function == "duration" && len(operands) == 1 {
		text, _ := constantOf[string](operands[0])
		d, err := time.ParseDuration(text)
		return float64(d), function, err == nil && d.Abs() < 1<<53
	}
	value, isConstant := constant(e)
	if n, isInteger := value.(int64); isInteger {
		value = float64(n)
	}
	limit, isNumber := value.(float64)
	return limit, "number", isConstant && isNumber
}

// fieldsAreEqual spells out what self == oldSelf implies, for a later rule that names the fields.
func (s *scope) fieldsAreEqual() *logic.Formula {
	var parts []*logic.Formula
	for _, name := range slices.Sorted(maps.Keys(s.node.Properties)) {
		if name, isReadable := s.node.nameInRules(name); isReadable {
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

// withConstant translates "e operator other", if other is a constant.
func (s *scope) withConstant(operator string, e, other ast.Expr) (_ outcome, translated bool) {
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
	if operator == operators.Equals {
		return s.among(e, value)
	}
	t, isTerm := s.term(e)
	limit, isNumber := value.(float64)
	if isInteger {
		limit, isNumber = float64(n), true
	}
	if !isTerm || !isScalar(t.celType) || !isNumber {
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
