package corpustest

import (
	"path/filepath"
	"testing"
	"time"
)

// TestCRDsAreCompatibleWithThemselves also compares each CRD with a reworded
// copy, because diff does not look into one that is the same byte for byte.
func TestCRDsAreCompatibleWithThemselves(t *testing.T) {
	elapsed := map[string]time.Duration{}
	forEachProject(t, corpus(t, "."), func(t *testing.T, project string) {
		crds := filepath.Join(project, "crds")
		var items []object
		for _, r := range check(t, "--stored", crds) {
			reword(r.Stored)
			items = append(items, r.Stored)
		}
		reworded := writeTemp(t, "reworded.json", encode(t, object{"apiVersion": "v1", "kind": "List", "items": items}))
		for name, other := range map[string]string{"itself": crds, "a reworded copy": reworded} {
			start := time.Now()
			for _, c := range diff(t, crds, other) {
				t.Errorf("%s differs from %s: %s", c.CRD, name, c.Message)
			}
			elapsed[name] += time.Since(start)
		}
	})
	for name, duration := range elapsed {
		t.Logf("comparing each CRD with %s took %.1f s", name, duration.Seconds())
	}
}

// reword replaces every description in a JSON value.
func reword(value any) {
	switch value := value.(type) {
	case object:
		if _, isText := value["description"].(string); isText {
			value["description"] = "Other words."
		}
		for _, child := range value {
			reword(child)
		}
	case []any:
		for _, item := range value {
			reword(item)
		}
	}
}

func TestExamplesAreAccepted(t *testing.T) {
	const minPercent = 95
	accepted, served := 0, 0
	forEachProject(t, corpus(t, "."), func(t *testing.T, project string) {
		crds := filepath.Join(project, "crds")
		examples := writeTemp(t, "examples.yaml", output(t, crdsmith(t, "example", crds)))
		for _, r := range check(t, "--crds", crds, examples) {
			if r.Verdict == "accepted" {
				accepted++
			}
		}
		for _, crd := range projectCRDs(t, project) {
			for _, version := range at(crd.root, "spec", "versions").Content {
				if at(version, "served").Value == "true" {
					served++
				}
			}
		}
	})
	t.Logf("check accepts the example of %d of %d served versions", accepted, served)
	if accepted*100 < served*minPercent {
		t.Errorf("want at least %d%%", minPercent)
	}
}
