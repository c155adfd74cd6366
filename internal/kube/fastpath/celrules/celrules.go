// Package celrules tells quickly that a schema's CEL rules compile, and which of
// them a new object fails. It compiles each rule once, where upstream does so
// for the CRD, for each default and for the resources. Whatever is not plain
// goes to upstream, which is the oracle in the tests.
package celrules

import (
	"maps"
	"slices"
	"sync"

	celgo "github.com/google/cel-go/cel"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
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
	self  common.Schema
	rules []program // those that run without an old value
}

type program struct {
	celgo.Program
	extv1.ValidationRule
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
			p.rules = append(p.rules, program{e.program, rule})
		}
	}
	return &p
}
