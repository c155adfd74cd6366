package fix

import (
	"bytes"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/testutil"
)

const fuzzedCRD = `apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: ws.example.com}
spec:
  group: example.com # stays
  version: v1
  names: {kind: W, plural: ws}
  validation:
    openAPIV3Schema:
      properties:
        a: &a {anyOf: [{type: integer}, {type: string}]}
        b: *a
`

// outline lists a text's documents: a CRD by its name, any other by its value.
func outline(text []byte) (all []byte) {
	for chunk := range source.Bytes("crd.yaml", text).Chunks() {
		for _, doc := range chunk.Decode() {
			var value any = doc.Object
			if crd.Is(doc) {
				value = doc.Name()
			}
			all = append(all, testutil.Must(source.EncodeYAML(map[string]any{"document": value}))...)
		}
	}
	return all
}

// FuzzFile wants fix to keep every document, and to change none but CRDs.
func FuzzFile(f *testing.F) {
	f.Add(fuzzedCRD)
	f.Add(strings.ReplaceAll(fuzzedCRD, "\n", "\r\n"))
	f.Add("apiVersion: v1\nkind: A\n---\n" + fuzzedCRD + "---\nb: [")
	f.Add("apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(fuzzedCRD, "\n", "\n  "))
	f.Add(`{"apiVersion": "apiextensions.k8s.io/v1beta1", "kind": "CustomResourceDefinition", "metadata": {"name": "ws.example.com"},
 "spec": {"group": "example.com", "version": "v1", "names": {"kind": "W", "plural": "ws"}}} {"apiVersion": "v1", "kind": "A"}`)
	f.Fuzz(func(t *testing.T, text string) {
		outcome, err := File(t.Context(), source.Bytes("crd.yaml", []byte(text)), Options{Target: release.Target{release.Newest}})
		if err != nil {
			t.Skip()
		}
		if before, after := outline([]byte(text)), outline(outcome.Raw); !bytes.Equal(before, after) {
			t.Fatalf("the documents were\n%s\nand are\n%s", before, after)
		}
	})
}
