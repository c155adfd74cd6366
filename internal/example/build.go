package example

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/crd"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/schema"
)

const (
	// maxSize is roughly the most bytes an object gets, whatever its schema asks for.
	maxSize   = 16 << 10
	valueSize = 16
)

// A choice is a point where the builder could have gone another way.
type choice struct {
	key     choiceKey
	path    diag.Path
	options int
}

type choiceKey struct{ path, topic string }

// picks holds the option to take at each choice. The first is the plainest.
type picks map[choiceKey]int

type builder struct {
	picks   picks
	choices []choice
	room    int
}

func (b *builder) choose(path diag.Path, topic string, options int) int {
	key := choiceKey{path.String(), topic}
	if options > 1 {
		b.choices = append(b.choices, choice{key, path, options})
	}
	return b.picks[key] % options
}

func (b *builder) root(v *crd.Version) map[string]any {
	var root schema.Props
	if v.Schema.Root != nil {
		root = *v.Schema.Root
	}
	// People expect a spec, even where the schema forgets to require it.
	if _, found := root.Properties["spec"]; found {
		root.Required = slices.Concat(root.Required, []string{"spec"})
	}
	object := b.object(b.flatten(root, nil, ""), nil, 0)
	metadata := root.Properties["metadata"]
	name := metadata.Properties["name"]
	name.Type = "string"
	name.XValidations = slices.Concat(name.XValidations, rulesNaming(root.XValidations, "metadata"))
	object["apiVersion"], object["kind"] = v.CRD.Spec.Group+"/"+v.Name, v.CRD.Spec.Names.Kind
	object["metadata"] = map[string]any{"name": b.value(name, diag.Keys("metadata", "name"), 0)}
	return object
}

// value makes a value. Different serials give different values where the
// schema allows, which sets and the keys of list maps need.
func (b *builder) value(s schema.Props, path diag.Path, serial int) any {
	b.room -= valueSize
	s = b.flatten(s, path, "")
	if len(s.Enum) > 0 {
		return runtime.DeepCopyJSONValue(s.Enum[(serial+b.choose(path, "enum", len(s.Enum)))%len(s.Enum)])
	}
	valueType := cmp.Or(s.Type, schema.ImpliedType(&s))
	if s.XIntOrString {
		valueType = []string{"integer", "string"}[b.choose(path, "type", 2)]
	}
	switch valueType {
	case "string":
		options := texts(&s, serial)
		text := options[b.choose(path, "text", len(options))]
		b.room -= len(text)
		return text
	case "integer", "number":
		options := numbers(&s, valueType == "integer", serial)
		return options[b.choose(path, "number", len(options))]
	case "boolean":
		return (serial+b.choose(path, "boolean", 2))%2 == 1
	case "array":
		return b.list(s, path)
	}
	return b.object(s, path, serial)
}

func (b *builder) list(s schema.Props, path diag.Path) []any {
	items := orZero(schema.ItemsOf(&s))
	for _, key := range s.XListMapKeys {
		items.Required = append(slices.Clip(items.Required), key)
	}
	items.XValidations = slices.Concat(items.XValidations, s.XValidations)
	// One item shows more than an empty list does.
	count := max(orZero(s.MinItems), int64(1-b.choose(path, "empty", 2)))
	if s.MaxItems != nil {
		count = min(count, *s.MaxItems)
	}
	list := []any{}
	for i := 0; int64(i) < count && b.room > 0; i++ {
		list = append(list, b.value(items, path.Index(i), i))
	}
	return list
}

func (b *builder) object(s schema.Props, path diag.Path, serial int) map[string]any {
	object := map[string]any{}
	if s.XEmbeddedResource {
		object["apiVersion"], object["kind"] = "v1", "ConfigMap"
	}
	add := func(name string) {
		field, declared := s.Properties[name]
		if _, done := object[name]; done && len(field.Enum) == 0 && field.Pattern == "" || b.room <= 0 {
			return
		}
		if !declared {
			field = orZero(schema.ValuesOf(&s))
		}
		// The parent's rules hold the values and fields that they want here.
		field.XValidations = slices.Concat(field.XValidations, rulesNaming(s.XValidations, name))
		object[name] = b.value(field, path.Key(name), serial)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(s.Required))) {
		add(name)
	}
	names := slices.Sorted(maps.Keys(s.Properties))
	for _, name := range names {
		if _, done := object[name]; !done && len(rulesNaming(s.XValidations, name)) > 0 && b.choose(path, "with "+name, 2) == 1 {
			add(name)
		}
	}
	count := orZero(s.MinProperties)
	if len(object) == 0 && count == 0 && len(s.XValidations) > 0 {
		count = int64(b.choose(path, "filled", 2))
	}
	for _, name := range names {
		if _, done := object[name]; !done && int64(len(object)) < count {
			add(name)
		}
	}
	open := s.AdditionalProperties != nil || schema.Preserves(&s)
	for i := 0; open && int64(len(object)) < count && b.room > 0; i++ {
		add("key" + suffix(i))
	}
	return object
}

func suffix(serial int) string {
	if serial == 0 {
		return ""
	}
	return strconv.Itoa(serial + 1)
}

func rulesNaming(all rules, field string) (naming rules) {
	for _, rule := range all {
		if strings.Contains(rule.Rule, "."+field) || strings.Contains(rule.Rule, ".?"+field) {
			naming = append(naming, rule)
		}
	}
	return naming
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		return *pointer
	}
	return value
}
