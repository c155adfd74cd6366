package check_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/testutil"
)

// crdText returns a CRD. names is its spec.names without the braces.
func crdText(name, group, names string) string {
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s}
spec:
  group: %s
  scope: Cluster
  names: {%s}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, description: %s}}}
`, name, group, names, strings.Repeat("words ", 50))
}

func results(t *testing.T, onDemand bool, input string, crds ...string) (all []diag.Result) {
	t.Helper()
	options := check.Options{OnDemand: onDemand}
	for i, text := range append(crds, crdText("as.x.io", "x.io", "kind: A, plural: as"), crdText("bs.x.io", "x.io", "kind: B, plural: bs"), crdText("cs.x.io", "x.io", "kind: C, plural: cs")) {
		options.CRDs = append(options.CRDs, source.Bytes(fmt.Sprint("crd", i), []byte(text)))
	}
	err := testutil.Must(check.New(t.Context(), options)).Run(t.Context(), []*source.File{source.Bytes("input", []byte(input))}, func(r *diag.Result) error {
		all = append(all, *r)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

const widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n"

func TestCRDsOnDemandGiveTheSameResults(t *testing.T) {
	spelt := func(group string) string {
		return crdText("widgets.example.com", group, "kind: Widget, plural: widgets, shortNames: [w]")
	}
	plain, rival := spelt("example.com"), crdText("wheels.example.com", "example.com", "kind: Wheel, plural: wheels, shortNames: [w]")
	for name, crds := range map[string][]string{
		"plain":      {plain},
		"next line":  {spelt("\n    # the group\n    &group example.com")},
		"escaped":    {spelt(`"example\x2ecom"`)},
		"binary":     {spelt("!!binary ZXhhbXBsZS5jb20=")},
		"UTF-16":     {testutil.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain))},
		"in a List":  {"apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(plain, "\n", "\n  ")},
		"in a file":  {rival + "---\n" + plain},
		"with rival": {plain, rival},
		"refused":    {strings.Replace(plain, "Cluster", "Everywhere", 1)},
	} {
		input := widget + "---\n" + strings.Replace(widget, "Widget", "widget", 1) + "---\n" + strings.Replace(widget, "example.com", "example.org", 1)
		got, want := results(t, true, input, crds...), results(t, false, input, crds...)
		if !reflect.DeepEqual(got, want) || got[0].Verdict == diag.Skipped {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
		}
	}
}

func TestABrokenCRDIsReportedWhenItMayMatter(t *testing.T) {
	broken := crdText("widgets.example.com", "example.com", "kind: Widget, plural: [")
	for input, want := range map[string]int{widget: 2, "{apiVersion: x.io/v1, kind: A, metadata: {name: a}}": 1} {
		got := results(t, true, input, broken)
		if last := got[len(got)-1]; len(got) != want || want == 2 && (last.File != "crd0" || last.Findings[0].Rule != diag.Syntax) {
			t.Errorf("%q: got %+v", input, got)
		}
	}
}
