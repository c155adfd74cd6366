package validator

import (
	"math"
	"regexp"
	"slices"
	"sync"
	"unicode/utf8"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
)

// A verdict predicts upstream's. They are ordered so that min is AND, and max is OR.
type verdict int

const (
	fails verdict = iota
	unsure
	passes
)

// negated swaps passes and fails.
func (v verdict) negated() verdict { return passes - v }

func passesIf(condition bool) verdict {
	if condition {
		return passes
	}
	return fails
}

// keywords are a node's own. Only inside a junctor do they include the
// schemas of fields and items.
type keywords struct {
	spec.Schema
	unsupported bool                  // judge does not know one of them
	pattern     func() *regexp.Regexp // nil without one

	allOf, anyOf, oneOf []*keywords
	not, items          *keywords
	properties          map[string]*keywords
}

func newKeywords(s *spec.Schema) *keywords {
	if s == nil {
		return nil
	}
	each := func(schemas []spec.Schema) (all []*keywords) {
		for i := range schemas {
			all = append(all, newKeywords(&schemas[i]))
		}
		return all
	}
	k := &keywords{Schema: *s, allOf: each(s.AllOf), anyOf: each(s.AnyOf), oneOf: each(s.OneOf), not: newKeywords(s.Not)}
	k.unsupported = len(s.PatternProperties)+len(s.Dependencies) > 0 || s.MultipleOf != nil || s.UniqueItems || s.Format != "" && len(s.Type) == 0 ||
		s.AdditionalProperties != nil || s.AdditionalItems != nil || s.Items != nil && s.Items.Schema == nil
	if s.Items != nil {
		k.items = newKeywords(s.Items.Schema)
	}
	for name, property := range s.Properties {
		if k.properties == nil {
			k.properties = map[string]*keywords{}
		}
		k.properties[name] = newKeywords(&property)
		k.unsupported = k.unsupported || property.Default != nil
	}
	if k.Pattern != "" {
		k.pattern = sync.OnceValue(func() *regexp.Regexp {
			compiled, _ := regexp.Compile(k.Pattern) // upstream words the error
			return compiled
		})
	}
	return k
}

// judge allocates nothing, where upstream builds a validator for each value.
func (k *keywords) judge(formats strfmt.Registry, value any) verdict {
	if k.unsupported || value == nil {
		return unsure
	}
	v := k.judgeOwn(formats, value)
	for _, branch := range k.allOf {
		v = min(v, branch.judge(formats, value))
	}
	if k.not != nil {
		v = min(v, k.not.judge(formats, value).negated())
	}
	if len(k.anyOf) > 0 {
		best := fails
		for _, branch := range k.anyOf {
			best = max(best, branch.judge(formats, value))
		}
		v = min(v, best)
	}
	if len(k.oneOf) > 0 {
		var count [passes + 1]int
		for _, branch := range k.oneOf {
			count[branch.judge(formats, value)]++
		}
		if count[unsure] > 0 {
			return min(v, unsure)
		}
		v = min(v, passesIf(count[passes] == 1))
	}
	return v
}

func (k *keywords) judgeOwn(formats strfmt.Registry, value any) verdict {
	if text, isText := value.(string); isText {
		return k.judgeText(formats, text)
	}
	if len(k.Enum) > 0 {
		return unsure
	}
	switch value := value.(type) {
	case bool:
		return k.is("boolean")
	case int64:
		return k.judgeInteger(float64(value))
	case []any:
		v := min(k.is("array"), passesIf(within(len(value), k.MinItems, k.MaxItems)))
		for i := 0; k.items != nil && i < len(value); i++ {
			v = min(v, k.items.judge(formats, value[i]))
		}
		return v
	case map[string]any:
		v := min(k.is("object"), passesIf(within(len(value), k.MinProperties, k.MaxProperties) &&
			!slices.ContainsFunc(k.Required, func(name string) bool { _, found := value[name]; return !found })))
		if k.properties == nil {
			return v // starting a loop over a map is not free
		}
		for name, property := range k.properties {
			if field, found := value[name]; found {
				v = min(v, property.judge(formats, field))
			}
		}
		return v
	}
	return unsure
}

func (k *keywords) judgeInteger(n float64) verdict {
	// Within int32, no format or conversion of numbers makes a difference.
	isSmall := func(n *float64) bool { return n == nil || *n == math.Trunc(*n) && math.Abs(*n) <= math.MaxInt32 }
	hasIntegerFormat := (k.Format == "int32" || k.Format == "int64") && k.Type.Contains("integer")
	if !isSmall(&n) || !isSmall(k.Minimum) || !isSmall(k.Maximum) || k.Format != "" && !hasIntegerFormat {
		return unsure
	}
	return passesIf((len(k.Type) == 0 || k.Type.Contains("integer") || k.Type.Contains("number")) &&
		(k.Minimum == nil || n > *k.Minimum || n == *k.Minimum && !k.ExclusiveMinimum) &&
		(k.Maximum == nil || n < *k.Maximum || n == *k.Maximum && !k.ExclusiveMaximum))
}

func (k *keywords) judgeText(formats strfmt.Registry, text string) verdict {
	v := k.is("string")
	if k.Format != "" && k.Type.Contains("string") && formats.Validates(k.Format, text) {
		v = passes
	}
	if len(k.Enum) > 0 && !slices.ContainsFunc(k.Enum, func(option any) bool { s, isText := option.(string); return isText && s == text }) {
		return fails
	}
	if k.pattern != nil {
		v = min(v, passesIf(k.pattern() != nil && k.pattern().MatchString(text)))
	}
	if k.MinLength != nil || k.MaxLength != nil {
		v = min(v, passesIf(within(utf8.RuneCountInString(text), k.MinLength, k.MaxLength)))
	}
	return v
}

func (k *keywords) is(name string) verdict {
	if k.Format != "" {
		return unsure
	}
	return passesIf(len(k.Type) == 0 || k.Type.Contains(name))
}

func within(n int, least, most *int64) bool {
	return (least == nil || int64(n) >= *least) && (most == nil || int64(n) <= *most)
}
