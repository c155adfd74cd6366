package load

import (
	"testing"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

func TestWhenASyntaxErrorInCRDsIsReported(t *testing.T) {
	const head = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"
	const broken = head + "spec:\n  group: a.io\n  names: {kind: A, plural: [}\n"
	for _, c := range []struct {
		name, text, group, kind string
		want                    int
	}{
		{"needed", broken, "a.io", "A", 1},
		{"not needed", broken, "b.io", "B", 0},
		{"the error hides the names", head + "spec: group: a.io kind: A plural: as\n", "a.io", "A", 1},
		{"no CRD at all", "a: [\n", "b.io", "B", 1},
		{"sound", head + "spec: {group: a.io}\n", "a.io", "A", 0},
	} {
		define := func(doc *source.Document) *crd.Definition { return &crd.Definition{Doc: doc} }
		given, err := CRDsOnDemand(t.Context(), []*source.File{source.Bytes("crd", []byte(c.text))}, define, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		catalogue := NewCatalogue(nil, given)
		catalogue.Holding(c.group, c.kind)
		catalogue.NoteMissing(c.group, c.kind)
		later, err := catalogue.Broken(t.Context())
		if got := len(given.Broken) + len(later); err != nil || got != c.want {
			t.Errorf("%s: got %d results (%v), want %d", c.name, got, err, c.want)
		}
	}
}
