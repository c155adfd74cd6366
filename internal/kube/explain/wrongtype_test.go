package explain

import "testing"

func TestTypeRepair(t *testing.T) {
	for _, c := range []struct {
		value        any
		wanted, want string
	}{
		{nil, "string", "give it a value, or remove it"},
		{"3", "integer", "remove the quotes"},
		{"3.5", "integer", ""},
		{"yes", "boolean", "write true or false"},
		{"a:b", "object", "to make it a key and a value, put a space after the colon"},
		{1e30, "integer", "an integer must fit in 64 bits"},
		{[]any{"a"}, "object", `remove the "- " before its fields`},
		{"a", "array", `start each item with "- ", or put it in [brackets]`},
		{true, "string", "quote it"},
		{map[string]any{}, "string", ""},
	} {
		if got := typeRepair(c.value, []string{c.wanted}); got != c.want {
			t.Errorf("%v as %s: got %q, want %q", c.value, c.wanted, got, c.want)
		}
	}
}
