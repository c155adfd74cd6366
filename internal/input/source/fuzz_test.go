package source

import (
	"bufio"
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/internal/diag"
)

func addSeeds(f *testing.F) {
	for _, text := range largeLists {
		f.Add(text)
	}
	for _, line := range trickyLines {
		f.Add(line)
		f.Add(typeMeta + line + "\n---\n" + typeMeta)
	}
}

// FuzzSplit holds each chunk to the place that it claims, which fix relies on.
func FuzzSplit(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, limit := range []int{0, smallLimit, 6 * smallLimit} {
			file := Bytes("test", []byte(text))
			file.limit = limit
			whole, err := file.ReadWhole()
			if err != nil {
				t.Skip()
			}
			all, end := append(bytes.Clone(whole.Text), '\n'), 0
			for chunk, err := range file.Chunks() {
				if err != nil {
					t.Fatal(err)
				}
				if chunk.Offset < end || !bytes.HasPrefix(all[chunk.Offset:], chunk.Text) {
					t.Fatalf("%q is not at offset %d", chunk.Text, chunk.Offset)
				}
				if line, column := advance(1, 1, all[:chunk.Offset]); line != chunk.Line || column != chunk.Column {
					t.Fatalf("%q is at %d:%d, not %d:%d", chunk.Text, line, column, chunk.Line, chunk.Column)
				}
				end = chunk.Offset + len(chunk.Text)
			}
		}
	})
}

// FuzzPositions wants every finding and top-level key to lie in the file.
func FuzzPositions(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		lines := 2 + strings.Count(text, "\n") + strings.Count(text, "\r")
		inFile := func(p diag.Position) {
			if p.Line < 1 || p.Line > lines || p.Column < 1 {
				t.Fatalf("%d:%d is outside the file", p.Line, p.Column)
			}
		}
		for _, limit := range []int{0, smallLimit, 6 * smallLimit} {
			for _, doc := range readWithin(t, limit, text) {
				inFile(diag.Position{Line: doc.Line(), Column: 1})
				for _, finding := range doc.Findings {
					inFile(finding.Position)
				}
				for key := range doc.Object {
					inFile(doc.Locate(diag.Keys(key), diag.AtKey))
					inFile(doc.Locate(diag.Keys(key).Index(0), diag.AtValue))
				}
			}
		}
	})
}

// FuzzNesting holds nesting to the parser, through the cuts that it allows: a
// List that parses whole must be split, and give the same items.
func FuzzNesting(f *testing.F) {
	for _, value := range awkwardValues {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		text := []byte("items:\n- a: " + value + "\n- z: 1\n")
		whole, err := decodeYAML(text)
		object, _ := whole.value.(map[string]any)
		staysInItems := err == nil && !whole.trailing && len(object) == 1 && !strings.Contains(value, "\n---")
		mayReferToOtherItem := strings.Contains(value, "&") && strings.Contains(value, "*")
		// Lines are split at line feeds only, while the parser knows more line breaks.
		hasOtherBreak := strings.ContainsAny(strings.ReplaceAll(value, "\r\n", ""), "\r\u0085\u2028\u2029")
		if !staysInItems || mayReferToOtherItem || hasOtherBreak || strings.Contains(value, "items") {
			t.Skip()
		}
		var items []any
		s := splitter{file: Bytes("test", text), reader: bufio.NewReader(bytes.NewReader(text))}
		_, err = s.scanYAMLItems(func(item *Chunk) bool {
			d, err := decodeYAML(item.Text)
			if err != nil {
				t.Fatalf("%q was cut out of %q: %v", item.Text, text, err)
			}
			listOfOne, _ := d.value.([]any)
			items = append(items, listOfOne...)
			return true
		})
		if err != nil || !reflect.DeepEqual(any(items), object["items"]) {
			t.Fatalf("%q: got %v (%v), want %v", text, items, err, object["items"])
		}
	})
}

// FuzzExtent replaces the text that a scalar's position spans, as an edit
// does, and wants that scalar to change and nothing else.
func FuzzExtent(f *testing.F) {
	for _, value := range slices.Concat(awkwardValues, spannedValues) {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		text := typeMeta + "a:\n- " + value + "\nz: 1\n"
		if !utf8.ValidString(text) || strings.Contains(value, "\n---") {
			t.Skip()
		}
		doc := lastDocument(t, text)
		items, _ := doc.Object["a"].([]any)
		if len(items) == 0 || len(doc.Findings) > 0 {
			t.Skip()
		}
		path := diag.Keys("a").Index(0)
		findings := []diag.Finding{{Path: path, Anchor: diag.AtValue, Replacement: "new"}}
		doc.Place(findings)
		at := findings[0].Position
		if at.EndLine < at.Line || at.EndLine == at.Line && at.EndColumn < at.Column {
			t.Fatalf("%q ends before it starts: %+v", text, at)
		}
		for _, edit := range findings[0].Edits {
			edited := text[:offsetOf(text, edit.Line, edit.Column)] + edit.Text + text[offsetOf(text, edit.EndLine, edit.EndColumn):]
			items[0] = "new"
			if got := lastDocument(t, edited).Object; !reflect.DeepEqual(got, doc.Object) {
				t.Fatalf("%q became %q: got %v, want %v", text, edited, got, doc.Object)
			}
		}
	})
}
