package celrules

import (
	"maps"
	"slices"
	"testing"

	"github.com/crdsmith/crdsmith/internal/kube/release"
)

func TestLateSyntax(t *testing.T) {
	for text, want := range map[string][]release.Feature{
		"self.`a-b` == 1":                  {release.CELEscapedNames},
		"self.a == '`' // self.first()":    nil,
		"self.existsOne(x, x > 0)":         {release.CELExistsOne},
		"self.existsOne(i, x, x > i)":      nil,
		"self.first().hasValue()":          {release.CELOptionalLists},
		"optional.unwrap([self.?a]) == []": {release.CELOptionalLists},
		"self.first == self.last":          nil,
	} {
		var got []release.Feature
		for _, late := range LateSyntaxIn(text) {
			got = append(got, late.Feature)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s needs %v, want %v", text, got, want)
		}
	}
}

func TestFieldsRead(t *testing.T) {
	got := slices.Sorted(maps.Keys(FieldsRead("has(self.a.b) && self.?c == self.l.map(x, x.d)")))
	if want := []string{"a", "c", "d", "l"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWithFormat(t *testing.T) {
	for text, want := range map[string]string{
		"'is ' + string(self.a) + '%, not ' + self.b": `"is %s%%, not %s".format([self.a, self.b])`,
		"self.ok ? 'a' : 'b ' + string(self.a + 1)":   `"b %s".format([self.a + 1])`,
		"'is ' + self.b": "",
		"string(self.a)": "",
	} {
		if got, found := WithFormat(text); found != (want != "") || found && got != want {
			t.Errorf("%s becomes %s, %v, want %s", text, got, found, want)
		}
	}
}
