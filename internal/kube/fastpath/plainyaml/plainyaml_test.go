package plainyaml

import (
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

// isRead fails the test if Read gives anything but the answer of kubectl's parser, or nil.
func isRead(t *testing.T, text string) bool {
	t.Helper()
	got := Read([]byte(text))
	if want := source.DecodeObject([]byte(text)); got != nil && !reflect.DeepEqual(got, want) {
		t.Fatalf("%q is read as %#v, want %#v", text, got, want)
	}
	return got != nil
}

func needStandIn(t *testing.T) {
	if !fastpath.PlainYAML.IsOn() {
		t.Skip("the stand-in is turned off")
	}
}

func TestAgreesWithKubectlOnOddTexts(t *testing.T) {
	needStandIn(t)
	read, rounds, r := 0, testutil.Rounds(200_000), random.New(1)
	for range rounds {
		if isRead(t, r.YAML()) {
			read++
		}
	}
	if read < rounds/10 {
		t.Errorf("only %d of %d texts were read", read, rounds)
	}
}

func TestReadsWhatToolsWrite(t *testing.T) {
	needStandIn(t)
	read, rounds := 0, testutil.Rounds(1000)
	for seed := range uint64(rounds) {
		r := random.New(seed)
		spec := r.Object(3)
		r.AddRules(spec)
		if isRead(t, string(testutil.Must(yaml.Marshal(random.Pick(r, random.CRD(spec), random.Widget(r.Value(spec))))))) {
			read++
		}
	}
	if read < rounds/2 {
		t.Errorf("only %d of %d documents were read", read, rounds)
	}
}

// The two parsers differ on each of these.
var traps = []string{
	"a: >\n  \n x\n", "a: x\n  \n \n  y\n", `a: "\/"` + "\n", "a: 'x\n  '' y'\n", "a: \"x \\\n\n \"\n", "a: [b?c]\n", "a: {b\n  : c}\n", "<<: {a: 1}\n", "on: 1\n",
	"a: 1\na: 2\n", "a: 1\n...\nb\n", "a: .inf\n", "a: \x7f\n", "a: x\u2028y: z\n", strings.Repeat("k", 1100) + ": 1\n", "a: " + strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001) + "\n",
}

func TestDeclinesWhereTheParsersDiffer(t *testing.T) {
	for _, text := range traps {
		if isRead(t, text) {
			t.Errorf("%.40q was read", text)
		}
	}
}

func FuzzRead(f *testing.F) {
	r := random.New(2)
	for range 200 {
		f.Add(r.YAML())
	}
	f.Add("---\n# c\na:\n  b: [1, 0x1f, 1e3, \"x\", {c: d}] # e\n  f:\n  - g: |-\n      h\n\n      i\n    j: >\n      k\n       l\n  - - m\n      n\n")
	f.Fuzz(func(t *testing.T, text string) { isRead(t, text) })
}
