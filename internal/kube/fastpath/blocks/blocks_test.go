package blocks_test

import (
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/blocks"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

// isRead fails the test if the reader gives anything but the answer of kubectl's parser, or nil.
func isRead(t *testing.T, reader *blocks.Reader, text string) bool {
	t.Helper()
	if (&source.Chunk{Text: []byte(text)}).MayExpand() {
		return false
	}
	got := reader.Read([]byte(text), source.DecodeObject)
	if want := source.DecodeObject([]byte(text)); got != nil && !reflect.DeepEqual(got, want) {
		t.Fatalf("%q is read as %#v, want %#v", text, got, want)
	}
	return got != nil
}

func needStandIn(t *testing.T) {
	if !fastpath.Blocks.IsOn() {
		t.Skip("the stand-in is turned off")
	}
}

func indented(text string, by int) string {
	return strings.TrimRight(strings.Repeat(" ", by)+strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", by)), " ")
}

// oddText has the key in any place: in a string, in flow style, or above a block that ends oddly.
func oddText(r random.Rand) string {
	piece := func() string { return random.Pick(r, "b: 1\n", "c:\n- d\n", r.YAML()) }
	block := "properties:\n" + indented(piece(), 1+r.IntN(3))
	if r.OneIn(3) {
		block = "properties:\n" + indented("e:\n"+indented(block, 2)+piece(), 2)
	}
	before := random.Pick(r, "f:\n", "f:\n", "f:\n", "f:\n- g: 1\n", "f: |\n", "f: \"\n", "f: {\n", "f: x\n", r.YAML())
	return before + indented(block, r.IntN(4)) + random.Pick(r, "", "", "\n", "# h\n", "  }\n", "  \"\n", "  i: 1\n", " \t\n", r.YAML())
}

func TestAgreesWithKubectlOnOddTexts(t *testing.T) {
	needStandIn(t)
	var reader blocks.Reader
	read, rounds, r := 0, testutil.Rounds(60_000), random.New(1)
	for range rounds {
		if isRead(t, &reader, oddText(r)) {
			read++
		}
	}
	if read < rounds/20 {
		t.Errorf("only %d of %d texts were read", read, rounds)
	}
}

func TestEqualBlocksAreParsedOnceAtAnyIndentation(t *testing.T) {
	needStandIn(t)
	const block = "properties:\n  size: {type: integer}\n"
	var reader blocks.Reader
	parsed := 0
	for _, text := range []string{block, "a:\n" + indented(block, 2), strings.ReplaceAll("b:\n"+indented(block, 6), "\n", "\r\n")} {
		object := reader.Read([]byte(text), func(text []byte) map[string]any {
			parsed += strings.Count(string(text), "size")
			return source.DecodeObject(text)
		})
		if object == nil {
			t.Errorf("%q was declined", text)
		}
	}
	if parsed != 1 {
		t.Errorf("the block was parsed %d times", parsed)
	}
}

func TestPlacesAreThoseOfTheWholeText(t *testing.T) {
	needStandIn(t)
	var shared crd.Shared
	for seed := range uint64(testutil.Rounds(100)) {
		r := random.New(seed)
		spec := r.Object(4)
		r.AddRules(spec)
		// Only a large text is narrowed.
		text := append(testutil.Must(yaml.Marshal(random.CRD(spec))), strings.Repeat("# comment\n", 2000)...)
		chunk := func() *source.Chunk {
			return &source.Chunk{File: source.Bytes("crd", text), Text: text, Line: 1, Column: 1}
		}
		whole := chunk().Decode()[0]
		var paths []diag.Path
		diag.Walk(whole.Object, func(path diag.Path, _ any) { paths = append(paths, path, path.Key("missing")) })
		for range 10 {
			path, anchor, doc := random.Pick(r, paths...), random.Pick(r, diag.AtKey, diag.AtValue), shared.Decode(chunk())[0]
			if got, want := doc.Locate(path, anchor), whole.Locate(path, anchor); got != want || !reflect.DeepEqual(doc.Object, whole.Object) {
				t.Fatalf("seed %d: %s is at %v, want %v", seed, path, got, want)
			}
		}
	}
}

func TestNarrowKeepsOnlyTheBlocksOnThePath(t *testing.T) {
	const text = "properties:\n  a:\n    properties:\n      x: 1\n  b:\n    properties:\n      y: 2\n"
	want := strings.Replace(text, "      x: 1", "", 1)
	if got := string(blocks.Narrow([]byte(text), diag.Keys("properties", "b", "properties", "y"))); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzRead(f *testing.F) {
	r := random.New(2)
	for range 200 {
		f.Add(oddText(r))
	}
	f.Fuzz(func(t *testing.T, text string) { isRead(t, &blocks.Reader{}, strings.ToValidUTF8(text, "")) })
}
