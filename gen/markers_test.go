package gen_test

import (
	"os"
	"path/filepath"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen"
	"github.com/crdsmith/crdsmith/server"
)

func serveWidgets(t *testing.T) dynamic.ResourceInterface {
	result, err := gen.Generate(t.Context(), gen.Options{Packages: []string{"./testdata/markers"}})
	if err != nil || len(result.Files) != 1 {
		t.Fatalf("got %+v, %v", result, err)
	}
	path := filepath.Join(t.TempDir(), result.Files[0].Name)
	if err := os.WriteFile(path, result.Files[0].Content, 0o600); err != nil {
		t.Fatal(err)
	}
	running, err := server.Start(t.Context(), server.Options{CRDs: []string{path}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = running.Stop() })
	widgets := schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}
	return dynamic.NewForConfigOrDie(running.Config()).Resource(widgets).Namespace("default")
}

func TestEachMarkerOnAServer(t *testing.T) {
	if testing.Short() {
		t.Skip("loads Kubernetes' Go types and starts a server")
	}
	widgets := serveWidgets(t)
	create := func(t *testing.T, fields string) error {
		object := map[string]any{"apiVersion": "example.com/v1", "kind": "Widget", "spec": map[string]any{}, "metadata": map[string]any{"name": "w"}}
		if err := yaml.Unmarshal([]byte(fields), &object); err != nil {
			t.Fatal(err)
		}
		_, err := widgets.Create(t.Context(), &unstructured.Unstructured{Object: object}, metav1.CreateOptions{DryRun: []string{"All"}, FieldValidation: "Strict"})
		return err
	}
	for _, c := range []struct{ name, accepted, rejected string }{
		{"name", "metadata: {name: short}", "metadata: {name: far-too-long-a-name}"},
		{"generateName", "metadata: {generateName: w-}", "metadata: {generateName: x-}"},
		{"schema on a field", "spec: {ratio: 0.5}", "spec: {ratio: 1.5}"},
		{"schema on a type", "spec: {color: red}", "spec: {color: blue}"},
		{"overlay on one use", "spec: {loose: {}, strict: {matchLabels: {}}}", "spec: {strict: {}}"},
		{"overlay with a rule", "spec: {loose: {matchExpressions: []}}", "spec: {strict: {matchLabels: {}, matchExpressions: []}}"},
		{"overlayType", "spec: {ref: {name: abc}}", "spec: {ref: {name: abcd}}"},
		{"recursionDepth", "spec: {tree: {next: {next: {value: free}}}}", "spec: {tree: {next: {value: text}}}"},
		{"IntOrString", "spec: {service: {ports: [{port: 1, targetPort: http}, {port: 2, targetPort: 2}]}}", "spec: {service: {ports: [{port: 1, targetPort: true}]}}"},
		{"Quantity", "spec: {size: 1Gi}", "spec: {size: big}"},
		{"embedded object", "spec: {config: {apiVersion: v1, kind: ConfigMap}}", "spec: {config: {data: {}}}"},
		{"embedded name", "spec: {config: {apiVersion: v1, kind: ConfigMap, metadata: {name: abc}}}", "spec: {config: {apiVersion: v1, kind: ConfigMap, metadata: {name: abcd}}}"},
		{"nested metadata", "spec: {template: {metadata: {labels: {a: b}}}}", "spec: {template: {metadata: {label: {a: b}}}}"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if err := create(t, c.accepted); err != nil {
				t.Errorf("%s: %v", c.accepted, err)
			}
			if err := create(t, c.rejected); !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) {
				t.Errorf("%s: got %v, want a rejection", c.rejected, err)
			}
		})
	}
}
