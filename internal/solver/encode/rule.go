package encode

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A Rule is one of a node's CEL rules.
type Rule struct {
	Index int
	// Text is the same for rules that parse alike.
	Text string
	// IsTransition says that it reads oldSelf. With OptionalOld it runs without one too.
	IsTransition, OptionalOld bool

	owner *Node // where it is written
	node  *Node // what self is
	expr  ast.Expr
}

// Rules lists the node's own rules.
func (n *Node) Rules() []Rule {
	if n.rules != nil {
		return n.rules
	}
	rules := make([]Rule, len(n.XValidations))
	for i, rule := range n.XValidations {
		e := n.tree.parse(rule.Rule)
		rules[i] = Rule{
			Index:        i,
			Text:         e.text,
			IsTransition: mentions(e, map[string]bool{oldSelf: true}),
			OptionalOld:  rule.OptionalOldSelf != nil && *rule.OptionalOldSelf,
			owner:        n,
			node:         n,
			expr:         e.Expr,
		}
	}
	n.rules = rules
	return rules
}

// Immutability returns the rule self == oldSelf, whether the node has it or not.
func (n *Node) Immutability() Rule {
	e := n.tree.parse(self + " == " + oldSelf)
	return Rule{Text: e.text, IsTransition: true, node: n, expr: e.Expr}
}

// Lifted returns a rule on the parent that says the same of its field, if there is one.
func (r Rule) Lifted(parent *Node, field string) (_ Rule, exists bool) {
	name, isReadable := parent.nameInRules(field)
	if !isReadable || r.OptionalOld {
		return r, false
	}
	body := renamed(r.expr, map[string]string{self: self + "." + name, oldSelf: oldSelf + "." + name})
	text := "!has(self." + name + ") || (" + body + ")"
	if r.IsTransition {
		text = "!has(oldSelf." + name + ") || " + text
	}
	e := parent.tree.parse(text)
	r.Text, r.node, r.expr = e.text, parent, e.Expr
	return r, true
}

// RulesWithin returns the node's rules, and those of its fields down to some depth as rules on it.
func (n *Node) RulesWithin(levels int) []Rule {
	rules := slices.Clip(n.Rules())
	if levels == 0 {
		return rules
	}
	for _, name := range n.Names() {
		for _, rule := range n.Field(name).RulesWithin(levels - 1) {
			if lifted, exists := rule.Lifted(n, name); exists {
				rules = append(rules, lifted)
			}
		}
	}
	return rules
}

// OnCreate holds for the values that pass the rule when there is no old one.
func (r Rule) OnCreate() *logic.Formula { return r.onCreate().isTrue }

// FalseOnCreate holds for those of the other values for which the rule is false, and no error.
func (r Rule) FalseOnCreate() *logic.Formula { return r.onCreate().isFalse }

// A translation identifies a rule on a node.
type translation struct {
	node        *Node
	expr        ast.Expr
	optionalOld bool
}

// onCreate translates each rule once, since a search for each rule of a node needs all the others.
func (r Rule) onCreate() outcome {
	key := translation{r.node, r.expr, r.OptionalOld}
	o, known := r.node.tree.translations[key]
	if !known {
		s := scope{node: r.node, subject: self, optionalOld: r.OptionalOld, places: map[string]place{self: {node: r.node}, oldSelf: {}}}
		o = s.condition(r.expr)
		r.node.tree.translations[key] = o
	}
	return o
}

// OnUpdate holds for the pairs that pass the rule. A pair is an object with the fields of Pair.
func (r Rule) OnUpdate() *logic.Formula { return r.onUpdate().isTrue }

// FalseOnUpdate holds for those of the other pairs for which the rule is false, and no error.
func (r Rule) FalseOnUpdate() *logic.Formula { return r.onUpdate().isFalse }

func (r Rule) onUpdate() outcome {
	s := scope{node: r.node, subject: self, optionalOld: r.OptionalOld, isUpdate: true, places: map[string]place{
		self: {node: r.node, steps: []step{{name: self}}}, oldSelf: {node: r.node, steps: []step{{name: oldSelf}}},
	}}
	return s.condition(r.expr)
}

// Pair holds for the pairs of an old and an updated value that both meet f.
func Pair(f *logic.Formula) *logic.Formula {
	f = logic.And(logic.Not(logic.Is(logic.Null)), f)
	return logic.And(logic.Field(self, f), logic.Field(oldSelf, f), logic.Not(logic.Other([]string{oldSelf, self}, logic.True)))
}

// PairOf makes a pair.
func PairOf(old, updated any) map[string]any { return map[string]any{oldSelf: old, self: updated} }

// Unpair takes a pair apart.
func Unpair(pair any) (old, updated any) {
	fields, _ := pair.(map[string]any)
	return fields[oldSelf], fields[self]
}

// An outcome says for which values an expression is true, and for which it is
// false. For the rest it is an error, which fails a rule unless && or || absorbs it.
type outcome struct{ isTrue, isFalse *logic.Formula }

func (o outcome) not() outcome { return outcome{o.isFalse, o.isTrue} }

func (o outcome) defined() *logic.Formula { return logic.Or(o.isTrue, o.isFalse) }

// A scope translates expressions into formulas on one value: that of a node, or a pair of them.
type scope struct {
	node        *Node
	subject     string // the variable that holds the node's value
	places      map[string]place
	isUpdate    bool
	optionalOld bool
	// outer holds variables that a formula on this value cannot read. What
	// depends on them counts as neither true nor false.
	outer map[string]bool
}

// condition encodes a boolean expression. What has no translation becomes a predicate.
func (s *scope) condition(e ast.Expr) outcome {
	function, _ := called(e)
	connectives := []string{operators.LogicalNot, operators.LogicalAnd, operators.LogicalOr, operators.Conditional}
	if mentions(e, s.outer) && !slices.Contains(connectives, function) {
		return outcome{logic.False, logic.False}
	}
	known, isExact := s.translate(e)
	if isExact {
		return known
	}
	text := canonical(e, s.subject)
	holds := s.evaluated(text, e, isTrue)
	if function == "all" || function == "exists" {
		holds = logic.And(logic.Or(holds, known.isTrue), logic.Not(known.isFalse))
	}
	if u, isUniqueness := s.uniqueness(e); isUniqueness {
		holds = u.formula(holds)
	}
	return outcome{holds, logic.And(logic.Not(holds), s.evaluated(text, e, isDefined))}
}

// translate returns the formulas for an expression, if it has a form that the solver can reason about.
func (s *scope) translate(e ast.Expr) (_ outcome, translated bool) {
	if value, isConstant := constantOf[bool](e); isConstant {
		return outcome{logic.If(value), logic.If(!value)}, true
	}
	if t, isTerm := s.term(e); isTerm && t.celType == "boolean" {
		return t.meets(logic.Among(true)), true
	}
	switch function, operands := called(e); function {
	case operators.LogicalNot:
		return s.condition(operands[0]).not(), true
	case operators.LogicalAnd:
		a, b := s.condition(operands[0]), s.condition(operands[1])
		return outcome{logic.And(a.isTrue, b.isTrue), logic.Or(a.isFalse, b.isFalse)}, true
	case operators.LogicalOr:
		a, b := s.condition(operands[0]), s.condition(operands[1])
		return outcome{logic.Or(a.isTrue, b.isTrue), logic.And(a.isFalse, b.isFalse)}, true
	case operators.Conditional:
		return choose(s.condition(operands[0]), s.condition(operands[1]), s.condition(operands[2])), true
	case "has", "hasValue":
		return s.presence(function, operands[0])
	case "all", "exists":
		return s.quantifier(function, operands)
	case "exists_one":
		if m, isMeasure := s.itemCounter(operands); isMeasure {
			return m.compare(operators.Equals, 1), true
		}
		conditions, isCount := s.listedConditions(operands)
		return counter(conditions).compare(operators.Equals, 1), isCount
	case "matches", "startsWith", "endsWith", "contains":
		return s.stringFunction(function, operands)
	case operators.In:
		return s.membership(operands[0], operands[1])
	case operators.NotEquals:
		return s.comparison(operators.Equals, operands[0], operands[1], e).not(), true
	case operators.Equals, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		return s.comparison(function, operands[0], operands[1], e), true
	}
	return outcome{}, false
}

func choose(condition, then, otherwise outcome) outcome {
	pick := func(a, b *logic.Formula) *logic.Formula {
		return logic.Or(logic.And(condition.isTrue, a), logic.And(condition.isFalse, b))
	}
	return outcome{pick(then.isTrue, otherwise.isTrue), pick(then.isFalse, otherwise.isFalse)}
}
