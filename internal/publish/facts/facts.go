// Package facts words what a schema says of a value, for the reference site and for hovers.
package facts

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// Checks holds what a schema says of a value, beyond its type and fields.
type Checks struct {
	Facts List
	Rules []Rule
}

// A Fact is a keyword in words.
type Fact struct {
	Label  string
	Values []string
}

// A List holds facts in the order of their showing.
type List []Fact

// Add passes over a fact without values.
func (f *List) Add(label string, values ...string) {
	if len(values) > 0 {
		*f = append(*f, Fact{label, values})
	}
}

// A Rule is a CEL rule.
type Rule struct{ Scope, Rule, Message, MessageExpression string }

// Add appends the facts and rules of another schema.
func (c *Checks) Add(other Checks) {
	c.Facts, c.Rules = append(c.Facts, other.Facts...), append(c.Rules, other.Rules...)
}

// Of puts scope, such as "each item: ", before every label.
// written is the same schema as its file has it, or nil. It has the digits of a large bound, which s has rounded.
func Of(s *schema.Props, written any, scope string) (c Checks) {
	number := func(keyword string, rounded *float64) []string {
		if rounded == nil {
			return nil
		}
		if exact, isWritten := diag.Keys(keyword).In(written); isWritten {
			return []string{JSON(exact)}
		}
		return []string{JSON(*rounded)}
	}
	f := &c.Facts
	if s.Default != nil {
		f.Add("default", JSON(*s.Default))
	}
	enum := make([]string, len(s.Enum))
	for i, value := range s.Enum {
		enum[i] = JSON(value)
	}
	if len(enum) == 1 {
		f.Add("must be", enum...)
	} else {
		f.Add("one of", enum...)
	}
	f.Add("format", unlessEmpty(s.Format)...)
	f.Add("value", append(bound(number("minimum", s.Minimum), s.ExclusiveMinimum, "≥ ", "> "), bound(number("maximum", s.Maximum), s.ExclusiveMaximum, "≤ ", "< ")...)...)
	f.Add("multiple of", number("multipleOf", s.MultipleOf)...)
	f.Add("length", counts(s.MinLength, s.MaxLength)...)
	f.Add("items", counts(s.MinItems, s.MaxItems)...)
	f.Add("keys", counts(s.MinProperties, s.MaxProperties)...)
	f.Add("pattern", unlessEmpty(s.Pattern)...)
	f.Add("unique by", s.XListMapKeys...)
	if s.XListType != nil && len(s.XListMapKeys) == 0 {
		f.Add("list type", *s.XListType)
	}
	if s.XMapType != nil {
		f.Add("map type", *s.XMapType)
	}
	if s.Example != nil {
		f.Add("example", JSON(*s.Example))
	}
	f.addJunctors(s)
	f.flag("may be null", s.Nullable)
	f.flag("keeps unknown fields", schema.Preserves(s))
	f.flag("embedded resource, with apiVersion and kind", s.XEmbeddedResource)
	for i := range c.Facts {
		c.Facts[i].Label = scope + c.Facts[i].Label
	}
	for _, r := range s.XValidations {
		c.Rules = append(c.Rules, Rule{scope, strings.TrimSpace(r.Rule), r.Message, r.MessageExpression})
	}
	return c
}

func (f *List) flag(label string, set bool) {
	if set {
		*f = append(*f, Fact{Label: label})
	}
}

func (f *List) addJunctors(s *schema.Props) {
	f.Add("all of", branches(s.AllOf...)...)
	// This anyOf only repeats the type.
	if !s.XIntOrString || len(s.AnyOf) != 2 || s.AnyOf[0].Type == "" {
		f.Add("at least one of", branches(s.AnyOf...)...)
	}
	f.Add("exactly one of", branches(s.OneOf...)...)
	if s.Not != nil {
		f.Add("not", branches(*s.Not)...)
	}
}

// branches describes in words a branch that only requires fields, and any other as JSON.
func branches(all ...schema.Props) (texts []string) {
	for _, branch := range all {
		var v1 extv1.JSONSchemaProps
		// It was converted from this type, so it converts back.
		_ = extv1.Convert_apiextensions_JSONSchemaProps_To_v1_JSONSchemaProps(&branch, &v1, nil)
		text := JSON(v1)
		if len(v1.Required) > 0 && text == JSON(extv1.JSONSchemaProps{Required: v1.Required}) {
			text = "has " + strings.Join(v1.Required, " and ")
		}
		texts = append(texts, text)
	}
	return texts
}

func bound(limit []string, exclusive bool, sign, exclusiveSign string) []string {
	if limit == nil {
		return nil
	}
	if exclusive {
		sign = exclusiveSign
	}
	return []string{sign + limit[0]}
}

func counts(least, most *int64) (texts []string) {
	if least != nil {
		texts = append(texts, "≥ "+strconv.FormatInt(*least, 10))
	}
	if most != nil {
		texts = append(texts, "≤ "+strconv.FormatInt(*most, 10))
	}
	return texts
}

func unlessEmpty(text string) []string {
	if text == "" {
		return nil
	}
	return []string{text}
}

// JSON writes a value on one line, and leaves escaping to the caller.
func JSON(value apiextensions.JSON) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSpace(text.String())
}

// TypeName spells a type as Go would: []string, map[string]object.
func TypeName(s *schema.Props) string {
	switch {
	case s == nil:
		return "any"
	case s.XIntOrString:
		return "int-or-string"
	case s.Type == "array":
		return "[]" + TypeName(schema.ItemsOf(s))
	case len(s.Properties) == 0 && schema.ValuesOf(s) != nil:
		return "map[string]" + TypeName(schema.ValuesOf(s))
	}
	return cmp.Or(s.Type, "any")
}
