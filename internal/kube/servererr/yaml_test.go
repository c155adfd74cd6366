package servererr

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	yaml2 "go.yaml.in/yaml/v2"
	yaml3 "go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"
)

func TestReadSyntaxOfYAML(t *testing.T) {
	aliases := "a0: &a0 [x]\n"
	for i := range 5 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for _, c := range []struct {
		text    string
		problem SyntaxProblem
		line    int
		anchor  string
	}{
		{"a: 1\nb: c: d\n", MisplacedColon, 2, ""},
		{"a: 1\nb\nc: 2\n", MissingColon, 2, ""},
		{"a:\n  b: 1\n c: 2\n", MissingKey, 3, ""},
		{"a:\n  - b\n  c: 2\n", MissingDash, 3, ""},
		{"a: 1\nb: ['c' 'd']\n", MissingComma, 2, ""},
		{"a: 1\nb: {c: 'd' 'e'}\n", MissingComma, 2, ""},
		{"a: 1\nb: ]\n", OtherSyntax, 2, ""},
		{"a: 1\nb: \"\\d\"\n", UnknownEscape, 2, ""},
		{"a: 1\nb: \"c", UnclosedQuote, 2, ""},
		{"a: 1\nb: @c\n", ReservedCharacter, 2, ""},
		{"a: 1\nb: *.c\n", MissingAnchorName, 2, ""},
		{"a: *no-where\n", UnknownAnchor, 1, "no-where"},
		{"a: {{ b }}\n", CollectionAsKey, 1, ""},
		{"a: \x01\n", ControlCharacter, 1, ""},
		{strings.Repeat("[", 10001), NestedTooDeep, 1, ""},
		{aliases, TooManyAliases, 1, ""},
		// The parser quotes the user's text in these two.
		{"a: !!int exceeded max depth of 1\n", OtherSyntax, 1, ""},
		{"a: {{ document contains excessive aliasing }}\n", CollectionAsKey, 1, ""},
	} {
		err := yaml2.Unmarshal([]byte(c.text), new(any))
		if err == nil {
			t.Fatalf("%.40q parses", c.text)
		}
		if got := ReadSyntax(err); got.Problem != c.problem || got.Line != c.line || got.Anchor != c.anchor {
			t.Errorf("%.40q: got %+v from %q", c.text, got, err)
		}
	}
}

func TestReadSyntaxOfJSON(t *testing.T) {
	for text, want := range map[string]SyntaxProblem{strings.Repeat("[", 10001): NestedTooDeep, "[1 2]": OtherSyntax} {
		_, strictErr := kjson.UnmarshalStrict([]byte(text), new(any))
		for _, err := range []error{json.Unmarshal([]byte(text), new(any)), strictErr} {
			if got := ReadSyntax(err); got.Problem != want {
				t.Errorf("%.10q: got %+v", text, got)
			}
		}
	}
}

func TestSettingsFaults(t *testing.T) {
	type settings struct{ Paths []string }
	for text, want := range map[string][]string{
		"path: a\npaths: b\n": {"line 1: field path is not known", "line 2: cannot unmarshal !!str `b` into a list"},
		"paths: a\nb: c: d\n": {"line 2: mapping values are not allowed in this context"},
	} {
		decoder := yaml3.NewDecoder(strings.NewReader(text))
		decoder.KnownFields(true)
		if got := SettingsFaults(decoder.Decode(new(settings))); !slices.Equal(got, want) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}
