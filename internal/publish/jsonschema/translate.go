package jsonschema

import (
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// A translator turns one version's schema into draft-07.
type translator struct {
	losses []diag.Finding
	// loosened counts the checks that came out weaker than the server's.
	loosened int
}

func (t *translator) leaveOut(s *schema.Node, keyword, why string) {
	t.loosened++
	t.losses = append(t.losses, diag.Warningf(diag.EditorLoss, s.Path().Key(keyword), "editors will not check the %s of %s, because %s", keyword, s.Subject(), why))
}

// A scope is what a value's place in the object changes about its checks.
type scope struct {
	open      bool // unknown fields are kept here
	metadata  bool // ObjectMeta, and not the CRD, says which fields are known
	discarded bool // the server looks for unknown fields, then drops the value
}

func child(parent *schema.Node, props *schema.Props, keyword, name string) *schema.Node {
	return &schema.Node{Props: props, Parent: parent, Keyword: keyword, Name: name}
}

func property(parent *schema.Node, name string) *schema.Node {
	props := parent.Properties[name]
	return child(parent, &props, schema.Properties, name)
}

// value translates a schema for all values but null. Whether null is accepted
// depends on the parent, so the caller decides.
func (t *translator) value(s *schema.Node, in scope) *node {
	n := &node{}
	if !in.discarded {
		n = t.checks(s, s.Props)
	}
	n.Title = s.Title
	n.Description = hover(s.Props)
	if s.Default != nil {
		n.Default = *s.Default
	}
	if s.Example != nil {
		n.Examples = []any{*s.Example}
	}
	in.open = in.open || in.metadata || schema.Preserves(s.Props)
	if items := schema.ItemsOf(s.Props); items != nil {
		n.Items = t.value(child(s, items, schema.Items, ""), in)
		n.Items.admitNull(in.discarded || nullIsDefaulted(items) || passesNull(items))
	}
	if s.Type == "object" || len(s.Properties) > 0 || s.AdditionalProperties != nil {
		t.fields(n, s, in)
	}
	if s.XEmbeddedResource && s.Parent != nil {
		embed(n, s.Props, in)
	}
	return n
}

func (t *translator) fields(n *node, s *schema.Node, in scope) {
	field := func(f *schema.Node) *node {
		required := f.Keyword == schema.Properties && slices.Contains(s.Required, f.Name)
		inner := in
		inner.open = false
		inner.metadata = in.metadata || f.Name == "metadata" && (s.Parent == nil || s.XEmbeddedResource)
		value := t.value(f, inner)
		nullIsRemoved := nullIsDefaulted(f.Props) || nullIsDropped(f.Props) && !required
		nullIsValid := f.Nullable && passesNull(f.Props)
		value.admitNull(in.discarded || nullIsRemoved || nullIsValid)
		return value
	}
	n.Properties = map[string]*node{}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		n.Properties[name] = field(property(s, name))
	}
	for _, name := range s.Required {
		if !in.discarded && s.Properties[name].Default == nil {
			n.require(name)
		}
	}
	switch more := s.AdditionalProperties; {
	case more == nil && !in.open, more != nil && !more.Allows && more.Schema == nil && !in.discarded:
		n.Others = &others{}
	case more != nil && more.Schema != nil:
		n.Others = &others{field(child(s, more.Schema, schema.AdditionalProperties, ""))}
	case more != nil && more.Allows && !in.metadata:
		// The values have no schema, so the server knows no field within them.
		closed := &others{}
		n.Others = &others{&node{Others: closed, Items: &node{Others: closed}}}
	}
}

func nullIsDropped(s *schema.Props) bool { return !s.Nullable && s.Default == nil }

func nullIsDefaulted(s *schema.Props) bool { return !s.Nullable && s.Default != nil }

// passesNull is the validator's verdict on a null that reaches it. It looks
// only at the type and the enum, and finds null in no enum.
func passesNull(s *schema.Props) bool {
	return len(s.Enum) == 0 && (s.Nullable || s.Type == "" && !s.XIntOrString)
}

// hover adds to the description what editors would not show otherwise.
func hover(s *schema.Props) string {
	parts := []string{strings.TrimSpace(s.Description)}
	if s.Format != "" {
		parts = append(parts, "Format: "+s.Format)
	}
	if s.Default != nil {
		parts = append(parts, "Default: "+jsonText(*s.Default))
	}
	for _, rule := range s.XValidations {
		text := "Rule: " + strings.TrimSpace(rule.Rule)
		if rule.Message != "" {
			text += " (" + rule.Message + ")"
		}
		parts = append(parts, text)
	}
	if len(s.XListMapKeys) > 0 {
		parts = append(parts, "Items must differ in: "+strings.Join(s.XListMapKeys, ", "))
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}
