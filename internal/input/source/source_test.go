package source

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// likeKubectl reads a stream with kubectl's own decoder, and takes each value
// through the request to the server.
func likeKubectl(text []byte) (values []any, failed bool) {
	decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), sniffSize)
	for {
		var raw runtime.RawExtension
		if err := decoder.Decode(&raw); err != nil {
			return values, !errors.Is(err, io.EOF)
		}
		if len(raw.Raw) == 0 {
			continue
		}
		var sent, received any
		if utiljson.Unmarshal(raw.Raw, &sent) != nil {
			return values, true
		}
		body, _ := utiljson.Marshal(sent)
		_ = utiljson.Unmarshal(body, &received)
		values = append(values, received)
	}
}

func likeCrdsmith(t testing.TB, text []byte) (values []any, failed bool) {
	for chunk, err := range Bytes("test", text).Chunks() {
		if err != nil {
			t.Fatal(err)
		}
		for _, doc := range chunk.Decode() {
			doc.Place(doc.Findings)
			for _, f := range doc.Findings {
				if f.Line < 1 || f.Column < 1 {
					t.Errorf("%q: a finding has no position: %+v", text, f)
				}
			}
		}
		d, err := decodeText(chunk.Text, chunk.IsJSON)
		if chunk.fault != nil || err != nil {
			return values, true
		}
		if d.value != nil {
			values = append(values, d.value)
		}
	}
	return values, false
}

var trickyLines = []string{
	"---", "--- # comment", "--- a: 1", "---x", "...", "", "# comment", "a: 1", "a: no", "b: 0644", "c: 1.0", "d: 1e3", "e: 1e30",
	"y: 2", "7: x", "1.5: x", "f: 2001-01-01", "g: !!timestamp 2001-01-01", "h: !!binary /w==", "i: 18446744073709551615", "j: .inf",
	"k: |", "  text", "  ---", "l: &x {m: 1}", "<<: *x", "n: *x", "~: 1", "o: -0.0", "p: [1, {q: 2}]", "\tr: 1", "- item", "scalar",
	`{"a": 1.0}`, `{"a": 1, "a": 2} {"b": 9007199254740993}`, `{"a":`, `{a: 1}`, `[1]`, `null`, "s: 9007199254740993.0",
}

func TestReadsWhatKubectlReads(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		lines := make([]string, 1+random.IntN(6))
		for i := range lines {
			lines[i] = trickyLines[random.IntN(len(trickyLines))]
		}
		lineEnd := []string{"\n", "\r\n"}[random.IntN(2)]
		text := []byte(strings.Join(lines, lineEnd) + strings.Repeat(lineEnd, random.IntN(2)))
		want, wantFailed := likeKubectl(text)
		got, failed := likeCrdsmith(t, text)
		if failed != wantFailed || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q:\n got %v, failed %v\nwant %v, failed %v", text, got, failed, want, wantFailed)
		}
	}
}

func TestEncodedYAMLReadsBackTheSame(t *testing.T) {
	words := []string{"", "no", "y", "On", "~", "null", "0644", "0o17", "1_000", "1e3", "1:30", "2001-01-01", "<<", "=", "---", "...", " a", "a ",
		"a: b", "#", "\n", "\ta\n", "a\n---\nb\n", "a\r\nb", "\u2028", "\u0085", "\x00", "é", "'", `"`, "- a", ".inf", "!!str", "+1", "\ufeff"}
	random := rand.New(rand.NewPCG(2, 2))
	word := func() string { return words[random.IntN(len(words))] }
	for range 5000 {
		value := map[string]any{word(): word() + word(), word(): []any{word(), nil, int64(1) << 62, 1.5, 1e30, true, map[string]any{}, []any{}}}
		text, err := EncodeYAML(value)
		if got, failed := likeKubectl(text); err != nil || failed || !reflect.DeepEqual(got, []any{value}) {
			t.Fatalf("%#v became\n%s\nwhich reads as %#v (%v)", value, text, got, err)
		}
	}
}

func lastDocument(t *testing.T, text string) (last *Document) {
	t.Helper()
	for chunk := range Bytes("test", []byte(text)).Chunks() {
		for _, doc := range chunk.Decode() {
			last = doc
		}
	}
	return last
}

func TestLocate(t *testing.T) {
	const head = "apiVersion: v1\nkind: A\n"
	for _, c := range []struct {
		name, text   string
		path         diag.Path
		anchor       diag.Anchor
		line, column int
	}{
		{"value", head + "a:  b\n", diag.Keys("a"), diag.AtValue, 3, 5},
		{"later document", "x: 1\n---\n\n" + head + "a: b\n", diag.Keys("a"), diag.AtKey, 6, 1},
		{"key with dots", head + "a: {b: 1}\na.b: 2\n", diag.Keys("a.b"), diag.AtValue, 4, 6},
		{"missing child", head + "a:\n  b: 1\n", diag.Keys("a", "c"), diag.AtValue, 3, 1},
		{"code points", head + "a: {é😀: 1, b: 2}\n", diag.Keys("a", "b"), diag.AtKey, 3, 12},
		{"line separator", head + "a: \"x\u2028y\"\nb: 1\n", diag.Keys("b"), diag.AtKey, 4, 1},
		{"boolean key", head + "a:\n  on: 1\n", diag.Keys("a", "true"), diag.AtKey, 4, 3},
		{"merged key", head + "a: &x {b: 1}\nc: {<<: *x}\n", diag.Keys("c", "b"), diag.AtValue, 3, 11},
		{"last duplicate", head + "a: 1\na: 2\n", diag.Keys("a"), diag.AtValue, 4, 4},
		{"list item", "apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: A\n  a: [1, 2]\n", diag.Keys("a").Index(1), diag.AtValue, 6, 10},
		{"JSON on one line", `{} {"apiVersion":"v1","kind":"A","e":"\ud83d\ude00\/","a":1}`, diag.Keys("a"), diag.AtValue, 1, 59},
		{"JSON with tabs", "{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"A\",\n\t\"a\": 1\n}", diag.Keys("a"), diag.AtValue, 4, 7},
		{"byte order mark", "\ufeff" + head, diag.Keys("apiVersion"), diag.AtValue, 1, 13},
	} {
		if got := lastDocument(t, c.text).Locate(c.path, c.anchor); got.Line != c.line || got.Column != c.column {
			t.Errorf("%s: got %d:%d, want %d:%d", c.name, got.Line, got.Column, c.line, c.column)
		}
	}
}

func TestSyntaxErrorsNameTheirLine(t *testing.T) {
	for _, c := range []struct {
		text, says string
		line       int
	}{
		{"a: 1\nb: c: d\n", "quote a value", 2},
		{"a: 1\n---\na:\n\tb: 1\n", "tab", 4},
		{"a:\n  b: 1\n c: 2\n", "indented like", 3},
		{"a: 1\nb\nc: 2\n", "key: value", 2},
		{"a: 1\nb: *nowhere\n", "anchor", 2},
		{"a: 1\nb: {{ .Values.b }}\n", "template", 2},
		{"a: 1\nb:\n  c: .nan\n", "not-a-number", 3},
		{"{\n \"a\": 1\n \"b\": 2\n}\n", "invalid JSON", 3},
		{"{}\n{}\n\n{\"a\": }\n", "invalid JSON", 4},
		{"a\x00:\x00 \x001\x00\n\x00", "UTF-16", 1},
		{"a: 1\rb: c: d\re: 1\r", "quote a value", 2},
		{"a: 1\rb:\r\tc: 1\r", "tab", 3},
		{"a: \"x\ry\"\nb: c: d\ne: 1\n", "quote a value", 3},
		{"a: \"x\u2028y\"\nb: c: d\ne: 1\n", "quote a value", 2},
		{"a: 1\rb:\u00a02\rc: 3\r", "non-breaking space", 2},
		{"a: 1\r```\r", "Markdown", 2},
	} {
		f := lastDocument(t, c.text).Findings[0]
		if f.Rule != diag.Syntax || f.Line != c.line || !strings.Contains(f.Sentence(), c.says) {
			t.Errorf("%q: got line %d: %s; want line %d: %s", c.text, f.Line, f.Sentence(), c.line, c.says)
		}
	}
}
