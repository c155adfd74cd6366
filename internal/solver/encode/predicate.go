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

// A question is what a predicate asks of a CEL expression: that it is true, that it is no error, or what string it gives.
type question string

const (
	isTrue    question = "true"
	isDefined question = "defined"
	givesText question = "text"
)

// evaluate runs an expression on the scope's value. The result is nil unless it is a JSON scalar.
func (s *scope) evaluate(expression string, value any) any {
	var old any
	if s.isUpdate {
		old, value = Unpair(value)
	}
	n := s.node
	if n.changedInput().gainsDefault {
		old, value = n.WithDefaults(old), n.WithDefaults(value)
	}
	if n.probe == nil {
		n.probe = n.tree.compiler.Probe(n.structural(), n.IsResource)
	}
	return n.probe.Evaluate(expression, s.optionalOld, value, old)
}

// assigning returns a hint that sets a term to the value of an expression.
func (s *scope) assigning(t term, e ast.Expr) func(value any) *logic.Formula {
	text := canonical(e, s.subject)
	return func(value any) *logic.Formula { return t.where(logic.Among(s.evaluate(text, value))) }
}

// evaluated returns a formula that runs a condition with CEL. The condition reads what e reads.
func (s *scope) evaluated(condition string, e ast.Expr, q question) *logic.Formula {
	test, known := s.predicate(condition, e, q)
	return cmp.Or(known, logic.Passes(test))
}

// predicate builds the predicate for evaluated. known is its answer if that is the same for all values, and else nil.
func (s *scope) predicate(condition string, e ast.Expr, q question) (_ logic.Predicate, known *logic.Formula) {
	return s.predicateOf(condition, e, q, func(value any) bool {
		result, defined := s.evaluate(condition, value).(bool)
		return result || defined && q == isDefined
	})
}

// predicateOf is predicate for any way to answer the question.
func (s *scope) predicateOf(condition string, e ast.Expr, q question, holds func(value any) bool) (_ logic.Predicate, known *logic.Formula) {
	n := s.node
	r := readSet{predicate: logic.Predicate{Holds: holds}, onlyNew: n.before != nil}
	variables := map[string]read{}
	for name, p := range s.places {
		if p.node == nil {
			continue
		}
		v := read{node: p.node}
		for _, step := range p.steps {
			v.path = append(v.path, step.name)
		}
		variables[name] = v
	}
	r.visit(e, variables)
	if r.onlyNew && len(r.predicate.Reads) > 0 { // no stored value has these fields, so all give the same answer
		stored := map[string]any{}
		if s.isUpdate {
			stored = PairOf(stored, stored)
		}
		known = logic.If(holds(stored))
	}
	// The solver takes predicates of one name to agree, so the name must differ
	// from the old rule's if the condition now sees other values. Without dyn,
	// a rule that compiled before cannot name a new field.
	changed := r.retyped || strings.Contains(condition, "dyn(") && n.InputChanged()
	readsOptionalOld := s.optionalOld && strings.Contains(condition, oldSelf)
	r.predicate.Name = fmt.Sprint(q, changed, readsOptionalOld, condition)
	return r.predicate, known
}

// A readSet collects the places and constants that an expression depends on.
type readSet struct {
	predicate logic.Predicate
	retyped   bool // one of the places gives another CEL value than before
	onlyNew   bool // all of them lie in new fields of the scope's node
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
func (r *readSet) visit(e ast.Expr, variables map[string]read) {
	if v, isRead := r.follow(e, variables); isRead {
		r.use(v)
		r.retyped = r.retyped || v.node.changedInput().retyped
	}
}

func (r *readSet) use(v read) {
	r.predicate.Reads = append(r.predicate.Reads, v.path)
	r.onlyNew = r.onlyNew && v.isNew
}

// follow returns the place that an expression gives. If it gives none, all that it uses has been noted.
func (r *readSet) follow(e ast.Expr, variables map[string]read) (v read, isRead bool) {
	function, operands := called(e)
	from, name, _, isSelection := selection(e)
	switch bound := boundBy(e); {
	case e.Kind() == ast.IdentKind:
		v, isRead = variables[e.AsIdent()]
	case isSelection:
		v, isRead = r.follow(from, variables)
		if isRead {
			v = v.step(v.node.selected(name))
		}
	case function == operators.Index || function == operators.OptIndex:
		r.visit(operands[1], variables)
		v, isRead = r.follow(operands[0], variables)
		if isRead {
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
		r.predicate.Patterns = append(r.predicate.Patterns, pattern)
		r.visit(operands[0], variables)
	default:
		if value, isConstant := constant(e); isConstant {
			r.predicate.Constants = append(r.predicate.Constants, value)
		}
		for _, child := range children(e) {
			r.visit(child, variables)
		}
	}
	if isRead && v.node != nil && v.node.Type != "array" && v.node.isRetyped() {
		r.retyped = true
	}
	return v, isRead
}

// followMacro is follow for a macro such as all or filter, which binds variables to the items of a collection.
func (r *readSet) followMacro(function string, operands []ast.Expr, bound []string, outer map[string]read) (_ read, isRead bool) {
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
