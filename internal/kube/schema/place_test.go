package schema

import (
	"slices"
	"testing"

	"github.com/crdsmith/crdsmith/internal/diag"
)

func TestSplit(t *testing.T) {
	spec := diag.Keys(Properties, "spec")
	for _, c := range []struct {
		path                      diag.Path
		subject, junctor, keyword string
	}{
		{nil, "the root", "", ""},
		{spec.Key("type"), "spec", "", "type"},
		{spec.Key(Properties), "spec", "", Properties},
		{spec.Key(Properties, "items", Items, "enum").Index(1), "spec.items[*]", "", "enum"},
		{spec.Key(AdditionalProperties), "spec.*", "", ""},
		{spec.Key(OneOf).Index(0).Key(Not, Properties, "a", "type"), "spec", OneOf, "type"},
	} {
		got := Split(c.path)
		if got.Subject != c.subject || got.Junctor != c.junctor || got.Keyword() != c.keyword {
			t.Errorf("%s: got %+v", c.path, got)
		}
	}
}

func TestEditedNodesAreFoundAtTheirPaths(t *testing.T) {
	root := &Props{Properties: map[string]Props{"a": {AnyOf: []Props{{}, {Not: &Props{}}}}}}
	Edit(root, func(n *Node) { n.Title = n.Path().String() })
	var titles []string
	Walk(root, func(n *Node) { titles = append(titles, At(root, n.Path()).Title) })
	want := []string{"properties.a", "properties.a.anyOf[0]", "properties.a.anyOf[1]", "properties.a.anyOf[1].not"}
	if !slices.Equal(titles[1:], want) {
		t.Errorf("got %q, want %q", titles, want)
	}
}
