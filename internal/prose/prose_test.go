package prose

import (
	"slices"
	"strings"
	"testing"
)

func TestSpelling(t *testing.T) {
	const none = ""
	for _, c := range []struct {
		word, candidates string
		closest, only    string
	}{
		{"replica", "replicas name", "replicas", "replicas"},
		{"szie", "size", "size", "size"},
		{"max_size", "maxSize maxSizes", "maxSize", "maxSize"},
		{"por", "port port", "port", "port"},
		{"pors", "ports port", "port", none},
		{"eplicas", "replicas", "replicas", "replicas"},
		{"repplicaz", "replicas", "replicas", "replicas"},
		{"maxReplicas", "minReplicas", "minReplicas", none},
		{"ingress", "egress", "egress", none},
		{"Insecure", "Secure Off", "Secure", none},
		{"ip", "id", none, none},
		{"colour", "size", none, none},
		{"name", "", none, none},
	} {
		candidates := strings.Fields(c.candidates)
		got, found := Closest(c.word, candidates)
		if found != (c.closest != none) || found && got != c.closest {
			t.Errorf("Closest(%q) = %q, %v, want %q", c.word, got, found, c.closest)
		}
		got, found = OnlyClosest(c.word, candidates)
		if found != (c.only != none) || got != c.only {
			t.Errorf("OnlyClosest(%q) = %q, %v, want %q", c.word, got, found, c.only)
		}
	}
}

func TestWords(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Value("<a>"), `"<a>"`},
		{Shorten("ééé", 3), "ééé"},
		{Shorten("éééé", 3), "éé…"},
		{Describe(int64(3)), "the number 3"},
		{Describe("3"), `the string "3"`},
		{List([]string{"a"}, "or"), "a"},
		{List([]string{"a", "b", "c"}, "or"), "a, b or c"},
		{List(slices.Repeat([]string{"a"}, longestList+2), "and"), strings.Repeat("a, ", longestList-1) + "a and 2 more"},
		{Count(1, "item"), "1 item"},
		{Count(0, "item"), "0 items"},
		{Printable("é\x1b[0m\n\u202e"), `é\x1b[0m\n\u202e`},
		{Wrap("a b  c toolong", 3), "a b\nc\ntoolong"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
