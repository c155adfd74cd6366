// Package rules stands in for upstream's CEL validator on a new object. It
// reuses the programs that judging the CRD has compiled, and keeps the view of
// the schema that upstream rebuilds for each field that a rule reads.
package rules

import (
	"maps"
	"slices"
	"sync"

	"github.com/crdsmith/crdsmith/internal/kube/celrules"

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

// A position tells the root of a resource's schema from all other nodes.
type position int

const (
	atRoot position = iota
	belowRoot
)

// Prepare finds the rules of a resource's schema.
func Prepare(c *celrules.Compiler, s *structural.Structural) *Node {
	// Upstream runs no rule of an allOf unless the schema has another.
	if n := prepare(c, s, atRoot); n.hasRulesOutsideAllOf() {
		return n
	}
	return nil
}

// PrepareField finds the rules of a part of a schema.
func PrepareField(c *celrules.Compiler, s *structural.Structural) *Node {
	return prepare(c, s, belowRoot)
}

func (n *Node) hasRulesOutsideAllOf() bool {
	return n != nil && (n.own != nil || n.items.hasRulesOutsideAllOf() || n.values.hasRulesOutsideAllOf() ||
		slices.ContainsFunc(slices.Collect(maps.Values(n.properties)), (*Node).hasRulesOutsideAllOf))
}

func prepare(c *celrules.Compiler, s *structural.Structural, at position) *Node {
	if s == nil {
		return nil
	}
	isResource := at == atRoot || s.XEmbeddedResource
	// Few schemas have rules inside an allOf, so those are left to upstream.
	n := Node{items: prepare(c, s.Items, belowRoot), upstreamOnly: s.ValueValidation != nil && slices.ContainsFunc(s.ValueValidation.AllOf, hasRules)}
	if s.AdditionalProperties != nil {
		n.values = prepare(c, s.AdditionalProperties.Structural, belowRoot)
	}
	for name, property := range s.Properties {
		if child := prepare(c, &property, belowRoot); child != nil {
			if n.properties == nil {
				n.properties = map[string]*Node{}
			}
			child.upstreamOnly = child.upstreamOnly || isResource && slices.Contains([]string{"apiVersion", "kind", "metadata"}, name)
			n.properties[name] = child
		}
	}
	if len(s.XValidations) > 0 {
		kept := *s
		n.own = sync.OnceValue(func() *programs { return compile(c, &kept, isResource) })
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
func compile(c *celrules.Compiler, s *structural.Structural, isResource bool) *programs {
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
			p.rules = append(p.rules, program{e.Program, rule})
		}
	}
	return &p
}
