package site

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// A field is a row of the tree. Lists and maps get no rows for their items and
// values: those checks and fields appear in the row of the list or map.
type field struct {
	Name, Anchor, Type string
	Required, Open     bool
	Descriptions       []string
	checks
	Fields []field
}

func fieldsOf(s *schema.Props, parentAnchor string) (fields []field) {
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		property := s.Properties[name]
		f := field{
			Name: name, Anchor: parentAnchor + anchor(name), Type: typeName(&property),
			Required: slices.Contains(s.Required, name), Open: parentAnchor == "" && name == "spec",
		}
		f.describe(&property, "")
		fields = append(fields, f)
	}
	return fields
}

func (f *field) describe(s *schema.Props, scope string) {
	if text := strings.TrimSpace(s.Description); text != "" && !slices.Contains(f.Descriptions, text) {
		f.Descriptions = append(f.Descriptions, text)
	}
	own := checksOf(s, scope)
	f.Facts = append(f.Facts, own.Facts...)
	f.Rules = append(f.Rules, own.Rules...)
	switch {
	case s.Type == "array" && schema.ItemsOf(s) != nil:
		f.describe(schema.ItemsOf(s), scope+"each item: ")
	case len(s.Properties) == 0 && schema.ValuesOf(s) != nil:
		f.describe(schema.ValuesOf(s), scope+"each value: ")
	default:
		f.Fields = fieldsOf(s, f.Anchor+".")
	}
}

func typeName(s *schema.Props) string {
	switch {
	case s == nil:
		return "any"
	case s.XIntOrString:
		return "int-or-string"
	case s.Type == "array":
		return "[]" + typeName(schema.ItemsOf(s))
	case len(s.Properties) == 0 && schema.ValuesOf(s) != nil:
		return "map[string]" + typeName(schema.ValuesOf(s))
	}
	return cmp.Or(s.Type, "any")
}

// anchor spells a name with characters that need no escape in a URL. Different
// names stay different, and none gets the dot that joins them or the colon that
// the page's own ids have.
func anchor(name string) string {
	var text strings.Builder
	for _, c := range []byte(name) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_' {
			text.WriteByte(c)
		} else {
			fmt.Fprintf(&text, "~%02X", c)
		}
	}
	return cmp.Or(text.String(), "~")
}
