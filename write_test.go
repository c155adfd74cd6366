package crdsmith_test

import (
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith"
)

func backupChecker(t *testing.T) *crdsmith.Checker {
	t.Helper()
	checker, err := crdsmith.NewChecker(t.Context(), crdsmith.Options{CRDs: []crdsmith.Input{crdsmith.Path("examples/backup/crd.yaml")}})
	if err != nil {
		t.Fatal(err)
	}
	return checker
}

func backupOf(volume, lastRun string) crdsmith.Input {
	return crdsmith.Object(map[string]any{
		"apiVersion": "example.com/v1", "kind": "Backup", "metadata": map[string]any{"name": "b"},
		"spec":   map[string]any{"volume": volume, "target": map[string]any{"bucket": "archive"}},
		"status": map[string]any{"lastRun": lastRun},
	})
}

func TestOneCheckerAnswersEveryKindOfWrite(t *testing.T) {
	const noon = "2026-01-01T12:00:00Z"
	checker := backupChecker(t)
	for name, c := range map[string]struct {
		request   crdsmith.Request
		refusal   string
		hasStatus bool
	}{
		"a create drops the status":          {request: crdsmith.Request{Object: backupOf("a", "never")}},
		"an update keeps the old status":     {request: crdsmith.Request{Object: backupOf("a", "never"), Old: backupOf("a", noon)}, hasStatus: true},
		"an update runs transition rules":    {request: crdsmith.Request{Object: backupOf("b", noon), Old: backupOf("a", noon)}, refusal: "cannot be changed"},
		"a status write keeps the old spec":  {request: crdsmith.Request{Object: backupOf("b", noon), Old: backupOf("a", noon), Status: true}, hasStatus: true},
		"a status write validates its value": {request: crdsmith.Request{Object: backupOf("a", "never"), Status: true}, refusal: "lastRun in body must be of type date-time"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, err := checker.Write(t.Context(), c.request)
			if err != nil {
				t.Fatal(err)
			}
			if (result.Verdict == crdsmith.Accepted) != (c.refusal == "") || !strings.Contains(result.Refusal, c.refusal) {
				t.Errorf("got %s with %q, want the refusal %q", result.Verdict, result.Refusal, c.refusal)
			}
			if hasStatus := result.Stored["status"] != nil; hasStatus != c.hasStatus {
				t.Errorf("stored %v", result.Stored)
			}
		})
	}
}

func TestWriteNeedsOneObject(t *testing.T) {
	checker := backupChecker(t)
	pod := crdsmith.Bytes("pod", []byte("{apiVersion: v1, kind: Pod, metadata: {name: b}}"))
	for want, request := range map[string]crdsmith.Request{
		"it is missing":                {},
		"holds 2 documents":            {Object: crdsmith.Path("examples/backup")},
		"unsupported type":             {Object: crdsmith.Object(func() {})},
		"a Backup cannot update a Pod": {Object: backupOf("a", ""), Old: pod},
	} {
		if _, err := checker.Write(t.Context(), request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTestReportsEachTest(t *testing.T) {
	failing := crdsmith.Bytes("suite.yaml", []byte("crdName: backups.example.com\ntests:\n  onCreate:\n  - {name: empty, initial: {}, note: a}\n"))
	report, err := backupChecker(t).Test(t.Context(), failing, crdsmith.Path("examples/tests"))
	if err != nil || len(report.Tests) != 6 {
		t.Fatalf("got %v and %v, want 6 results", report, err)
	}
	if report.Rules != 2 || report.CoveredRules != 2 || len(report.Warnings) != 1 || !strings.HasPrefix(report.Warnings[0], `suite.yaml:4: "note"`) {
		t.Errorf("got %d of %d rules and the warnings %q", report.CoveredRules, report.Rules, report.Warnings)
	}
	results := report.Tests
	if first := results[0]; first.Name != "empty" || first.Line != 4 || !strings.Contains(first.Failure, "spec: Required value") {
		t.Errorf("the failing test gives %+v", first)
	}
	for _, result := range results[1:] {
		if result.Failure != "" {
			t.Errorf("%s: %s", result.Name, result.Failure)
		}
	}
}
