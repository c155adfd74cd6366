package diff

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func newest() *release.Behavior { return release.Newest.Behavior() }

// define returns nil if the server would refuse the schema of spec.
func define(t testing.TB, spec map[string]any) *crd.Definition {
	t.Helper()
	file := source.Bytes("crd.json", testutil.Must(json.Marshal(random.CRD(spec))))
	definitions, _, err := load.Inherited(t.Context(), []*source.File{file}, diag.Strict)
	if err != nil {
		t.Fatal(err)
	}
	if definitions[0].Judge(newest()).CRD == nil {
		return nil
	}
	return definitions[0]
}

func changesOf(t testing.TB, before, after *crd.Definition) []diag.Change {
	t.Helper()
	return testutil.Must(Compare(t.Context(), []*crd.Definition{before}, []*crd.Definition{after}, Options{})).Changes
}

// specOf spells out the shorthand "rules", and makes the schema that of spec.x.
func specOf(x any) map[string]any {
	for _, node := range random.Nodes(x.(map[string]any)) {
		if texts, isShort := node["rules"].([]any); isShort {
			rules := make([]any, len(texts))
			for i, text := range texts {
				rules[i] = map[string]any{"rule": text}
			}
			node["x-kubernetes-validations"] = rules
			delete(node, "rules")
		}
	}
	return map[string]any{"type": "object", "properties": map[string]any{"x": x}}
}

func TestPairs(t *testing.T) {
	var pairs []any
	if err := yaml.Unmarshal(testutil.Must(os.ReadFile("testdata/pairs.yaml")), &pairs); err != nil {
		t.Fatal(err)
	}
	marks := map[diag.Impact]string{diag.Breaking: "!", diag.Undecided: "?"}
	for _, entry := range pairs {
		pair := entry.(map[string]any)
		name := fmt.Sprintf("%s\n  to %s", testutil.Must(json.Marshal(pair["old"])), testutil.Must(json.Marshal(pair["new"])))
		before, after := define(t, specOf(pair["old"])), define(t, specOf(pair["new"]))
		if before == nil || after == nil {
			t.Errorf("%s\n  is refused", name)
			continue
		}
		var got []string
		for _, change := range changesOf(t, before, after) {
			got = append(got, marks[change.Impact]+change.Rule)
			if fault := witnessFault(t, before, after, &change); fault != "" {
				t.Errorf("%s\n  %s", name, fault)
			}
		}
		if got := strings.Join(got, " "); got != pair["want"] {
			t.Errorf("%s\n  got %q, want %q", name, got, pair["want"])
		}
	}
}
