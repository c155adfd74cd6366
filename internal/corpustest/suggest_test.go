package corpustest

import (
	"path/filepath"
	"reflect"
	"slices"
	"testing"
)

// suggestRelease is that of the real server.
const suggestRelease = "1.34"

// suggest returns a file with the suggested tests for some CRDs, or "" if there are none.
func suggest(t *testing.T, crds string, suites ...string) string {
	t.Helper()
	text, err := crdsmith(t, append([]string{"test", "--suggest", "--kubernetes", suggestRelease, "--crds", crds}, suites...)...).Output()
	must(t, err)
	if len(text) == 0 {
		return ""
	}
	return writeTemp(t, "suggested.yaml", text)
}

func TestSuggestedTestsCoverGatewayAPI(t *testing.T) {
	crds := corpus(t, "gateway-api/crds")
	suggested := suggest(t, crds)
	report := decode[struct {
		Rules   []struct{ Passed, Failed int }
		Summary struct{ Passed, Failed int }
	}](t, output(t, crdsmith(t, "test", "--kubernetes", suggestRelease, "-o", "json", "--crds", crds, suggested)))
	covered, written := 0, 0
	for _, rule := range report.Rules {
		if rule.Passed > 0 && rule.Failed > 0 {
			covered++
		}
	}
	// The report leaves out a version without tests, so the files say how many rules there are.
	for _, path := range glob(t, filepath.Join(crds, "*")) {
		for _, doc := range readDocuments(t, path) {
			var crd object
			must(t, doc.root.Decode(&crd))
			written += servedRules(crd)
		}
	}
	t.Logf("%d tests cover %d of %d rules", report.Summary.Passed, covered, written)
	if report.Summary.Failed > 0 || written == 0 || covered*10 < written*9 {
		t.Errorf("%d tests fail, and %d of %d rules are covered", report.Summary.Failed, covered, written)
	}
	if more := suggest(t, crds, suggested); more != "" {
		t.Errorf("a second run suggests more:\n%.1000s", readFile(t, more))
	}
}

// servedRules counts a schema that all versions have once, as the server stores it.
func servedRules(crd object) (count int) {
	spec, _ := crd["spec"].(object)
	versions, _ := spec["versions"].([]any)
	differs := func(version any) bool {
		return !reflect.DeepEqual(version.(object)["schema"], versions[0].(object)["schema"])
	}
	if !slices.ContainsFunc(versions, differs) {
		return rulesWithin(versions[0])
	}
	for _, version := range versions {
		if version.(object)["served"] == true {
			count += rulesWithin(version)
		}
	}
	return count
}

func rulesWithin(value any) (count int) {
	if fields, isObject := value.(object); isObject {
		rules, _ := fields["x-kubernetes-validations"].([]any)
		count = len(rules)
		for _, child := range fields {
			count += rulesWithin(child)
		}
	}
	return count
}

func TestServerAgreesWithSuggestedTests(t *testing.T) {
	server := realServer(t)
	sent := 0
	forEachProject(t, corpus(t, ""), func(t *testing.T, project string) {
		crds := filepath.Join(project, "crds")
		suggested := suggest(t, crds)
		if suggested == "" {
			t.Skip("no CRD has rules")
		}
		set, count := loadSuites(t, []string{crds, suggested}), 0
		for waiting := set.Suites; len(waiting) > 0; {
			var replays map[string]*replay
			replays, waiting = installRound(t, server, set, waiting)
			for _, r := range replays {
				for _, test := range r.tests {
					count++
					if failure := r.run(test); failure != "" {
						t.Errorf("%s %s: %s: %s", test.Suite.CRDName, test.Suite.Version, test.Name, failure)
					}
				}
				r.uninstall()
			}
		}
		t.Logf("sent %d tests", count)
		sent += count
	})
	if sent == 0 {
		t.Error("no test was suggested")
	}
}
