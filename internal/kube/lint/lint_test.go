package lint

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    additionalPrinterColumns: [{name: A, type: string, jsonPath: "%s"}]
    schema: {openAPIV3Schema: {type: object, properties: {spec: %s}}}
`

func TestFindings(t *testing.T) {
	for _, c := range []struct {
		column, spec string
		want         []diag.Rule
	}{
		{".spec", "{type: string, minLength: 1, maxLength: 1}", nil},
		{".spec", "{type: string, minLength: 2, maxLength: 1}", []diag.Rule{diag.CrossedBounds}},
		{".spec", "{type: string, minLength: 1, maxLength: 1, exclusiveMinimum: true}", nil},
		{".spec", "{type: number, minimum: 1, maximum: 1, exclusiveMinimum: true}", []diag.Rule{diag.CrossedBounds}},
		{".spec", "{type: string, enum: [a, true]}", []diag.Rule{diag.EnumType}},
		{".spec", "{type: object}", []diag.Rule{diag.PrunedObject}},
		{".spec", "{type: object, maxProperties: 0}", nil},
		{".spec", "{type: object, required: [b], properties: {a: {type: string}}}", []diag.Rule{diag.UndeclaredRequired}},
		{".spec.a", "{type: object, required: [b], x-kubernetes-preserve-unknown-fields: true}", nil},
		{".spec[0]", "{type: array, items: {type: string}}", nil},
		{".spec[0]", "{type: string}", []diag.Rule{diag.DanglingPath}},
		{".metadata.nmae", "{type: string}", []diag.Rule{diag.DanglingPath}},
	} {
		var object map[string]any
		if err := yaml.Unmarshal(fmt.Appendf(nil, widgets, c.column, c.spec), &object); err != nil {
			t.Fatal(err)
		}
		linter := Linter{Definition: &crd.Definition{Doc: source.FromObject("", object)}}
		var got []diag.Rule
		for _, finding := range linter.Findings(release.Newest.Behavior()) {
			got = append(got, finding.Rule)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s in %s: got %v, want %v", c.column, c.spec, got, c.want)
		}
	}
}
