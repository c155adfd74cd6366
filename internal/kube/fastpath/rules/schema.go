package rules

import (
	"sync"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiserver/pkg/cel/common"
)

// cached is upstream's view of a schema, which rebuilds all properties each
// time that a rule reads one. This one keeps them.
type cached struct {
	*model.Structural

	once       sync.Once
	properties map[string]common.Schema
	items      common.Schema
	values     common.SchemaOrBool

	metaOnce sync.Once
	withMeta *cached
}

func cache(s *structural.Structural) *cached {
	return &cached{Structural: &model.Structural{Structural: s}}
}

func (c *cached) expanded() *cached {
	c.once.Do(func() {
		s := c.Structural.Structural
		if s.Properties != nil {
			c.properties = make(map[string]common.Schema, len(s.Properties))
		}
		for name, property := range s.Properties {
			c.properties[name] = cache(&property)
		}
		if s.Items != nil {
			c.items = cache(s.Items)
		}
		c.values = c.Structural.AdditionalProperties()
		if c.values != nil && s.AdditionalProperties.Structural != nil {
			c.values = cachedValues{c.values, cache(s.AdditionalProperties.Structural)}
		}
	})
	return c
}

func (c *cached) Properties() map[string]common.Schema      { return c.expanded().properties }
func (c *cached) Items() common.Schema                      { return c.expanded().items }
func (c *cached) AdditionalProperties() common.SchemaOrBool { return c.expanded().values }

func (c *cached) WithTypeAndObjectMeta() common.Schema {
	c.metaOnce.Do(func() { c.withMeta = cache(model.WithTypeAndObjectMeta(c.Structural.Structural)) })
	return c.withMeta
}

type cachedValues struct {
	common.SchemaOrBool
	schema *cached
}

func (v cachedValues) Schema() common.Schema { return v.schema }
