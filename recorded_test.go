package crdsmith_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith"
	"github.com/crdsmith/crdsmith/internal/release"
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

func skipUnknownRelease(t *testing.T, name string) {
	t.Helper()
	if _, err := release.Parse(name); err != nil {
		t.Skip(err)
	}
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
			skipUnknownRelease(t, name)
			for line := range bytes.Lines(read(t, recording)) {
				var record struct {
					File    string
					Verdict crdsmith.Verdict
					Causes  []struct{ Field string }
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
			skipUnknownRelease(t, want.Release)
			ifPresent := func(name string) []crdsmith.Input {
				if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
					return nil
				}
				return []crdsmith.Input{crdsmith.Path(filepath.Join(dir, name))}
			}
			options := crdsmith.Options{Kubernetes: want.Release, CRDs: ifPresent("crd.yaml"), Old: ifPresent("old.yaml")}
			inputs := ifPresent("input.yaml")
			if inputs == nil {
				inputs, options.CRDs = options.CRDs, nil
			}
			results := check(t, options, inputs...)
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
