package rules

import (
	"context"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/cel/common"
)

// Run gives upstream's errors for a value that has no old one, and takes at least the
// cost from the budget. It is not sure if a rule cannot be evaluated, nears the
// end of the budget, or fails with more than a fixed message.
func (n *Node) Run(ctx context.Context, value any, budget *int64) (errs field.ErrorList, sure bool) {
	if !fastpath.Rules.IsOn() {
		return nil, false
	}
	r := run{budget: budget, reserve: *budget / 2, root: value}
	sure = r.visit(ctx, n, value)
	return r.errs, sure
}

type run struct {
	budget *int64
	// reserve is the part of the budget that is spent on counted costs only.
	reserve int64
	root    any
	extent  celrules.Extent // of root, once a rule needs it
	steps   []step
	errs    field.ErrorList
}

// A step leads to a field, to a map's value or, with an index from 1, to an item.
type step struct {
	name  string
	isKey bool
	item  int
}

func (r *run) path() (path *field.Path) {
	for _, s := range r.steps {
		switch {
		case s.item > 0:
			path = path.Index(s.item - 1)
		case s.isKey:
			path = path.Key(s.name)
		default:
			path = path.Child(s.name)
		}
	}
	return path
}

func (r *run) visit(ctx context.Context, n *Node, value any) (sure bool) {
	if n == nil || value == nil {
		return true
	}
	sure = !n.upstreamOnly && (n.own == nil || r.evaluate(ctx, n.own(), value))
	descend := func(s step, child *Node, value any) {
		if sure && child != nil {
			r.steps = append(r.steps, s)
			sure = r.visit(ctx, child, value)
			r.steps = r.steps[:len(r.steps)-1]
		}
	}
	switch value := value.(type) {
	case []any:
		for i := 0; n.items != nil && i < len(value); i++ {
			descend(step{item: i + 1}, n.items, value[i])
		}
	case map[string]any:
		if n.values == nil && n.properties == nil {
			break
		}
		for key, child := range value {
			descend(step{name: key, isKey: true}, n.values, child)
			descend(step{name: key}, n.properties[key], child)
		}
	}
	return sure
}

func (r *run) evaluate(ctx context.Context, p *programs, value any) (sure bool) {
	if p == nil {
		return false
	}
	variables := creation{common.UnstructuredToVal(value, p.self)}
	for i := range p.rules {
		rule := &p.rules[i]
		result := r.evalUnmetered(rule.Expression, &variables)
		if result == nil {
			// A failed evaluation can leave a list's index half built.
			variables.self = common.UnstructuredToVal(value, p.self)
			result = r.evalMetered(ctx, rule.Expression, &variables)
		}
		if result == nil {
			return false
		}
		if result == types.True {
			continue
		}
		if rule.MessageExpression+rule.FieldPath != "" || rule.Reason != nil {
			return false
		}
		shown := value
		if slices.Contains([]string{"object", "array"}, p.self.Type()) {
			shown = field.OmitValueType{}
		}
		message := servererr.FailureText(apiextensions.ValidationRule{Rule: rule.Rule, Message: rule.Message})
		r.errs = append(r.errs, field.Invalid(r.path(), shown, message))
	}
	return true
}

func (r *run) evalMetered(ctx context.Context, e *celrules.Expression, variables *creation) ref.Val {
	result, details, err := e.Program().ContextEval(ctx, variables)
	// A budget that is used up exactly fails or not by the order of the rules.
	if err != nil || details.ActualCost() == nil || *details.ActualCost() >= uint64(*r.budget) {
		return nil
	}
	*r.budget -= int64(*details.ActualCost())
	return result
}

// A creation holds the variables of a rule when there is no old value.
type creation struct{ self ref.Val }

func (c *creation) ResolveName(name string) (any, bool) {
	switch name {
	case cel.ScopedVarName:
		return c.self, true
	case cel.OldScopedVarName:
		return types.OptionalNone, true
	}
	return nil, false
}

func (*creation) Parent() interpreter.Activation { return nil }
