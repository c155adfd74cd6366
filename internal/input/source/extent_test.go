package source

import (
	"regexp"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/diag"
)

var lineWithEnd = regexp.MustCompile(`[^\r\n]*(?:\r\n|\r|\n|$)`)

func offsetOf(text string, line, column int) int {
	lines := append(lineWithEnd.FindAllString(text, -1), "")
	return len(strings.Join(lines[:line-1], "")) + len(string([]rune(lines[line-1])[:column-1]))
}

// between returns the text that a position spans.
func between(text string, p diag.Position) string {
	return text[offsetOf(text, p.Line, p.Column):offsetOf(text, p.EndLine, p.EndColumn)]
}

var spannedValues = []string{
	"b", "b  c", "b\n    c\n\n    d", "é😀", "b#c", `"b\"\x41\\"`, "\"b\\\n  c\"", "'it''s'", "''", `""`, "\"b\u2028c\"",
	"|\n    b\n    # c", ">+2 # c\n     b\n\n    c", "|-", "&y b", "!!str 1", "&y !!str\n    'b'", "!!str", "*x",
	"[]", "{ }", "[b, [c], ]", "[b # ]\n    ]", "{b: }", "{b}", "[b: c]", "[{b: c}]", "&y {b: \"}\"}", "[*x]",
	"b: c\n  d:\n  - e", "b:", "- b\n  - [c]",
}

func TestAPositionSpansItsValue(t *testing.T) {
	for _, value := range spannedValues {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			text := strings.ReplaceAll("x: &x 1\n"+typeMeta+"a:\n- "+value+"\n# comment\n\n- z\n", "\n", lineEnd)
			at := lastDocument(t, text).Locate(diag.Keys("a").Index(0), diag.AtValue)
			if got := between(text, at); got != strings.ReplaceAll(value, "\n", lineEnd) {
				t.Errorf("%q: got %q", value, got)
			}
		}
	}
	for _, value := range []string{`"\ud83d\ude00\/😀"`, "1.50", "{\n\t\"b\": [null]\n}"} {
		text := `{} {"apiVersion":"v1","kind":"A","a":` + value + `}`
		if got := between(text, lastDocument(t, text).Locate(diag.Keys("a"), diag.AtValue)); got != value {
			t.Errorf("%q: got %q", value, got)
		}
	}
}

// A file whose line ends were converted twice has \r\r\n.
func TestLinesAreCountedAlikeInAndBetweenDocuments(t *testing.T) {
	for _, lineEnd := range []string{"\n", "\r\n", "\r\r\n"} {
		text := strings.ReplaceAll(typeMeta+"---\n# comment\n"+typeMeta+"a: value\n", "\n", lineEnd)
		doc := lastDocument(t, text)
		if got := between(text, doc.Locate(diag.Keys("a"), diag.AtValue)); got != "value" {
			t.Errorf("%q: got %q", lineEnd, got)
		}
		if want := doc.Locate(diag.Keys("apiVersion"), diag.AtKey).Line; doc.Line() != want {
			t.Errorf("%q: the document starts in line %d, want %d", lineEnd, doc.Line(), want)
		}
	}
}

func TestEdits(t *testing.T) {
	const none = ""
	for _, c := range []struct {
		text              string
		anchor            diag.Anchor
		replacement, want string
	}{
		{"a: {b: x}", diag.AtValue, "new", "new"},
		{"a: {b: 'x'}", diag.AtValue, "it's", "'it''s'"},
		{`a: {b: "x"}`, diag.AtValue, "new", `"new"`},
		{"a: {b: x}", diag.AtValue, "On", `"On"`},
		{"a: {b: x}", diag.AtValue, "c,d", `"c,d"`},
		{"a: {b: 1.10}", diag.AtValue, "1.10", `"1.10"`},
		{"a: {b: x}", diag.AtKey, "c", "c"},
		{"a: {b: x, c: y}", diag.AtKey, "c", none},
		{"a: {b: x, b: y}", diag.AtKey, "c", none},
		{"a: {<<: {b: x}, b: y}", diag.AtKey, "c", none},
		{"a: {<<: {b: x}}", diag.AtValue, "c", none},
		{"x: &x {b: x}\na: *x", diag.AtValue, "c", none},
		{"x: &x x\na: {b: *x}", diag.AtValue, "c", none},
		{"a: &x {b: x}\nx: *x", diag.AtValue, "c", none},
		{"a: {b: !!int 1}", diag.AtValue, "1", none},
		{"a: {c: x}", diag.AtValue, "c", none},
	} {
		findings := []diag.Finding{{Path: diag.Keys("a", "b"), Anchor: c.anchor, Replacement: c.replacement}}
		lastDocument(t, typeMeta+c.text).Place(findings)
		got := none
		for _, edit := range findings[0].Edits {
			got += edit.Text
		}
		if got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}
