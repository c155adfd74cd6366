package rules

import (
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// convert is upstream's NewStructural, except that equal fields are converted once, and shared.
// It returns nil where upstream fails.
func (m *Memo) convert(s *schema.Props) *structural.Structural {
	own := *s
	own.Properties = nil
	items, values := schema.ItemsOf(s), schema.ValuesOf(s)
	if items != nil {
		own.Items = &apiextensions.JSONSchemaPropsOrArray{JSONSchemas: s.Items.JSONSchemas}
	}
	if values != nil {
		own.AdditionalProperties = &apiextensions.JSONSchemaPropsOrBool{Allows: true}
	}
	converted, err := structural.NewStructural(&own)
	if err != nil {
		return nil
	}
	isWhole := true
	if items != nil {
		converted.Items = m.convert(items)
		isWhole = converted.Items != nil
	}
	if values != nil {
		converted.AdditionalProperties.Structural = m.convert(values)
		isWhole = isWhole && converted.AdditionalProperties.Structural != nil
	}
	if fields := s.Properties; len(fields) > 0 {
		converted.Properties = m.structural.Get(fields, func() map[string]structural.Structural { return m.convertFields(fields) })
		isWhole = isWhole && converted.Properties != nil
	}
	if !isWhole {
		return nil
	}
	return converted
}

func (m *Memo) convertFields(fields map[string]schema.Props) map[string]structural.Structural {
	all := make(map[string]structural.Structural, len(fields))
	for name, field := range fields {
		converted := m.convert(&field)
		if converted == nil {
			return nil
		}
		all[name] = *converted
	}
	return all
}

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
