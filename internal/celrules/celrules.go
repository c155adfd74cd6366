// Package celrules tells quickly that a schema's CEL rules compile, and that a
// new object passes them. It compiles each rule once, where upstream does so
// for the CRD, for each default and for the resources. Whatever it cannot pass
// goes to upstream, which words the errors and is the oracle in the tests.
package celrules

import (
	"context"
	"maps"
	"slices"
	"sync"

	celgo "github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiserver/pkg/cel/common"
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
	compiled []celgo.Program // of the rules that run without an old value
}

// Prepare finds the rules of a resource's schema.
func (c *Compiler) Prepare(s *structural.Structural) *Node {
	// Upstream runs no rule of an allOf unless the schema has another.
	if n := c.prepare(s, true); n.hasPlainRules() {
		return n
	}
	return nil
}

// PrepareField finds the rules of a part of a schema.
func (c *Compiler) PrepareField(s *structural.Structural) *Node { return c.prepare(s, false) }

func (n *Node) hasPlainRules() bool {
	return n != nil && (n.own != nil || n.items.hasPlainRules() || n.values.hasPlainRules() ||
		slices.ContainsFunc(slices.Collect(maps.Values(n.properties)), (*Node).hasPlainRules))
}

func (c *Compiler) prepare(s *structural.Structural, isResource bool) *Node {
	if s == nil {
		return nil
	}
	isResource = isResource || s.XEmbeddedResource
	// A rule may hide at any depth of an allOf, and few schemas have one.
	n := Node{items: c.prepare(s.Items, false), upstreamOnly: s.ValueValidation != nil && slices.ContainsFunc(s.ValueValidation.AllOf, hasRules)}
	if s.AdditionalProperties != nil {
		n.values = c.prepare(s.AdditionalProperties.Structural, false)
	}
	for name, property := range s.Properties {
		if child := c.prepare(&property, false); child != nil {
			if n.properties == nil {
				n.properties = map[string]*Node{}
			}
			child.upstreamOnly = child.upstreamOnly || isResource && slices.Contains([]string{"apiVersion", "kind", "metadata"}, name)
			n.properties[name] = child
		}
	}
	if len(s.XValidations) > 0 {
		kept := *s
		n.own = sync.OnceValue(func() *programs { return c.compile(&kept, isResource) })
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
func (c *Compiler) compile(s *structural.Structural, isResource bool) *programs {
	p, self := programs{self: cache(s)}, model.SchemaDeclType(s, isResource)
	if self == nil {
		return nil
	}
	if isResource {
		p.self = p.self.WithTypeAndObjectMeta()
	}
	scope := c.scope(self)
	for _, rule := range s.XValidations {
		optional := isTrue(rule.OptionalOldSelf)
		e := scope.compile(rule.Rule, optional)
		if e == nil {
			return nil
		}
		if !e.usesOldSelf || optional {
			p.compiled = append(p.compiled, e.program)
		}
	}
	return &p
}

// Passes reports whether a create surely passes every rule, within the budget.
func (n *Node) Passes(ctx context.Context, object map[string]any, budget int64) bool {
	return n.Spend(ctx, object, &budget)
}

// Spend is Passes for any value, and takes the cost from the budget.
func (n *Node) Spend(ctx context.Context, value any, budget *int64) bool {
	if n == nil || value == nil {
		return true
	}
	if n.upstreamOnly || n.own != nil && !n.own().pass(ctx, value, budget) {
		return false
	}
	switch value := value.(type) {
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !n.items.Spend(ctx, item, budget) })
	case map[string]any:
		for key, field := range value {
			if !n.values.Spend(ctx, field, budget) || !n.properties[key].Spend(ctx, field, budget) {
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
	for _, program := range p.compiled {
		result, details, err := program.ContextEval(ctx, &variables)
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
