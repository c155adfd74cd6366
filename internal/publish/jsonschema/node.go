package jsonschema

import (
	"bytes"
	"encoding/json"
	"slices"
)

// A node is a draft-07 schema.
type node struct {
	Schema      string `json:"$schema,omitempty"`
	Ref         string `json:"$ref,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	Type        types  `json:"type,omitempty"`
	Enum        []any  `json:"enum,omitempty"`
	Default     any    `json:"default,omitempty"`
	Examples    []any  `json:"examples,omitempty"`

	Minimum          *float64 `json:"minimum,omitempty"`
	ExclusiveMinimum *float64 `json:"exclusiveMinimum,omitempty"`
	Maximum          *float64 `json:"maximum,omitempty"`
	ExclusiveMaximum *float64 `json:"exclusiveMaximum,omitempty"`
	MultipleOf       *float64 `json:"multipleOf,omitempty"`

	MinLength *int64 `json:"minLength,omitempty"`
	MaxLength *int64 `json:"maxLength,omitempty"`
	Pattern   string `json:"pattern,omitempty"`
	// PatternError is what editors show in place of the pattern.
	PatternError string `json:"patternErrorMessage,omitempty"`

	MinItems    *int64 `json:"minItems,omitempty"`
	MaxItems    *int64 `json:"maxItems,omitempty"`
	UniqueItems bool   `json:"uniqueItems,omitempty"`
	Items       *node  `json:"items,omitempty"`

	MinProperties *int64           `json:"minProperties,omitempty"`
	MaxProperties *int64           `json:"maxProperties,omitempty"`
	Required      []string         `json:"required,omitempty"`
	Properties    map[string]*node `json:"properties,omitempty"`
	PropertyNames *node            `json:"propertyNames,omitempty"`
	Others        *others          `json:"additionalProperties,omitempty"`

	AllOf []*node `json:"allOf,omitempty"`
	AnyOf []*node `json:"anyOf,omitempty"`
	OneOf []*node `json:"oneOf,omitempty"`
	Not   *node   `json:"not,omitempty"`
	If    *node   `json:"if,omitempty"`
	Then  *node   `json:"then,omitempty"`
	Else  *node   `json:"else,omitempty"`

	Definitions map[string]*node `json:"definitions,omitempty"`
}

type types []string

func (t types) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return compact(t[0])
	}
	return compact([]string(t))
}

// others describes undeclared fields. Without a schema there must be none.
type others struct{ values *node }

func (o others) MarshalJSON() ([]byte, error) {
	if o.values == nil {
		return []byte("false"), nil
	}
	return compact(o.values)
}

func compact[T any](value T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}

// jsonText spells a value that was decoded from JSON, and so always encodes.
func jsonText(value any) string {
	text, _ := compact(value)
	return string(text)
}

func ref(name string) *node { return &node{Ref: "#/definitions/" + name} }

func null() *node { return &node{Type: types{"null"}} }

func (n *node) require(name string) {
	if !slices.Contains(n.Required, name) {
		n.Required = append(n.Required, name)
	}
}

func (n *node) hasJunctors() bool {
	return len(n.AllOf)+len(n.AnyOf)+len(n.OneOf) > 0 || n.Not != nil
}

// admitNull makes the node accept or refuse null. Other values are not affected.
func (n *node) admitNull(admit bool) {
	if !admit {
		if n.Type == nil && n.Enum == nil {
			n.AllOf = append(n.AllOf, &node{Not: null()})
		}
		return
	}
	if n.Type != nil {
		n.Type = append(n.Type, "null")
	}
	if n.Enum != nil {
		n.Enum = append(n.Enum, nil)
	}
	if n.hasJunctors() {
		n.If = null()
		n.Else = &node{AllOf: n.AllOf, AnyOf: n.AnyOf, OneOf: n.OneOf, Not: n.Not}
		n.AllOf = nil
		n.AnyOf = nil
		n.OneOf = nil
		n.Not = nil
	}
}
