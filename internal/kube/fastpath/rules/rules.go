// Package rules stands in for upstream's CEL validator on a new object. It
// reuses the programs that judging the CRD has compiled, and keeps the view of
// the schema that upstream rebuilds for each field that a rule reads.
package rules

import (
	"maps"
	"slices"
	"sync"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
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
	*celrules.Expression
	extv1.ValidationRule
}

// A Memo keeps what was prepared for fields that schemas share. The zero value is ready.
type Memo struct {
	nodes      fastpath.ByMap[schema.Props, *release.Memo[map[string]*Node]]
	structural fastpath.ByMap[schema.Props, map[string]structural.Structural]
}

// A position tells the root of a resource's schema from all other nodes.
type position int

const (
	atRoot position = iota
	belowRoot
)

// Prepare finds the rules of a resource's structural schema, as a release runs them.
func (m *Memo) Prepare(c *celrules.Compiler, b *release.Behavior, s *schema.Props) *Node {
	// Upstream runs no rule of an allOf unless the schema has another.
	if n := m.prepare(c, b, s, atRoot); n.hasRulesOutsideAllOf() {
		return n
	}
	return nil
}

// PrepareField finds the rules of a part of a schema, as the newest release runs them.
func (m *Memo) PrepareField(c *celrules.Compiler, s *schema.Props) *Node {
	return m.prepare(c, release.Newest.Behavior(), s, belowRoot)
}

func (n *Node) hasRulesOutsideAllOf() bool {
	return n != nil && (n.own != nil || n.items.hasRulesOutsideAllOf() || n.values.hasRulesOutsideAllOf() ||
		slices.ContainsFunc(slices.Collect(maps.Values(n.properties)), (*Node).hasRulesOutsideAllOf))
}

func (m *Memo) prepare(c *celrules.Compiler, b *release.Behavior, s *schema.Props, at position) *Node {
	if s == nil {
		return nil
	}
	isResource := at == atRoot || s.XEmbeddedResource
	n := Node{items: m.prepare(c, b, schema.ItemsOf(s), belowRoot), values: m.prepare(c, b, schema.ValuesOf(s), belowRoot), properties: m.prepareFields(c, b, s.Properties)}
	for i := range s.AllOf { // few schemas have rules there
		n.upstreamOnly = n.upstreamOnly || schema.Has(&s.AllOf[i], func(n *schema.Node) bool { return len(n.XValidations) > 0 })
	}
	for _, name := range []string{"apiVersion", "kind", "metadata"} {
		if child := n.properties[name]; child != nil && isResource {
			n.properties = maps.Clone(n.properties)
			n.properties[name] = new(*child)
			n.properties[name].upstreamOnly = true
		}
	}
	if len(s.XValidations) > 0 {
		own := m.convert(s)
		if own != nil {
			c.RewriteOwn(b, own, isResource)
		}
		n.own = sync.OnceValue(func() *programs { return compile(c, own, isResource) })
	}
	if n.own == nil && n.properties == nil && n.values == nil && n.items == nil && !n.upstreamOnly {
		return nil
	}
	return new(n)
}

func (m *Memo) prepareFields(c *celrules.Compiler, b *release.Behavior, fields map[string]schema.Props) map[string]*Node {
	if len(fields) == 0 {
		return nil
	}
	byRelease := m.nodes.Get(fields, func() *release.Memo[map[string]*Node] { return &release.Memo[map[string]*Node]{} })
	return byRelease.Get(b, func(b *release.Behavior) (nodes map[string]*Node) {
		var field schema.Props
		for name := range fields {
			field = fields[name]
			if child := m.prepare(c, b, &field, belowRoot); child != nil {
				if nodes == nil {
					nodes = map[string]*Node{}
				}
				nodes[name] = child
			}
		}
		return nodes
	})
}

// compile returns nil if the rules do not compile.
func compile(c *celrules.Compiler, s *structural.Structural, isResource bool) *programs {
	if s == nil {
		return nil
	}
	p, self := programs{self: cache(s)}, model.SchemaDeclType(s, isResource)
	if self == nil {
		return nil
	}
	if isResource {
		p.self = p.self.WithTypeAndObjectMeta()
	}
	scope := c.Scope(self)
	for _, rule := range s.XValidations {
		optional := rule.OptionalOldSelf != nil && *rule.OptionalOldSelf
		e := scope.Compile(rule.Rule, rule.OptionalOldSelf)
		if e == nil {
			return nil
		}
		if !e.UsesOldSelf || optional {
			p.rules = append(p.rules, program{e, rule})
		}
	}
	return &p
}
