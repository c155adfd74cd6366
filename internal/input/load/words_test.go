package load

import (
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

func TestMayContainSeesThroughEncodings(t *testing.T) {
	for _, text := range []string{`a: Widget`, `a: "Wid\x67et"`, `{"a": "Wid\u0067et"}`, "a: \"Wid\\\n  get\"", `a: !!binary V2lkZ2V0`} {
		chunk := &source.Chunk{Text: []byte(text)}
		value, err := source.DecodeValue(chunk.Text, chunk.Format())
		if err != nil || diag.Keys("a").Text(value) != "Widget" || !MayContain(chunk, "Widget") {
			t.Errorf("%q holds %v (%v), and MayContain must say so", text, value, err)
		}
	}
	if MayContain(&source.Chunk{Text: []byte(`a: "^\d+!$"`)}, "Widget") {
		t.Error("an ordinary pattern counts as an encoded word")
	}
}

// FuzzWords holds the index of unparsed CRDs to what parsing finds.
func FuzzWords(f *testing.F) {
	for _, value := range []string{
		"a.b", "'a.b'", "\n  a.b # c", "&x a.b", "!!str a.b", "!x a.b", "[a.b, c d, e]", "{x: a.b }", "|-\n  a.b", "\n- a.b\n-\tc", "a.b\u2028",
		`"a\x2eb"`, "\"a.\\\n  b\"", "!!binary YS5i", "[{&x a.b: c}, *x]", "!!%62inary YS5i", "!<tag:yaml.org,2002:binary> YS5i",
	} {
		f.Add("group: " + value)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for chunk, err := range source.Bytes("test", []byte(text)).Chunks() {
			if err != nil {
				t.Skip()
			}
			var visit func(value any)
			visit = func(value any) {
				switch value := value.(type) {
				case string:
					if !wordsOfChunk(chunk).mayHold(value) || strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == "" && isWord(value) && !MayContain(chunk, value) {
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
			if docs := chunk.Decode(); len(docs) > 0 && docs[0].EndsFile {
				continue
			}
			if value, err := source.DecodeValue(chunk.Text, chunk.Format()); err == nil {
				visit(value)
			}
		}
	})
}
