package jsonschema

import "github.com/crdsmith/crdsmith/internal/kube/schema"

// checks translates the keywords that judge a value itself. The shape is the
// schema outside all junctors that describes the same value.
func (t *translator) checks(s *schema.Node, shape *schema.Props) *node {
	count := func(keyword string, limit *int64) *int64 {
		if limit != nil && *limit < 0 {
			t.leaveOut(s, keyword, "it is negative")
			return nil
		}
		return limit
	}
	n := &node{
		MinLength: count("minLength", s.MinLength), MaxLength: count("maxLength", s.MaxLength),
		MinItems: count("minItems", s.MinItems), MaxItems: count("maxItems", s.MaxItems),
		MinProperties: count("minProperties", s.MinProperties), MaxProperties: count("maxProperties", s.MaxProperties),
		UniqueItems: s.XListType != nil && *s.XListType == "set",
	}
	switch {
	case s.XIntOrString:
		n.Type = types{"integer", "string"}
	case s.Type != "":
		n.Type = types{s.Type}
	}
	if s.Pattern != "" {
		var err error
		n.Pattern, err = portable(s.Pattern)
		if err != nil {
			t.leaveOut(s, "pattern", err.Error())
		} else if n.Pattern != s.Pattern {
			n.PatternError = "String does not match the pattern " + s.Pattern
		}
	}
	t.bounds(n, s)
	t.fieldCounts(n, shape)
	t.enum(n, s, shape)
	t.junctors(n, s, shape)
	t.format(n, s)
	return n
}

// bounds leaves out the ranges of int32 and float, which only some releases check.
func (t *translator) bounds(n *node, s *schema.Node) {
	n.Minimum, n.Maximum = s.Minimum, s.Maximum
	if s.ExclusiveMinimum {
		n.Minimum = nil
		n.ExclusiveMinimum = s.Minimum
	}
	if s.ExclusiveMaximum {
		n.Maximum = nil
		n.ExclusiveMaximum = s.Maximum
	}
	if s.MultipleOf != nil && *s.MultipleOf <= 0 {
		t.leaveOut(s, "multipleOf", "it is not positive")
	} else {
		n.MultipleOf = s.MultipleOf
	}
}

// fieldCounts allows for the server counting after it has set defaults.
func (t *translator) fieldCounts(n *node, shape *schema.Props) {
	if n.MinProperties == nil && n.MaxProperties == nil {
		return
	}
	var defaults int64
	for _, field := range shape.Properties {
		if field.Default != nil {
			defaults++
		}
	}
	if defaults == 0 {
		return
	}
	t.loosened++
	if n.MinProperties != nil {
		n.MinProperties = new(max(0, *n.MinProperties-defaults))
	}
}

func (t *translator) enum(n *node, s *schema.Node, shape *schema.Props) {
	if len(s.Enum) == 0 {
		return
	}
	if schema.Has(shape, func(below *schema.Node) bool { return below.Parent != nil && below.Default != nil }) {
		t.leaveOut(s, "enum", "the server compares after it has set defaults")
		return
	}
	seen := map[string]bool{"null": true}
	for _, option := range s.Enum {
		if text := jsonText(option); !seen[text] {
			seen[text] = true
			n.Enum = append(n.Enum, option)
		}
	}
	if n.Enum == nil {
		n.AllOf = append(n.AllOf, &node{Not: &node{}})
	}
}
