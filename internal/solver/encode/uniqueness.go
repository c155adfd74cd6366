package encode

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A uniqueness is a rule that each item of a list is like no other, such as
// self.all(x, self.exists_one(y, x.name == y.name)).
type uniqueness struct {
	list term
	// keys are the fields that it compares. There are none if it compares whole items.
	keys []string
	// needed are the fields without which the comparison of an item fails, or is skipped.
	needed []string
	// isGuarded says that an item may pass for want of a needed field.
	isGuarded bool
	// isLiteral says that CEL takes two of the compared values as equal only if their JSON is.
	isLiteral bool
}

// formula holds where the rule is true. evaluated does too, but tells the solver nothing of duplicates.
func (u uniqueness) formula(evaluated *logic.Formula) *logic.Formula {
	var lacksField []*logic.Formula
	for _, name := range u.needed {
		lacksField = append(lacksField, logic.Not(logic.Has(name)))
	}
	someLacksField := logic.Item(logic.Or(lacksField...))
	holds := u.list.where(logic.And(logic.Not(someLacksField), logic.Distinct(u.keys...)))
	if !u.isLiteral {
		holds = logic.And(holds, evaluated)
	}
	if u.isGuarded {
		holds = logic.Or(holds, logic.And(u.list.where(someLacksField), evaluated))
	}
	return holds
}

// The ways to compare a field, %[1]s, of the items x and y.
var (
	equalIfPresent = []string{"x.%[1]s == y.%[1]s"}
	equalOrAbsent  = []string{
		"x.?%[1]s == y.?%[1]s",
		"has(x.%[1]s) && has(y.%[1]s) ? x.%[1]s == y.%[1]s : !has(x.%[1]s) && !has(y.%[1]s)",
		"has(x.%[1]s) ? has(y.%[1]s) && x.%[1]s == y.%[1]s : !has(y.%[1]s)",
	}
	present = []string{"has(x.%[1]s)"}
	absent  = []string{"!has(x.%[1]s)"}
)

// uniqueness reads list.all(x, guards || count), where count says that one item y is like x.
func (s *scope) uniqueness(e ast.Expr) (u uniqueness, isUniqueness bool) {
	function, outer := called(e)
	if function != "all" || len(outer) != 3 {
		return u, false
	}
	alternatives := joinedBy(operators.LogicalOr, outer[2])
	guards := alternatives[:len(alternatives)-1]
	inner, isCount := countedOnce(alternatives[len(alternatives)-1])
	list, isTerm := s.term(outer[0])
	if !isCount || !isTerm || list.node.Type != "array" || canonical(inner[0], s.subject) != canonical(outer[0], s.subject) {
		return u, false
	}
	pair := itemPair{items: list.node.Items(), x: outer[1].AsIdent(), y: inner[1].AsIdent()}
	_, hidesX := s.places[pair.x]
	_, hidesY := s.places[pair.y]
	if hidesX || hidesY || pair.x == pair.y || pair.items.mayBeNull() {
		return u, false
	}
	u = uniqueness{list: list, isLiteral: true}
	for _, guard := range guards {
		name, isGuard := pair.field(guard, absent)
		if !isGuard {
			return u, false
		}
		u.needed, u.isGuarded = append(u.needed, name), true
	}
	if pair.says(inner[2], "x == y") {
		u.isLiteral = pair.items.isLiteral()
		return u, true
	}
	for _, condition := range joinedBy(operators.LogicalAnd, inner[2]) {
		if name, matches := pair.field(condition, equalIfPresent); matches {
			u.keys, u.needed = append(u.keys, name), append(u.needed, name)
		} else if name, matches := pair.field(condition, equalOrAbsent); matches {
			u.keys = append(u.keys, name)
		} else if name, matches := pair.field(condition, present); matches {
			u.needed, u.isGuarded = append(u.needed, name), true
		} else {
			return u, false
		}
	}
	u.isLiteral = !slices.ContainsFunc(u.keys, func(name string) bool { return !pair.items.Field(name).isLiteral() })
	return u, len(u.keys) > 0
}

// joinedBy returns the operands of a chain of && or of ||.
func joinedBy(operator string, e ast.Expr) []ast.Expr {
	if function, operands := called(e); function == operator {
		return append(joinedBy(operator, operands[0]), joinedBy(operator, operands[1])...)
	}
	return []ast.Expr{e}
}

// countedOnce returns the operands of exists_one, or of a filter whose size must not pass 1.
func countedOnce(e ast.Expr) (_ []ast.Expr, isCount bool) {
	function, operands := called(e)
	if function == "exists_one" {
		return operands, len(operands) == 3
	}
	want, isComparison := map[string]int64{operators.Equals: 1, operators.LessEquals: 1, operators.Less: 2}[function]
	if !isComparison {
		return nil, false
	}
	limit, _ := constantOf[int64](operands[1])
	measure, measured := called(operands[0])
	if limit != want || measure != "size" || len(measured) != 1 {
		return nil, false
	}
	function, operands = called(measured[0])
	return operands, function == "filter" && len(operands) == 3
}

// An itemPair is two variables that run over the same list.
type itemPair struct {
	items *Node
	x, y  string
}

// says reports whether an expression is the given one on x and y, or on y and x.
func (p itemPair) says(e ast.Expr, condition string) bool {
	want := p.items.tree.parse(condition).text
	spelt := func(first, second string) string {
		// An outer variable must not pass for one of the pair.
		texts := map[string]string{"x": "outer", "y": "outer"}
		texts[p.x], texts[p.y] = first, second
		return renamed(e, texts)
	}
	return spelt("x", "y") == want || spelt("y", "x") == want
}

// field returns the name of the field of which an expression says one of the things.
func (p itemPair) field(e ast.Expr, layouts []string) (name string, matches bool) {
	first := e
	_, spelling, _, isSelection := selection(first)
	for !isSelection && len(children(first)) > 0 {
		first = children(first)[0]
		_, spelling, _, isSelection = selection(first)
	}
	name, field := p.items.selected(spelling)
	if field == nil || field.mayBeNull() || p.items.isNew(name) {
		return "", false
	}
	spelling, isReadable := p.items.nameInRules(name)
	if !isReadable {
		return "", false
	}
	// A keyword of CEL, such as namespace, may be written with or without its escape.
	spellings := []string{spelling}
	if spelling == "__"+name+"__" && !slices.Contains([]string{"true", "false", "null", "in"}, name) {
		spellings = append(spellings, name)
	}
	for _, spelling := range spellings {
		if slices.ContainsFunc(layouts, func(layout string) bool { return p.says(e, fmt.Sprintf(layout, spelling)) }) {
			return name, true
		}
	}
	return "", false
}
