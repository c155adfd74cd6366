// Package random makes schemas and values for seeded property tests. Names and
// constants come from small pools, so that values often meet the keywords.
//
// Its parts:
//
//   - schemas, values and CRDs (random.go)
//   - rules, defaults and extensions to add to a schema (edit.go)
//   - changes to a schema, as between two releases of a CRD (mutate.go)
package random

import (
	"maps"
	"math/rand/v2"
	"slices"
)

// Rand is a seeded source of schemas and values, all as JSON values.
type Rand struct{ *rand.Rand }

// New returns a source that gives the same things for the same seed.
func New(seed uint64) Rand { return Rand{rand.New(rand.NewPCG(seed, seed))} }

// Pick returns one of the options.
func Pick[T any](r Rand, options ...T) T { return options[r.IntN(len(options))] }

// OneIn is true once in n times.
func (r Rand) OneIn(n int) bool { return r.IntN(n) == 0 }

// Name returns the name of a field.
func (r Rand) Name() string { return Pick(r, "a", "b", "c", "a.b", "properties", "required") }

func (r Rand) text() any {
	return Pick(r, "", "a", "ab", "abc", "B", "7", "é", "2026-01-31", "192.0.2.1", "1h")
}

func (r Rand) integer() any { return Pick[int64](r, -1, 0, 1, 2, 3, 4, 10, 1<<40) }

// Scalar returns a value that is no list or object.
func (r Rand) Scalar() any {
	return Pick(r, r.text(), r.text(), r.integer(), r.integer(), 1.5, true, nil)
}

// maybe sets a keyword once in four times.
func (r Rand) maybe(schema map[string]any, keyword string, value any) {
	if r.OneIn(4) {
		schema[keyword] = value
	}
}

// Checks returns keywords that only check values of the type.
func (r Rand) Checks(schemaType string) map[string]any {
	s := map[string]any{}
	count := func() int64 { return int64(r.IntN(4)) }
	switch schemaType {
	case "string":
		r.maybe(s, "minLength", count())
		r.maybe(s, "maxLength", 1+count())
		r.maybe(s, "pattern", Pick(r, "^a", "b$", "^[a-c]+$", "(?i)^b", `^\d+$`))
		if r.OneIn(6) {
			s["format"] = Pick(r, "date", "ipv4", "duration", "colour")
		}
		if r.OneIn(6) {
			s["enum"] = []any{r.text(), r.text()}
		}
	case "integer", "number":
		r.maybe(s, "minimum", count())
		r.maybe(s, "maximum", 2+count())
		r.maybe(s, "multipleOf", int64(2))
		if s["minimum"] != nil {
			r.maybe(s, "exclusiveMinimum", true)
		}
		if r.OneIn(6) {
			s["enum"] = []any{r.integer(), r.integer()}
		}
		if schemaType == "integer" {
			r.maybe(s, "format", Pick(r, "int32", "int64"))
		}
	case "array":
		r.maybe(s, "minItems", count()/2)
		r.maybe(s, "maxItems", 1+count())
	case "object":
		if r.OneIn(3) {
			r.maybe(s, "minProperties", count()/2)
			r.maybe(s, "maxProperties", 1+count())
		}
	}
	return s
}

// Schema returns a structural schema. The server refuses a few of them, for
// a default that fails its own checks.
func (r Rand) Schema(depth int) map[string]any {
	kinds := []string{"string", "string", "integer", "number", "boolean", "int-or-string", "anything"}
	if depth > 0 {
		kinds = append(kinds, "object", "object", "object", "object", "array", "array", "map", "keyed")
	}
	kind := Pick(r, kinds...)
	s := r.Checks(kind)
	s["type"] = kind
	switch kind {
	case "int-or-string":
		s = map[string]any{"x-kubernetes-int-or-string": true}
	case "anything":
		s = map[string]any{"x-kubernetes-preserve-unknown-fields": true}
	case "object":
		s = r.Object(depth)
	case "map":
		s = map[string]any{"type": "object", "additionalProperties": r.Schema(depth - 1)}
	case "array":
		s["items"] = r.Schema(depth - 1)
	case "keyed":
		items := r.Object(depth - 1)
		items["properties"].(map[string]any)["key"] = map[string]any{"type": "string"}
		items["required"] = []any{"key"}
		s = map[string]any{"type": "array", "items": items, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": []any{"key"}}
	default:
		if r.OneIn(5) {
			s[Pick(r, "allOf", "anyOf", "oneOf")] = []any{r.Checks(kind), r.Checks(kind)}
		}
		if r.OneIn(8) {
			s["default"] = r.typed(s)
		}
	}
	if r.OneIn(8) {
		s["nullable"] = true
	}
	return s
}

// Object returns the schema of an object with declared fields.
func (r Rand) Object(depth int) map[string]any {
	s, properties := r.Checks("object"), map[string]any{}
	for range 1 + r.IntN(3) {
		properties[r.Name()] = r.Schema(depth - 1)
	}
	names := slices.Sorted(maps.Keys(properties))
	requires := func() map[string]any { return map[string]any{"required": []any{Pick(r, names...)}} }
	s["type"], s["properties"] = "object", properties
	r.maybe(s, "required", requires()["required"])
	switch r.IntN(12) {
	case 0:
		s[Pick(r, "anyOf", "oneOf")] = []any{requires(), requires()}
	case 1:
		s["not"] = map[string]any{"properties": map[string]any{names[0]: r.Checks("string")}, "required": []any{names[0]}}
	case 2:
		s["x-kubernetes-preserve-unknown-fields"] = true
	}
	return s
}

// Value returns a value that mostly has the schema's shape.
func (r Rand) Value(schema map[string]any) any {
	if r.OneIn(15) {
		return Pick[any](r, r.Scalar(), nil, []any{r.Scalar()}, map[string]any{r.Name(): r.Scalar()})
	}
	return r.typed(schema)
}

// typed returns a value of the schema's type. Its children may have any.
func (r Rand) typed(schema map[string]any) any {
	if options, isEnum := schema["enum"].([]any); isEnum && !r.OneIn(4) {
		return Pick(r, options...)
	}
	properties, _ := schema["properties"].(map[string]any)
	values, _ := schema["additionalProperties"].(map[string]any)
	items, _ := schema["items"].(map[string]any)
	switch kind := schema["type"]; {
	case kind == "string":
		return r.text()
	case kind == "integer":
		return r.integer()
	case kind == "number":
		return Pick(r, r.integer(), 2.5)
	case kind == "boolean":
		return r.OneIn(2)
	case kind == "array" || items != nil:
		list := make([]any, r.IntN(3))
		for i := range list {
			list[i] = r.Value(items)
		}
		return list
	case kind == "object" || properties != nil || values != nil:
		object := map[string]any{}
		if values != nil || r.OneIn(10) {
			object[r.Name()] = r.Value(values)
		}
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			if property, _ := properties[name].(map[string]any); !r.OneIn(4) {
				object[name] = r.Value(property)
			}
		}
		return object
	}
	return r.Scalar()
}

// CRD returns a v1 CRD of the cluster-scoped kind Widget in example.com/v1,
// whose spec has the schema.
func CRD(spec map[string]any) map[string]any {
	root := map[string]any{"type": "object", "properties": map[string]any{"spec": spec}}
	return map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"metadata": map[string]any{"name": "widgets.example.com"},
		"spec": map[string]any{
			"group": "example.com", "scope": "Cluster", "names": map[string]any{"kind": "Widget", "plural": "widgets"},
			"versions": []any{map[string]any{"name": "v1", "served": true, "storage": true, "schema": map[string]any{"openAPIV3Schema": root}}},
		},
	}
}

// Widget returns a resource of CRD's kind.
func Widget(spec any) map[string]any {
	return map[string]any{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"name": "w"}, "spec": spec}
}
