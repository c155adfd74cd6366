// Package crdsmithtest tests CRDs and admission policies in "go test", with no
// API server to start. [Suites] runs YAML suites as subtests, and [Cases] a
// table of Go objects:
//
//	checker := crdsmithtest.NewChecker(t, crdsmith.Options{CRDs: []crdsmith.Input{crdsmith.Path("config/crd")}})
//	crdsmithtest.Suites(t, checker, "testdata")
//	crdsmithtest.Cases(t, checker, []crdsmithtest.Case[*v1.Widget]{
//		{Name: "a size must be positive", Object: &v1.Widget{}, Error: "size must be positive"},
//	})
package crdsmithtest

import (
	"path/filepath"
	"testing"

	"github.com/crdsmith/crdsmith"
)

// NewChecker is [crdsmith.NewChecker] for a test, which it ends on an error.
func NewChecker(t testing.TB, options crdsmith.Options) *crdsmith.Checker {
	t.Helper()
	checker, err := crdsmith.NewChecker(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return checker
}

// Suites runs the suites in files and directories. Each test is a subtest, named FILE/TEST.
func Suites(t *testing.T, checker *crdsmith.Checker, paths ...string) {
	t.Helper()
	var inputs []crdsmith.Input
	for _, path := range paths {
		inputs = append(inputs, crdsmith.Path(path))
	}
	report, err := checker.Test(t.Context(), inputs...)
	if err != nil {
		t.Fatal(err)
	}
	for _, warning := range report.Warnings {
		t.Log("warning:", warning)
	}
	for _, result := range report.Tests {
		t.Run(filepath.Base(result.File)+"/"+result.Name, func(t *testing.T) {
			t.Helper()
			if result.Skipped != "" {
				t.Skipf("%s:%d: %s", result.File, result.Line, result.Skipped)
			}
			if result.Failure != "" {
				t.Errorf("the test at %s:%d fails:\n%s", result.File, result.Line, result.Failure)
			}
		})
	}
}
