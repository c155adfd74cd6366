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
