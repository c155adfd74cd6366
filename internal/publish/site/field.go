package site

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/publish/facts"
)

// A field is a row of the tree. Lists and maps get no rows for their items and
// values: those checks and fields appear in the row of the list or map.
type field struct {
	Name, Anchor, Type string
	Required, Open     bool
	about
	facts.Checks
	Fields []field
}

// about is the prose of a schema.
type about struct {
	Descriptions []string
	Links        []link
}

// A link has no URL unless that is one of the web.
type link struct{ URL, Text string }

func (a *about) note(s *schema.Props) {
	for _, text := range []string{s.Title, s.Description} {
		if text = strings.TrimSpace(text); text != "" && !slices.Contains(a.Descriptions, text) {
			a.Descriptions = append(a.Descriptions, text)
		}
	}
	switch docs := s.ExternalDocs; {
	case docs == nil:
	case strings.HasPrefix(docs.URL, "https://") || strings.HasPrefix(docs.URL, "http://"):
		a.Links = append(a.Links, link{docs.URL, cmp.Or(docs.Description, docs.URL)})
	default:
		a.Links = append(a.Links, link{Text: strings.TrimSpace(docs.Description + " " + docs.URL)})
	}
}

// below returns a part of a schema as its file has it.
func below(written any, keys ...string) any {
	part, _ := diag.Keys(keys...).In(written)
	return part
}

func fieldsOf(s *schema.Props, written any, parentAnchor string) (fields []field) {
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		property := s.Properties[name]
		f := field{
			Name: name, Anchor: parentAnchor + anchor(name), Type: facts.TypeName(&property),
			Required: slices.Contains(s.Required, name), Open: parentAnchor == "" && name == "spec",
		}
		f.describe(&property, below(written, schema.Properties, name), "")
		fields = append(fields, f)
	}
	return fields
}

func (f *field) describe(s *schema.Props, written any, scope string) {
	f.note(s)
	f.Add(facts.Of(s, written, scope))
	switch {
	case s.Type == "array" && schema.ItemsOf(s) != nil:
		f.describe(schema.ItemsOf(s), below(written, schema.Items), scope+"each item: ")
	case len(s.Properties) == 0 && schema.ValuesOf(s) != nil:
		f.describe(schema.ValuesOf(s), below(written, schema.AdditionalProperties), scope+"each value: ")
	default:
		f.Fields = fieldsOf(s, written, f.Anchor+".")
	}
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
