package encode

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	apicel "k8s.io/apiserver/pkg/cel"
	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A place is the path that an expression such as self.a.b reads, starting at the value of its scope.
type place struct {
	node  *Node // nil for an oldSelf that has no value
	steps []step
	// If isOptional, the steps from index optionalFrom on may be missing without an error.
	optionalFrom int
	isOptional   bool
}

type step struct {
	from *Node
	name string
}

// along holds if the steps lead to a value that meets f. To a rule, a null field is missing.
func along(steps []step, f *logic.Formula) *logic.Formula {
	for _, s := range slices.Backward(steps) {
		f = s.from.Having(s.name, logic.And(logic.Not(logic.Is(logic.Null)), f))
	}
	return f
}

// missing holds where an optional place has no value.
func (p place) missing() *logic.Formula {
	return along(p.steps[:p.optionalFrom], logic.Not(along(p.steps[p.optionalFrom:], logic.True)))
}

// selection takes apart a.name, a['name'] and their optional forms.
func selection(e ast.Expr) (from ast.Expr, name string, optional, isSelection bool) {
	if e.Kind() == ast.SelectKind {
		return e.AsSelect().Operand(), e.AsSelect().FieldName(), false, true
	}
	function, operands := called(e)
	if function != operators.Index && function != operators.OptIndex && function != operators.OptSelect {
		return nil, "", false, false
	}
	name, isSelection = constantOf[string](operands[1])
	return operands[0], name, function != operators.Index, isSelection
}

// selected returns the name in JSON, and the node, of what a rule selects.
func (n *Node) selected(name string) (string, *Node) {
	if n == nil || n.Type != "object" {
		return name, nil
	}
	if celTypeOf(n.Props) == "object" {
		name, _ = apicel.Unescape(name)
		_, isDeclared := n.Properties[name]
		isImplicit := n.IsResource && IsStandard(name)
		if !isDeclared && !isImplicit {
			return name, nil
		}
	}
	return name, n.Field(name)
}

func (s *scope) place(e ast.Expr) (_ place, found bool) {
	if e.Kind() == ast.IdentKind {
		p, found := s.places[e.AsIdent()]
		p.isOptional = s.optionalOld && e.AsIdent() == oldSelf
		return p, found && p.node != nil
	}
	if function, operands := called(e); function == "value" && len(operands) == 1 {
		p, found := s.place(operands[0])
		found = found && p.isOptional
		p.isOptional = false
		return p, found
	}
	from, name, optional, isSelection := selection(e)
	if !isSelection {
		return place{}, false
	}
	p, found := s.place(from)
	if !found {
		return p, false
	}
	return p.below(name, optional)
}

func (p place) below(name string, optional bool) (_ place, found bool) {
	name, child := p.node.selected(name)
	// In a map, unlike an object, a null is present.
	if child == nil || schema.ValuesOf(p.node.Props) != nil && child.OnNull() == NullKept {
		return p, false
	}
	if optional && !p.isOptional {
		p.isOptional, p.optionalFrom = true, len(p.steps)
	}
	p.steps = append(slices.Clip(p.steps), step{from: p.node, name: name})
	p.node = child
	return p, true
}

// A term is an expression that gives a stored value, or a constant in its place.
type term struct {
	node    *Node
	celType string
	// where holds if the term has a value that meets the formula.
	where func(*logic.Formula) *logic.Formula
}

func (t term) meets(f *logic.Formula) outcome { return outcome{t.where(f), t.where(logic.Not(f))} }

func (s *scope) term(e ast.Expr) (_ term, isTerm bool) {
	if function, operands := called(e); function == "orValue" && len(operands) == 2 {
		p, found := s.place(operands[0])
		fallback, isConstant := constant(operands[1])
		if operands[1].Kind() == ast.ListKind && operands[1].AsList().Size() == 0 {
			fallback, isConstant = []any{}, true
		}
		if x, isFloat := fallback.(float64); isFloat && x == float64(int64(x)) {
			fallback = int64(x)
		}
		if !found || !p.isOptional || !isConstant {
			return term{}, false
		}
		return term{p.node, celTypeOf(p.node.Props), func(f *logic.Formula) *logic.Formula {
			return logic.Or(along(p.steps, f), logic.And(logic.If(f.Holds(fallback)), p.missing()))
		}}, true
	}
	p, found := s.place(e)
	if !found || p.isOptional {
		return term{}, false
	}
	return term{p.node, celTypeOf(p.node.Props), func(f *logic.Formula) *logic.Formula { return along(p.steps, f) }}, true
}

// presence translates has(a.b) and a.?b.hasValue().
func (s *scope) presence(function string, operand ast.Expr) (_ outcome, translated bool) {
	if function == "hasValue" && operand.AsIdent() == oldSelf && s.optionalOld {
		return outcome{logic.If(s.isUpdate), logic.If(!s.isUpdate)}, true
	}
	p, found := s.place(operand)
	if function == "has" && found && !p.isOptional {
		p.isOptional, p.optionalFrom = true, len(p.steps)-1
	}
	if !found || !p.isOptional {
		return outcome{}, false
	}
	return outcome{along(p.steps, p.node.readable()), p.missing()}, true
}

// readable holds for the values that CEL can convert. For two formats it is
// stricter than the validator, and then even has() is an error.
func (n *Node) readable() *logic.Formula {
	test := func(odd string, parse func(string) error) *logic.Formula {
		return logic.Passes(logic.Predicate{Name: "readable as " + n.Format, Constants: []any{odd}, Holds: func(value any) bool {
			text, _ := value.(string)
			return parse(text) == nil
		}})
	}
	switch celTypeOf(n.Props) {
	case "byte":
		return test("ab+/", func(text string) error { return new(strfmt.Base64).UnmarshalText([]byte(text)) })
	case "date-time":
		return test("2020-01-01t00:00:00z", func(text string) error {
			_, err := strfmt.ParseDateTime(text)
			return err
		})
	}
	return logic.True
}

// nameInRules returns how a rule on the node spells a field, if it can always read it.
func (n *Node) nameInRules(name string) (_ string, isReadable bool) {
	field := n.Field(name)
	_, isDeclared := n.Properties[name]
	name, isNameable := apicel.Escape(name)
	if celTypeOf(n.Props) != "object" || !isDeclared || !isNameable || field.isMetadata {
		return name, false
	}
	return name, field.readable() == logic.True && model.SchemaDeclType(field.structural(), field.IsResource) != nil
}

// isScalar reports whether a rule sees the values of a CEL type as JSON has them.
func isScalar(celType string) bool {
	return slices.Contains([]string{"string", "integer", "number", "boolean", "int-or-string"}, celType)
}

// membership translates a in [constants], and a constant in a list or a map.
func (s *scope) membership(element, collection ast.Expr) (_ outcome, translated bool) {
	if collection.Kind() == ast.ListKind && collection.AsList().Size() > 0 {
		var values []any
		for _, listed := range collection.AsList().Elements() {
			value, isConstant := constant(listed)
			if !isConstant {
				return outcome{}, false
			}
			values = append(values, value)
		}
		return s.among(element, values...)
	}
	t, isTerm := s.term(collection)
	value, isConstant := constant(element)
	switch key, isText := value.(string); {
	case !isTerm || !isConstant:
	case t.node.Type == "array" && isScalar(celTypeOf(t.node.Items().Props)):
		return t.meets(logic.Item(logic.Among(value))), true
	case t.celType == "map of values" && isText:
		return t.meets(logic.Has(key)), true
	}
	return outcome{}, false
}
