package example

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/schema"
)

type rules = apiextensions.ValidationRules

// flatten merges into s all of its allOf, and one branch each of its anyOf
// and oneOf. Whether the other branches and "not" hold is left to the verdict.
func (b *builder) flatten(s schema.Props, path diag.Path, topic string) schema.Props {
	branches := slices.Clone(s.AllOf)
	if len(s.AnyOf) > 0 {
		branches = append(branches, s.AnyOf[b.choose(path, topic+schema.AnyOf, len(s.AnyOf))])
	}
	if len(s.OneOf) > 0 {
		branches = append(branches, s.OneOf[b.choose(path, topic+schema.OneOf, len(s.OneOf))])
	}
	for i, branch := range branches {
		s = merge(s, b.flatten(branch, path, topic+strconv.Itoa(i)+"/"))
	}
	return s
}

// merge adds a branch's checks to a copy of s.
func merge(s, branch schema.Props) schema.Props {
	s.Required = slices.Concat(s.Required, branch.Required)
	s.Pattern, s.Format = cmp.Or(branch.Pattern, s.Pattern), cmp.Or(branch.Format, s.Format)
	s.MultipleOf = cmp.Or(branch.MultipleOf, s.MultipleOf)
	if len(branch.Enum) > 0 {
		s.Enum = branch.Enum
	}
	if tighten(&s.Minimum, branch.Minimum, above) {
		s.ExclusiveMinimum = branch.ExclusiveMinimum
	}
	if tighten(&s.Maximum, branch.Maximum, below) {
		s.ExclusiveMaximum = branch.ExclusiveMaximum
	}
	tighten(&s.MinLength, branch.MinLength, above)
	tighten(&s.MaxLength, branch.MaxLength, below)
	tighten(&s.MinItems, branch.MinItems, above)
	tighten(&s.MaxItems, branch.MaxItems, below)
	tighten(&s.MinProperties, branch.MinProperties, above)
	if items := schema.ItemsOf(&branch); items != nil {
		both := withCheck(orZero(schema.ItemsOf(&s)), *items)
		s.Items = &apiextensions.JSONSchemaPropsOrArray{Schema: &both}
	}
	if len(branch.Properties) > 0 {
		properties := map[string]schema.Props{}
		maps.Copy(properties, s.Properties)
		for name, check := range branch.Properties {
			properties[name] = withCheck(properties[name], check)
		}
		s.Properties = properties
	}
	return s
}

func withCheck(s, check schema.Props) schema.Props {
	s.AllOf = append(slices.Clip(s.AllOf), check)
	return s
}

// The directions in which a bound gets tighter.
const above, below = 1, -1

func tighten[N int64 | float64](bound **N, other *N, direction int) bool {
	tighter := other != nil && (*bound == nil || cmp.Compare(*other, **bound) == direction)
	if tighter {
		*bound = other
	}
	return tighter
}
