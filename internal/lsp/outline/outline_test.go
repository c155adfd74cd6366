package outline

import (
	"fmt"
	"strings"
	"testing"
)

// Each text has its cursor at ^.
var cursors = map[string]string{
	"^":                                         "below  ",
	"ki^":                                       "below  ki",
	"kind: ^":                                   "value kind ",
	"kind: Po^d # x":                            "value kind Pod",
	"kind: Pod # ^x":                            "nowhere",
	"spec:\n  ^\nstatus: {}":                    "below spec ",
	"spec:\r\n  a: 1\r\n  re^\r\n  b: 2":        "below spec re",
	"spec:\n  a:\n    b: 1\n  ^":                "below spec ",
	"spec:\n  'a^.b': 1":                        `key spec["a.b"] 'a.b'`,
	"l:\n- a: 1\n- ^":                           "below l[1] ",
	"l:\n  - a: 1\n    b^":                      "below l[0] b",
	"l:\n- a: 1\n  m:\n  - x\n  - y^\nn: 1":     "below l[0].m[1] y",
	"a: 1\n---\nb:\n  c: ^\n---\nd: 1":          "value b.c ",
	"a: |\n  x: 1\n  y^\nb: 1":                  "text a   x: 1\n  y",
	"a: |\n  x: 1\n^":                           "below  ",
	"a: some\n  more^":                          "text a more",
	"a:\n  {{- if .x }}\n  b: {{ .y }}\n  c^":   "below a c",
	"a: &x\n  b^":                               "below a b",
	"a: {b: 1, ^":                               "below a ",
	"a: {b: [x, y^], c: 1}":                     "value a.b[1] y",
	"a: [^]":                                    "value a[0] ",
	"a: {b: 1\nc:\n  d^":                        "below c d",
	"{\n \"a\": [{\"b\": \"x^\"}]\n}":           `value a[0].b "x"`,
	"{\n \"a\": {\n  \"b\": 1,\n  \"^\"\n }\n}": `below a ""`,
}

func TestCursors(t *testing.T) {
	names := map[Place]string{OnKey: "key", OnValue: "value", Below: "below", InText: "text"}
	for marked, want := range cursors {
		text := strings.Replace(marked, "^", "", 1)
		c, got := At([]byte(text), strings.Index(marked, "^")), "nowhere"
		if c.Place != Nowhere {
			got = fmt.Sprintf("%s %s %s", names[c.Place], c.Node.Path(), text[c.Start:c.End])
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", marked, got, want)
		}
	}
}

func FuzzAt(f *testing.F) {
	for text := range cursors {
		f.Add(text, uint(strings.Index(text, "^")))
	}
	f.Fuzz(func(t *testing.T, text string, at uint) {
		offset := int(at % uint(len(text)+1))
		if c := At([]byte(text), offset); c.Place != Nowhere && (c.Start > c.End || c.End < offset || c.End > len(text)) {
			t.Errorf("the token at %d is from %d to %d", offset, c.Start, c.End)
		}
	})
}
