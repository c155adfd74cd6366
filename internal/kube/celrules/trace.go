package celrules

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/google/cel-go/common/types"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// An Outcome is one evaluation of one rule.
type Outcome struct {
	// Rule leads from the root schema to the rule's entry in x-kubernetes-validations.
	Rule diag.Path
	// Value leads from the object's root to self.
	Value  diag.Path
	Result Result
	// MissingKey is the absent field or key for which the result is Errored, or "".
	MissingKey string
}

// A Result says how an evaluation ended.
type Result int

// The results.
const (
	Held Result = iota
	Failed
	// Forgiven is a failure that ratcheting turns into a warning.
	Forgiven
	// Errored is an evaluation that ends in an error, which refuses the write too.
	Errored
)

// Refuses reports whether the result makes the server refuse the write.
func (r Result) Refuses() bool { return r == Failed || r == Errored }

// A Tracer evaluates the rules of a schema one by one. Upstream's validator
// says nothing of the rules that hold. It is nil if there are no rules, and
// safe for concurrent use.
type Tracer struct {
	schema        *structural.Structural
	at            diag.Path
	isResource    bool
	expressions   func() []*Expression
	properties    map[string]*Tracer
	items, values *Tracer
}

// Tracer prepares the rules of a resource's schema.
func (c *Compiler) Tracer(root *structural.Structural) *Tracer { return c.tracer(root, nil) }

func (c *Compiler) tracer(s *structural.Structural, at diag.Path) *Tracer {
	if s == nil {
		return nil
	}
	t := &Tracer{schema: s, at: at, isResource: len(at) == 0 || s.XEmbeddedResource, properties: map[string]*Tracer{}}
	t.items = c.tracer(s.Items, at.Key(schema.Items))
	if s.AdditionalProperties != nil {
		t.values = c.tracer(s.AdditionalProperties.Structural, at.Key(schema.AdditionalProperties))
	}
	for name, property := range s.Properties {
		if child := c.tracer(&property, at.Key(schema.Properties, name)); child != nil {
			t.properties[name] = child
		}
	}
	if len(s.XValidations)+len(t.properties) == 0 && t.items == nil && t.values == nil {
		return nil
	}
	t.expressions = sync.OnceValue(func() (expressions []*Expression) {
		if len(s.XValidations) == 0 {
			return nil
		}
		self := model.SchemaDeclType(s, t.isResource)
		if self == nil {
			return nil
		}
		scope := c.Scope(self)
		for _, rule := range s.XValidations {
			expressions = append(expressions, scope.Compile(rule.Rule, rule.OptionalOldSelf))
		}
		return expressions
	})
	return t
}

// Trace returns the outcome of each rule that a write evaluates, parents first.
// old is nil in a create, and unchanged is nil without ratcheting.
func (t *Tracer) Trace(ctx context.Context, object, old map[string]any, unchanged *common.CorrelatedObject) []Outcome {
	at := visit{value: object, correlation: unchanged}
	if old != nil {
		at.old = old
	}
	run := trace{budget: celconfig.RuntimeCELCostBudget}
	run.descend(ctx, t, at)
	return run.outcomes
}

type trace struct {
	outcomes []Outcome
	budget   int64
}

// A visit is a value with its counterpart in the old object.
type visit struct {
	path       diag.Path
	value, old any
	// A value that has no counterpart is ratcheted with the nearest parent that has one.
	correlation, parentCorrelation *common.CorrelatedObject
}

func (v visit) child(path diag.Path, value, old any, correlation *common.CorrelatedObject) visit {
	child := visit{path: path, value: value, old: old, correlation: correlation, parentCorrelation: v.correlation}
	if v.correlation == nil {
		child.parentCorrelation = v.parentCorrelation
	}
	return child
}

func (v visit) isUnchanged() bool {
	if v.correlation != nil {
		return v.correlation.CachedDeepEqual()
	}
	return v.parentCorrelation.CachedDeepEqual()
}

func (r *trace) descend(ctx context.Context, t *Tracer, v visit) {
	if t == nil || v.value == nil || r.budget < 0 {
		return
	}
	r.evaluate(ctx, t, v)
	switch value := v.value.(type) {
	case []any:
		if t.items == nil {
			return
		}
		oldItems, _ := v.old.([]any)
		byKey := common.MakeMapList(&model.Structural{Structural: t.schema}, oldItems)
		for i, item := range value {
			r.descend(ctx, t.items, v.child(v.path.Index(i), item, byKey.Get(item), v.correlation.Index(i)))
		}
	case map[string]any:
		oldFields, _ := v.old.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			below, isProperty := t.properties[key]
			if !isProperty {
				below = t.values
			}
			if below != nil {
				r.descend(ctx, below, v.child(v.path.Key(key), value[key], oldFields[key], v.correlation.Key(key)))
			}
		}
	}
}

func (r *trace) evaluate(ctx context.Context, t *Tracer, v visit) {
	expressions := t.expressions()
	if len(expressions) == 0 {
		return
	}
	var view common.Schema = &model.Structural{Structural: t.schema}
	if t.isResource {
		view = view.WithTypeAndObjectMeta()
	}
	self := common.UnstructuredToVal(v.value, view)
	for i, e := range expressions {
		optional := t.schema.XValidations[i].OptionalOldSelf
		isOptional := optional != nil && *optional
		if e == nil || r.budget < 0 || e.UsesOldSelf && v.old == nil && !isOptional {
			continue
		}
		variables := map[string]any{cel.ScopedVarName: self, cel.OldScopedVarName: types.OptionalNone}
		if e.UsesOldSelf && v.old != nil {
			old := common.UnstructuredToVal(v.old, view)
			if isOptional {
				old = types.OptionalOf(old)
			}
			variables[cel.OldScopedVarName] = old
		}
		value, details, err := e.Program().ContextEval(ctx, variables)
		if details != nil && details.ActualCost() != nil {
			r.budget -= int64(min(*details.ActualCost(), celconfig.RuntimeCELCostBudget+1))
		}
		outcome := Outcome{Rule: t.at.Key(schema.Validations).Index(i), Value: v.path}
		switch {
		case err != nil:
			outcome.Result, outcome.MissingKey = Errored, servererr.AbsentKey(err.Error())
		case value == types.True:
			outcome.Result = Held
		case !e.UsesOldSelf && v.isUnchanged():
			outcome.Result = Forgiven
		default:
			outcome.Result = Failed
		}
		r.outcomes = append(r.outcomes, outcome)
	}
}
