package gen

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/controller-tools/pkg/crd"

	"github.com/crdsmith/crdsmith/internal/kube/servererr"
	"github.com/crdsmith/crdsmith/internal/testutil"
)

// The messages come from controller-tools, so an upgrade that rewords one fails here.
func TestCausesOfUpstreamErrors(t *testing.T) {
	cases := []struct {
		declaration string // of a type named T
		want        servererr.GoTypeCause
	}{
		{"type T float64", servererr.GoFloat},
		{"type T One[string]", servererr.GoGeneric},
		{"type T Two[string, int]", servererr.GoGeneric},
		{"type T map[bool]string", servererr.GoTextMarshaler},
		{"// +kubebuilder:validation:Type=integer\ntype T int\nfunc (T) MarshalText() ([]byte, error) { return nil, nil }", servererr.GoTextMarshaler},
		{"type T chan int", servererr.GoUnsupported},
		{"type T complex128", servererr.GoUnsupported},
		{"type T []interface{}", servererr.GoUnsupported},
		{"type T []Interface", servererr.GoUnsupported},
		{"type T map[string]interface{}", servererr.GoUnsupported},
		{"type T map[string]func()", servererr.GoUnsupported},
		{"type T []struct{}", servererr.GoUnsupported},
		{"type T struct{ Unsupported, TextMarshaler string }", servererr.GoOther},
	}
	text := "package p\ntype Interface interface{}\ntype One[A any] []A\ntype Two[A, B any] []A\n"
	for i, c := range cases {
		names := strings.NewReplacer("type T ", fmt.Sprintf("type T%d ", i), "(T)", fmt.Sprintf("(T%d)", i))
		text += "\n" + names.Replace(c.declaration) + "\n"
	}
	t.Chdir(t.TempDir())
	t.Setenv("GOWORK", "off")
	for name, content := range map[string]string{"go.mod": "module p\ngo 1.24\n", "p.go": text} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	g := newGenerator(Options{Paths: []string{"."}, Steps: []Step{CRDsInto("")}})
	if err := g.load(t.Context()); err != nil {
		t.Fatal(err)
	}
	g.indexTypes()
	pkg := g.roots[0]
	for i, c := range cases {
		pkg.Errors = nil
		g.parser.NeedSchemaFor(crd.TypeIdent{Package: pkg, Name: fmt.Sprintf("T%d", i)})
		if len(pkg.Errors) == 0 {
			t.Errorf("%s: no error", c.declaration)
		}
		for _, err := range pkg.Errors {
			if got := servererr.GoTypeCauseOf(err.Msg); got != c.want {
				t.Errorf("%s: %q has the cause %d, want %d", c.declaration, err.Msg, got, c.want)
			}
		}
	}
}

func TestMerge(t *testing.T) {
	for _, c := range []struct {
		into, overlay string
		want          string // "" if the overlay is refused
	}{
		{"{type: string, maxLength: 5}", "{minLength: 1, maxLength: 9}", "{type: string, minLength: 1, maxLength: 5}"},
		{"{type: string, pattern: a}", "{pattern: b}", "{type: string, pattern: a, allOf: [{pattern: b}]}"},
		{"{type: string, enum: [a, b]}", "{enum: [b, c]}", "{type: string, enum: [b]}"},
		{"{type: number}", "{type: integer}", "{type: integer}"},
		{"{type: string, enum: [a]}", "{enum: [b]}", ""},
		{"{type: number, maximum: 1}", "{minimum: 2}", ""},
		{"{type: string}", "{minimum: 2}", ""},
		{"{type: string}", "{nullable: true}", ""},
		{"{type: object}", "{required: [a]}", ""},
	} {
		got := testutil.Must(parseSchema(c.into))
		err := merger{}.merge(&got, testutil.Must(parseSchema(c.overlay)), nil)
		if (err != nil) != (c.want == "") || err == nil && !reflect.DeepEqual(got, testutil.Must(parseSchema(c.want))) {
			t.Errorf("%s with %s: got %+v, %v", c.into, c.overlay, got, err)
		}
	}
}

func TestParseArgumentsChoosesTheOutput(t *testing.T) {
	for line, want := range map[string]Output{
		"crd paths=./...":                                {Dir: "config/crd"},
		"crd output:stdout":                              {},
		"crd output:none":                                {Discard: true},
		"crd output:crd:dir=a output:dir=b":              {Dir: "a"},
		"crd output:dir=b output:crd:artifacts:config=a": {Dir: "a"},
	} {
		if got := testutil.Must(ParseArguments(strings.Fields(line))).Steps[0].outputFor(""); got != want {
			t.Errorf("%s: got %+v", line, got)
		}
	}
}
