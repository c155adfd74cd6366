//go:build external

package corpustest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestKubeconform gives each project's resources to kubeconform, with only the
// schemas that publish writes, and compares its verdicts with a real server's.
func TestKubeconform(t *testing.T) {
	// The limits on disagreements, by the server's verdict.
	limits := map[string]int{"accepted": 24, "rejected": 556}
	total, disagreements := map[string]int{}, map[string]int{}
	forEachProject(t, corpus(t, "."), func(t *testing.T, project string) {
		schemas, inputs := t.TempDir(), t.TempDir()
		must(t, crdsmith(t, "publish", "--format", "jsonschema", "--out", schemas, filepath.Join(project, "crds")).Run())
		documents := documentCache{}
		records := map[string]record{}
		for i, r := range resourceRecords(t, project) {
			input := filepath.Join(inputs, fmt.Sprintf("%d.yaml", i))
			must(t, os.WriteFile(input, []byte(documents.get(t, filepath.Join(project, r.File), r.Document).text), 0o600))
			records[input] = r
		}

		location := schemas + "/{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json"
		report := output(t, exec.Command("kubeconform", "-strict", "-verbose", "-output", "json", "-schema-location", location, inputs))
		results := decode[struct {
			Resources []struct{ Filename, Status, Msg string }
		}](t, report).Resources
		if len(results) != len(records) {
			t.Fatalf("kubeconform gives %d results for %d resources", len(results), len(records))
		}
		for _, got := range results {
			want := records[got.Filename]
			total[want.Verdict]++
			if (want.Verdict == "accepted") != (got.Status == "statusValid") {
				disagreements[want.Verdict]++
				t.Logf("%s, document %d: the server %s it %v, kubeconform says %s %s", want.File, want.Document, want.Verdict, want.Causes, got.Status, got.Msg)
			}
		}
	})
	for verdict, limit := range limits {
		t.Logf("kubeconform disagrees on %d of %d resources that the server %s", disagreements[verdict], total[verdict], verdict)
		if total[verdict] == 0 || disagreements[verdict] > limit {
			t.Errorf("want some %s resources, and at most %d disagreements", verdict, limit)
		}
	}
}
