// Package celrules tells quickly that a new object passes a schema's CEL
// rules. It compiles a rule when a value first reaches it, which upstream does
// for all rules at once. Whatever it cannot pass goes to upstream's validator,
// which words the errors and is the oracle in the tests.
package celrules

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/apiserver/pkg/cel/environment"
)

// A Node holds the rules at and below a place in a schema. It is nil if there
// are none, and safe for concurrent use.
type Node struct {
	own           func() *programs // nil without rules of its own
	properties    map[string]*Node
	values, items *Node
	// upstreamOnly marks rules whose types upstream derives in another way.
	upstreamOnly bool
}

type programs struct {
	self     common.Schema
	compiled []cel.CompilationResult
	optional []bool // whether each runs without an old value
}

// Prepare finds the rules of a resource's schema.
func Prepare(s *structural.Structural) *Node {
	// Upstream runs no rule of an allOf unless the schema has another.
	if n := prepare(s, true); n.hasPlainRules() {
		return n
	}
	return nil
}

func (n *Node) hasPlainRules() bool {
	return n != nil && (n.own != nil || n.items.hasPlainRules() || n.values.hasPlainRules() ||
		slices.ContainsFunc(slices.Collect(maps.Values(n.properties)), (*Node).hasPlainRules))
}

func prepare(s *structural.Structural, isResource bool) *Node {
	if s == nil {
		return nil
	}
	isResource = isResource || s.XEmbeddedResource
	// A rule may hide at any depth of an allOf, and few schemas have one.
	n := Node{items: prepare(s.Items, false), upstreamOnly: s.ValueValidation != nil && slices.ContainsFunc(s.ValueValidation.AllOf, hasRules)}
	if s.AdditionalProperties != nil {
		n.values = prepare(s.AdditionalProperties.Structural, false)
	}
	for name, property := range s.Properties {
		if child := prepare(&property, false); child != nil {
			if n.properties == nil {
				n.properties = map[string]*Node{}
			}
			child.upstreamOnly = child.upstreamOnly || isResource && slices.Contains([]string{"apiVersion", "kind", "metadata"}, name)
			n.properties[name] = child
		}
	}
	if len(s.XValidations) > 0 {
		kept := *s
		n.own = sync.OnceValue(func() *programs { return compile(&kept, isResource) })
	}
	if n.own == nil && n.properties == nil && n.values == nil && n.items == nil && !n.upstreamOnly {
		return nil
	}
	return new(n)
}

func hasRules(v structural.NestedValueValidation) bool {
	for _, property := range v.Properties {
		if hasRules(property) {
			return true
		}
	}
	return len(v.XValidations) > 0 || slices.ContainsFunc(v.AllOf, hasRules) ||
		v.Items != nil && hasRules(*v.Items) || v.AdditionalProperties != nil && hasRules(*v.AdditionalProperties)
}

// compile returns nil if the rules do not compile.
func compile(s *structural.Structural, isResource bool) *programs {
	p := programs{self: cache(s)}
	if isResource {
		p.self = p.self.WithTypeAndObjectMeta()
	}
	silent := *s
	silent.XValidations = slices.Clone(s.XValidations)
	for i := range silent.XValidations {
		rule := &silent.XValidations[i]
		rule.MessageExpression = "" // runs only on a failure
		p.optional = append(p.optional, rule.OptionalOldSelf != nil && *rule.OptionalOldSelf)
	}
	var err error
	p.compiled, err = cel.Compile(&silent, model.SchemaDeclType(s, isResource), celconfig.PerCallLimit,
		environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()), cel.StoredExpressionsEnvLoader())
	if err != nil || slices.ContainsFunc(p.compiled, func(c cel.CompilationResult) bool { return c.Error != nil }) {
		return nil
	}
	return &p
}

// Passes reports whether a create surely passes every rule, within the budget.
func (n *Node) Passes(ctx context.Context, object map[string]any, budget int64) bool {
	return n.passes(ctx, object, &budget)
}

func (n *Node) passes(ctx context.Context, value any, budget *int64) bool {
	if n == nil || value == nil {
		return true
	}
	if n.upstreamOnly || n.own != nil && !n.own().pass(ctx, value, budget) {
		return false
	}
	switch value := value.(type) {
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !n.items.passes(ctx, item, budget) })
	case map[string]any:
		for key, field := range value {
			if !n.values.passes(ctx, field, budget) || !n.properties[key].passes(ctx, field, budget) {
				return false
			}
		}
	}
	return true
}

func (p *programs) pass(ctx context.Context, value any, budget *int64) bool {
	if p == nil {
		return false
	}
	variables := creation{common.UnstructuredToVal(value, p.self)}
	for i, rule := range p.compiled {
		if rule.Program == nil || rule.UsesOldSelf && !p.optional[i] {
			continue
		}
		result, details, err := rule.Program.ContextEval(ctx, &variables)
		// A budget that is used up exactly fails or not by the order of the rules.
		if err != nil || result != types.True || details.ActualCost() == nil || *details.ActualCost() >= uint64(*budget) {
			return false
		}
		*budget -= int64(*details.ActualCost())
	}
	return true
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
