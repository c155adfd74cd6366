package site

import (
	"encoding/json"
	"strconv"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// checks holds what a schema says of a value, beyond its type and fields.
type checks struct {
	Facts facts
	Rules []rule
}

type fact struct {
	Label  string
	Values []string
}

type facts []fact

// add passes over a fact without values.
func (f *facts) add(label string, values ...string) {
	if len(values) > 0 {
		*f = append(*f, fact{label, values})
	}
}

type rule struct{ Scope, Rule, Message, MessageExpression string }

// checksOf puts scope, such as "each item: ", before every label.
func checksOf(s *schema.Props, scope string) (c checks) {
	f := &c.Facts
	if s.Default != nil {
		f.add("default", compact(*s.Default))
	}
	enum := make([]string, len(s.Enum))
	for i, value := range s.Enum {
		enum[i] = compact(value)
	}
	if len(enum) == 1 {
		f.add("must be", enum...)
	} else {
		f.add("one of", enum...)
	}
	f.add("format", unlessEmpty(s.Format)...)
	f.add("value", append(bound(s.Minimum, s.ExclusiveMinimum, "≥ ", "> "), bound(s.Maximum, s.ExclusiveMaximum, "≤ ", "< ")...)...)
	if s.MultipleOf != nil {
		f.add("multiple of", compact(*s.MultipleOf))
	}
	f.add("length", counts(s.MinLength, s.MaxLength)...)
	f.add("items", counts(s.MinItems, s.MaxItems)...)
	f.add("keys", counts(s.MinProperties, s.MaxProperties)...)
	f.add("pattern", unlessEmpty(s.Pattern)...)
	f.add("unique by", s.XListMapKeys...)
	if s.XListType != nil && len(s.XListMapKeys) == 0 {
		f.add("list type", *s.XListType)
	}
	if s.XMapType != nil {
		f.add("map type", *s.XMapType)
	}
	if s.Example != nil {
		f.add("example", compact(*s.Example))
	}
	f.addJunctors(s)
	f.flag("may be null", s.Nullable)
	f.flag("keeps unknown fields", schema.Preserves(s))
	f.flag("embedded resource, with apiVersion and kind", s.XEmbeddedResource)
	for i := range c.Facts {
		c.Facts[i].Label = scope + c.Facts[i].Label
	}
	for _, r := range s.XValidations {
		c.Rules = append(c.Rules, rule{scope, strings.TrimSpace(r.Rule), r.Message, r.MessageExpression})
	}
	return c
}

func (f *facts) flag(label string, set bool) {
	if set {
		*f = append(*f, fact{Label: label})
	}
}

func (f *facts) addJunctors(s *schema.Props) {
	f.add("all of", branches(s.AllOf...)...)
	// This anyOf only repeats the type.
	if !s.XIntOrString || len(s.AnyOf) != 2 || s.AnyOf[0].Type == "" {
		f.add("at least one of", branches(s.AnyOf...)...)
	}
	f.add("exactly one of", branches(s.OneOf...)...)
	if s.Not != nil {
		f.add("not", branches(*s.Not)...)
	}
}

// branches describes in words a branch that only requires fields, and any other as JSON.
func branches(all ...schema.Props) (texts []string) {
	for _, branch := range all {
		var v1 extv1.JSONSchemaProps
		// It was converted from this type, so it converts back.
		_ = extv1.Convert_apiextensions_JSONSchemaProps_To_v1_JSONSchemaProps(&branch, &v1, nil)
		text := compact(v1)
		if len(v1.Required) > 0 && text == compact(extv1.JSONSchemaProps{Required: v1.Required}) {
			text = "has " + strings.Join(v1.Required, " and ")
		}
		texts = append(texts, text)
	}
	return texts
}

func bound(limit *float64, exclusive bool, sign, exclusiveSign string) []string {
	if limit == nil {
		return nil
	}
	if exclusive {
		sign = exclusiveSign
	}
	return []string{sign + compact(*limit)}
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

// compact leaves escaping to the template.
func compact(value apiextensions.JSON) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSpace(text.String())
}
