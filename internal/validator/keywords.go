package validator

import (
	"math"
	"regexp"
	"slices"
	"sync"
	"unicode/utf8"

	"k8s.io/kube-openapi/pkg/validation/spec"
)

// keywords are a node's own, without the schemas of fields and items.
type keywords struct {
	spec.Schema
	// quick says that passes knows all of them.
	quick   bool
	pattern func() *regexp.Regexp // nil without one
}

// bare holds the keywords of nodes that have only a type, which most do.
var bare = map[string]*keywords{
	"object": only("object"), "array": only("array"), "string": only("string"), "integer": only("integer"), "boolean": only("boolean"),
}

func only(typeName string) *keywords {
	return &keywords{Schema: spec.Schema{SchemaProps: spec.SchemaProps{Type: []string{typeName}}}, quick: true}
}

func newKeywords(s *spec.Schema) *keywords {
	quick := len(s.Type) > 0 && len(s.AllOf)+len(s.AnyOf)+len(s.OneOf)+len(s.Properties)+len(s.PatternProperties)+len(s.Dependencies) == 0 &&
		s.Not == nil && s.MultipleOf == nil && s.AdditionalProperties == nil && s.AdditionalItems == nil && !s.UniqueItems
	if quick && len(s.Type) == 1 && bare[s.Type[0]] != nil && !s.Nullable && s.Format+s.Pattern == "" && len(s.Enum)+len(s.Required) == 0 &&
		s.Minimum == nil && s.Maximum == nil && s.MinLength == nil && s.MaxLength == nil &&
		s.MinItems == nil && s.MaxItems == nil && s.MinProperties == nil && s.MaxProperties == nil {
		return bare[s.Type[0]]
	}
	k := &keywords{Schema: *s, quick: quick}
	if k.Pattern != "" {
		k.pattern = sync.OnceValue(func() *regexp.Regexp {
			compiled, _ := regexp.Compile(k.Pattern) // upstream words the error
			return compiled
		})
	}
	return k
}

// passes reports whether upstream would surely find no fault. It allocates
// nothing, where upstream builds a validator for each value.
func (k *keywords) passes(value any) bool {
	if !k.quick {
		return false
	}
	if text, isText := value.(string); isText {
		return k.passesText(text)
	}
	if len(k.Enum) > 0 {
		return false
	}
	switch value := value.(type) {
	case bool:
		return k.is("boolean")
	case int64:
		// Within int32, no format or conversion of numbers makes a difference.
		isSmall := func(n float64) bool { return n == math.Trunc(n) && math.Abs(n) <= math.MaxInt32 }
		n := float64(value)
		return k.Type.Contains("integer") && isSmall(n) && (k.Format == "" || k.Format == "int32" || k.Format == "int64") &&
			(k.Minimum == nil || isSmall(*k.Minimum) && (n > *k.Minimum || n == *k.Minimum && !k.ExclusiveMinimum)) &&
			(k.Maximum == nil || isSmall(*k.Maximum) && (n < *k.Maximum || n == *k.Maximum && !k.ExclusiveMaximum))
	case []any:
		return k.is("array") && within(len(value), k.MinItems, k.MaxItems)
	case map[string]any:
		return k.is("object") && within(len(value), k.MinProperties, k.MaxProperties) &&
			!slices.ContainsFunc(k.Required, func(name string) bool { _, found := value[name]; return !found })
	}
	return false
}

func (k *keywords) passesText(text string) bool {
	return k.is("string") && within(utf8.RuneCountInString(text), k.MinLength, k.MaxLength) &&
		(len(k.Enum) == 0 || slices.ContainsFunc(k.Enum, func(option any) bool { s, isText := option.(string); return isText && s == text })) &&
		(k.pattern == nil || k.pattern() != nil && k.pattern().MatchString(text))
}

func (k *keywords) is(name string) bool { return k.Format == "" && k.Type.Contains(name) }

func within(n int, least, most *int64) bool {
	return (least == nil || int64(n) >= *least) && (most == nil || int64(n) <= *most)
}
