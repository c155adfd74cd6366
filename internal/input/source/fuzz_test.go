package source

import (
	"bytes"
	"strings"
	"testing"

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

// FuzzWords holds the index of unparsed CRDs to what parsing finds.
func FuzzWords(f *testing.F) {
	addSeeds(f)
	for _, value := range []string{
		"a.b", "'a.b'", "\n  a.b # c", "&x a.b", "!!str a.b", "!x a.b", "[a.b, c d, e]", "{x: a.b }", "|-\n  a.b", "\n- a.b\n-\tc", "a.b\u2028",
		`"a\x2eb"`, "\"a.\\\n  b\"", "!!binary YS5i", "[{&x a.b: c}, *x]", "!!%62inary YS5i", "!<tag:yaml.org,2002:binary> YS5i",
	} {
		f.Add("group: " + value)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for chunk, err := range Bytes("test", []byte(text)).Chunks() {
			if err != nil {
				t.Skip()
			}
			var visit func(value any)
			visit = func(value any) {
				switch value := value.(type) {
				case string:
					if !chunk.Words().MayHold(value) || strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == "" && IsWord(value) && !chunk.MayContain(value) {
						t.Fatalf("%q is hidden in %q", value, chunk.Text)
					}
				case []any:
					for _, item := range value {
						visit(item)
					}
				case map[string]any:
					for _, child := range value {
						visit(child)
					}
				}
			}
			if value, err := DecodeValue(chunk.Text, chunk.IsJSON); err == nil && !chunk.expandsTooFar() {
				visit(value)
			}
		}
	})
}
