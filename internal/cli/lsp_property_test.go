package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/editor"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

const policyAndNamespace = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: short}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [backups]}
  validations:
  - expression: size(object.metadata.name) < 7
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: short}
spec: {policyName: short, validationActions: [Deny]}
---
apiVersion: v1
kind: Namespace
metadata:
  name: default
  labels: {pod-security.kubernetes.io/enforce: restricted}
`

// TestLSPEqualsCheck edits files in the editor alone, and on disk, and compares with a check of a copy that has all the texts.
func TestLSPEqualsCheck(t *testing.T) {
	t.Parallel()
	names := []string{
		"backup/crd.yaml", "backup/nightly.yaml", "faulty/oslo.yaml", "tests/backup.yaml", "policy.yaml", "legacy/crd.yaml", "legacy/sessions.yaml",
		"repository/base/crd.yaml", "repository/base/snapshot.yaml", "repository/base/kustomization.yaml", "repository/production/schedule.yaml",
		"repository/production/kustomization.yaml", "repository/chart/values.yaml", "repository/chart/templates/deployment.yaml",
	}
	for seed, encoding := range []string{"utf-8", "utf-16"} {
		r, dir, copied := random.New(uint64(seed)), copyOfExamples(t), copyOfExamples(t)
		write := func(dir, name, text string) {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		write(dir, "policy.yaml", policyAndNamespace)
		write(copied, "policy.yaml", policyAndNamespace)
		s, originals, compared := startSession(t, dir, encoding), map[string]string{}, 0
		for _, name := range names {
			originals[name] = strings.ReplaceAll(s.saved(name), "\n", random.Pick(r, "\n", "\r\n"))
		}
		s.set(names[1], s.saved(names[1]))
		for step := range testutil.Rounds(40) {
			for range 3 {
				name := random.Pick(r, names...)
				text, isOpen := s.texts[name]
				switch {
				case !isOpen && r.OneIn(3):
					start, end, inserted := randomEdit(r, originals[name])
					text = originals[name][:start] + inserted + originals[name][end:]
					write(dir, name, text)
					s.Notify("workspace/didChangeWatchedFiles", editor.Object{"changes": []editor.Object{}})
				case !isOpen || r.OneIn(3):
					text = originals[name]
					s.set(name, text)
				case r.OneIn(8) && name != names[1]:
					text = s.saved(name)
					delete(s.texts, name)
					s.Notify("textDocument/didClose", s.About(name))
				default:
					start, end, inserted := randomEdit(r, text)
					s.Change(name, &editor.Range{Start: s.position(text, start), End: s.position(text, end)}, inserted)
					text = text[:start] + inserted + text[end:]
					s.texts[name] = text
				}
				write(copied, name, text)
			}
			s.actions(names[1])
			wanted := s.findingsOfCheck(copied)
			for _, name := range slices.Sorted(maps.Keys(s.texts)) {
				var got []string
				for _, d := range s.Shown(name) {
					got = append(got, fmt.Sprint(d.Range.Start, d.Severity == 1, string(d.Code), d.Message))
				}
				slices.Sort(got)
				if compared += len(got); !slices.Equal(slices.Compact(got), wanted[name]) {
					t.Fatalf("seed %d, step %d, %s:\n%s\nthe editor has %q\ncheck has %q", seed, step, name, s.texts[name], got, wanted[name])
				}
			}
		}
		if compared == 0 {
			t.Error("no finding was compared")
		}
	}
}

// randomEdit never splits a character or a CRLF.
func randomEdit(r random.Rand, text string) (start, end int, inserted string) {
	var places []int
	for at := range text + " " {
		if at == 0 || text[at-1] != '\r' {
			places = append(places, at)
		}
	}
	first := r.IntN(len(places))
	last := min(first+random.Pick(r, 0, 0, 1, 1, 2, 12), len(places)-1)
	return places[first], places[last], random.Pick(r, "", "", "x", "x", "0", " ", "😀", "é", ":", "\n", "#", `"`, "{", "\n---\n")
}

// findingsOfCheck returns, by open file, the findings that check shows to people.
func (s *session) findingsOfCheck(dir string) map[string][]string {
	cmd := exec.Command("crdsmith", "check", "-o", "json", ".")
	cmd.Dir = dir
	output, _ := cmd.Output() // its status is 1 for any error
	var report struct {
		Results []struct {
			File     string
			Findings []struct {
				File, Severity, Rule, Message string
				Line, Column                  int
				Consequence, Repeated         bool
			}
		}
	}
	if err := json.Unmarshal(output, &report); err != nil {
		s.t.Fatal(err)
	}
	findings := map[string][]string{}
	for _, result := range report.Results {
		for _, f := range result.Findings {
			name := filepath.ToSlash((&diag.Result{File: result.File}).FileOf(&diag.Finding{File: f.File}))
			if !(diag.Finding{Rule: diag.Rule(f.Rule), Folded: f.Consequence, Repeated: f.Repeated}).IsShown() {
				continue
			}
			lines := strings.Split(s.texts[name], "\n")
			line := []rune(strings.TrimSuffix(lines[min(max(f.Line, 1), len(lines))-1], "\r"))
			at := editor.Position{Line: max(f.Line, 1) - 1, Character: s.width(string(line[:min(max(f.Column-1, 0), len(line))]))}
			if f.Line > len(lines) {
				at = s.position(s.texts[name], len(s.texts[name]))
			}
			findings[name] = append(findings[name], fmt.Sprint(at, f.Severity == "error", `"`+f.Rule+`"`, f.Message))
			slices.Sort(findings[name])
			findings[name] = slices.Compact(findings[name])
		}
	}
	return findings
}
