package encode

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A question is what is asked of a condition that can only be tried.
type question string

const (
	isTrue    question = "true"
	isDefined question = "defined"
)

// evaluate runs an expression on the scope's value. The result is nil unless it is a JSON scalar.
func (s *scope) evaluate(expression string, value any) any {
	var old any
	if s.isUpdate {
		old, value = Unpair(value)
	}
	n := s.node
	if n.drifted().gains {
		old, value = n.WithDefaults(old), n.WithDefaults(value)
	}
	if n.probe == nil {
		n.probe = n.tree.compiler.Probe(n.structural(), n.IsResource)
	}
	return n.probe.Evaluate(expression, s.optionalOld, value, old)
}

// assigning hints that a term be given the value of an expression.
func (s *scope) assigning(t term, e ast.Expr) func(value any) *logic.Formula {
	text := canonical(e, s.subject)
	return func(value any) *logic.Formula { return t.where(logic.Among(s.evaluate(text, value))) }
}

// tried returns a test that runs a condition, which reads what e does.
func (s *scope) tried(condition string, e ast.Expr, q question) *logic.Formula {
	test, known := s.test(condition, e, q)
	return cmp.Or(known, logic.Passes(test))
}

// test also returns the answer, if that is the same for all values.
func (s *scope) test(condition string, e ast.Expr, q question) (_ logic.Test, known *logic.Formula) {
	n := s.node
	holds := func(value any) bool {
		result, defined := s.evaluate(condition, value).(bool)
		return result || defined && q == isDefined
	}
	r := reading{test: logic.Test{Holds: holds}, onlyNew: n.before != nil}
	variables := map[string]read{}
	for name, p := range s.places {
		if v := (read{node: p.node}); p.node != nil {
			for _, step := range p.steps {
				v.path = append(v.path, step.name)
			}
			variables[name] = v
		}
	}
	r.visit(e, variables)
	if r.onlyNew && len(r.test.Reads) > 0 { // no stored value has these fields, so all give the same answer
		stored := map[string]any{}
		if s.isUpdate {
			stored = PairOf(stored, stored)
		}
		known = logic.If(holds(stored))
	}
	// Without dyn, a rule that compiled before cannot name a new field.
	changed := r.retyped || strings.Contains(condition, "dyn(") && n.Drifts()
	r.test.Name = fmt.Sprint(q, changed, s.optionalOld && strings.Contains(condition, oldSelf), condition)
	return r.test, known
}

// A reading gathers what an expression depends on.
type reading struct {
	test    logic.Test
	retyped bool // one of the places gives another CEL value than before
	onlyNew bool // all of them lie in new fields of the scope's node
}

// A read is a place that an expression reaches.
type read struct {
	node  *Node
	path  []string
	isNew bool
	depth int // below the scope's node
}

func (v read) step(name string, child *Node) read {
	isNew := v.isNew || v.depth == 0 && name != logic.Each && v.node.isNew(name)
	return read{child, append(slices.Clip(v.path), name), isNew, v.depth + 1}
}

func (v read) each() read {
	if v.node != nil && v.node.Type == "array" {
		return v.step(logic.Each, v.node.Items())
	}
	return v.step(logic.Each, v.node.Others())
}

// visit notes an expression whose whole value is used.
func (r *reading) visit(e ast.Expr, variables map[string]read) {
	if v, isRead := r.follow(e, variables); isRead {
		r.use(v)
		r.retyped = r.retyped || v.node.drifted().retyped
	}
}

func (r *reading) use(v read) {
	r.test.Reads, r.onlyNew = append(r.test.Reads, v.path), r.onlyNew && v.isNew
}

// follow returns the place that an expression gives. If it gives none, all that it uses has been noted.
func (r *reading) follow(e ast.Expr, variables map[string]read) (v read, isRead bool) {
	function, operands := called(e)
	from, name, _, isSelection := selection(e)
	switch bound := boundBy(e); {
	case e.Kind() == ast.IdentKind:
		v, isRead = variables[e.AsIdent()]
	case isSelection:
		if v, isRead = r.follow(from, variables); isRead {
			v = v.step(v.node.selected(name))
		}
	case function == operators.Index || function == operators.OptIndex:
		r.visit(operands[1], variables)
		if v, isRead = r.follow(operands[0], variables); isRead {
			v = v.each()
		}
	case len(bound) > 0:
		return r.followMacro(function, operands, bound, variables)
	case function == "size" && len(operands) == 1:
		if counted, isRead := r.follow(operands[0], variables); isRead {
			r.use(counted.each().step(logic.NoFurther, nil))
		}
	case slices.Contains([]string{"matches", "find", "findAll"}, function) && len(operands) == 2 && operands[1].Kind() == ast.LiteralKind:
		pattern, _ := constantOf[string](operands[1])
		r.test.Patterns = append(r.test.Patterns, pattern)
		r.visit(operands[0], variables)
	default:
		if value, isConstant := constant(e); isConstant {
			r.test.Constants = append(r.test.Constants, value)
		}
		for _, child := range children(e) {
			r.visit(child, variables)
		}
	}
	r.retyped = r.retyped || isRead && v.node != nil && v.node.Type != "array" && v.node.isRetyped()
	return v, isRead
}

func (r *reading) followMacro(function string, operands []ast.Expr, bound []string, outer map[string]read) (_ read, isRead bool) {
	collection, isRead := r.follow(operands[0], outer)
	inner := maps.Clone(outer)
	for _, name := range bound {
		delete(inner, name)
	}
	switch last := bound[len(bound)-1]; {
	case !isRead:
	case strings.HasPrefix(function, "opt"):
		inner[last] = collection
	case len(bound) == 2 || collection.node != nil && collection.node.Type == "array":
		inner[last] = collection.each()
	}
	if isRead {
		r.use(collection.each().step(logic.NoFurther, nil))
	}
	for _, body := range operands[1+len(bound):] {
		r.visit(body, inner)
	}
	return collection, isRead && (function == "filter" || function == "sortBy")
}
