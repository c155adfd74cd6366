package crdsmith_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith"
)

func check(t *testing.T, options crdsmith.Options, inputs ...crdsmith.Input) []crdsmith.Result {
	t.Helper()
	checker, err := crdsmith.NewChecker(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	results, err := checker.Check(t.Context(), inputs...)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func agree(t *testing.T, got crdsmith.Result, verdict crdsmith.Verdict, fields []string) {
	t.Helper()
	if got.Verdict != verdict {
		t.Errorf("%s document %d is %s, but the server says %s: %+v", got.File, got.Document, got.Verdict, verdict, got.Findings)
	}
	for _, field := range fields {
		found := slices.ContainsFunc(got.Findings, func(f crdsmith.Finding) bool { return f.Severity == crdsmith.Error && f.Field == field })
		if !found && field != "" && field != "<nil>" {
			t.Errorf("%s document %d has no error at %s: %+v", got.File, got.Document, field, got.Findings)
		}
	}
	shown := slices.ContainsFunc(got.Findings, func(f crdsmith.Finding) bool { return f.Severity == crdsmith.Error && !f.Consequence })
	if shown != (got.Verdict == crdsmith.Rejected) {
		t.Errorf("%s document %d is %s, and its text shows an error: %v", got.File, got.Document, got.Verdict, shown)
	}
}

func TestRecordedDefinitions(t *testing.T) {
	recordings, _ := filepath.Glob("testdata/definitions/expected-*.jsonl")
	if len(recordings) == 0 {
		t.Fatal("no recordings")
	}
	for _, recording := range recordings {
		name := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(recording), "expected-"), ".jsonl")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for line := range bytes.Lines(read(t, recording)) {
				var record struct {
					File          string
					Verdict       crdsmith.Verdict
					Causes        []struct{ Field string }
					NonStructural string
				}
				if err := json.Unmarshal(line, &record); err != nil {
					t.Fatal(err)
				}
				var fields []string
				for _, cause := range record.Causes {
					fields = append(fields, cause.Field)
				}
				results := check(t, crdsmith.Options{Kubernetes: name}, crdsmith.Path(filepath.Join("testdata/definitions", record.File)))
				agree(t, results[0], record.Verdict, fields)
				warned := slices.ContainsFunc(results[0].Findings, func(f crdsmith.Finding) bool { return strings.HasPrefix(f.Rule, "structural-") })
				if record.Verdict == crdsmith.Accepted && warned != (record.NonStructural != "") {
					t.Errorf("%s: warned %v, but the condition says %q", record.File, warned, record.NonStructural)
				}
			}
		})
	}
}

func TestRecordedCases(t *testing.T) {
	expectations, _ := filepath.Glob("testdata/cases/*/expected.json")
	if len(expectations) == 0 {
		t.Fatal("no cases")
	}
	for _, expectation := range expectations {
		dir := filepath.Dir(expectation)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			var want struct {
				Release    string
				Unreadable bool
				Documents  []struct {
					Verdict crdsmith.Verdict
					Fields  []string
				}
			}
			if err := json.Unmarshal(read(t, expectation), &want); err != nil {
				t.Fatal(err)
			}
			results := checkCase(t, dir, want.Release)
			if want.Unreadable {
				if len(results) != 1 || results[0].Verdict != crdsmith.Rejected || results[0].Findings[0].Rule != "syntax" {
					t.Fatalf("want one result with a syntax error, got %+v", results)
				}
				return
			}
			if len(results) != len(want.Documents) {
				t.Fatalf("got %d results, want %d", len(results), len(want.Documents))
			}
			for i, document := range want.Documents {
				agree(t, results[i], document.Verdict, document.Fields)
			}
		})
	}
}

// checkCase judges a directory's input.yaml or, without one, its crd.yaml.
func checkCase(t *testing.T, dir, release string) []crdsmith.Result {
	ifPresent := func(name string) []crdsmith.Input {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return nil
		}
		return []crdsmith.Input{crdsmith.Path(filepath.Join(dir, name))}
	}
	options := crdsmith.Options{Kubernetes: release, CRDs: ifPresent("crd.yaml"), Old: ifPresent("old.yaml"), Stored: true}
	inputs := ifPresent("input.yaml")
	if inputs == nil {
		inputs, options.CRDs = options.CRDs, nil
	}
	return check(t, options, inputs...)
}

func TestRecordedBoundaries(t *testing.T) {
	expectations, _ := filepath.Glob("testdata/boundaries/*/expected.json")
	if len(expectations) == 0 {
		t.Fatal("no boundaries")
	}
	for _, expectation := range expectations {
		var want struct {
			Releases map[string][]struct {
				Verdict crdsmith.Verdict
				Fields  []string
				Stored  map[string]any
			}
		}
		if err := json.Unmarshal(read(t, expectation), &want); err != nil {
			t.Fatal(err)
		}
		dir := filepath.Dir(expectation)
		for release, documents := range want.Releases {
			t.Run(filepath.Base(dir)+"/"+release, func(t *testing.T) {
				results := checkCase(t, dir, release)
				if len(results) != len(documents) {
					t.Fatalf("got %d results, want %d", len(results), len(documents))
				}
				for i, document := range documents {
					agree(t, results[i], document.Verdict, document.Fields)
					if delete(results[i].Stored, "metadata"); document.Stored != nil && !sameJSON(results[i].Stored, document.Stored) {
						t.Errorf("document %d is stored as %v, but the server has %v", i, results[i].Stored, document.Stored)
					}
				}
			})
		}
	}
}

func sameJSON(a, b map[string]any) bool {
	first, _ := json.Marshal(a)
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

var upgradeNote = regexp.MustCompile(`; the CRD installs on \S+ and is refused after an upgrade to 1\.\d+`)

// A range must give each release the findings that it gets by itself, although
// releases share what is computed.
func TestARangeAgreesWithItsReleases(t *testing.T) {
	inputs := []crdsmith.Input{crdsmith.Path("testdata/definitions"), crdsmith.Path("testdata/boundaries")}
	merged := check(t, crdsmith.Options{Kubernetes: "1.16.2..1.37"}, inputs...)
	for _, release := range []string{"1.16", "1.19", "1.24", "1.27", "1.30", "1.35", "1.37"} {
		for i, single := range check(t, crdsmith.Options{Kubernetes: release}, inputs...) {
			var got, want []string
			for _, f := range merged[i].Findings {
				if slices.Contains(f.Releases, release) || f.Releases == nil {
					got = append(got, upgradeNote.ReplaceAllString(f.Message, ""))
				}
			}
			for _, f := range single.Findings {
				want = append(want, f.Message)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s on %s:\n got %q\nwant %q", single.File, release, got, want)
			}
		}
	}
}
