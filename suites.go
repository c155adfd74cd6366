package crdsmith

import (
	"context"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/report"
	"github.com/crdsmith/crdsmith/internal/suite"
)

// A TestResult is the outcome of one test of a suite.
type TestResult struct {
	File string
	Line int
	Name string
	// Failure says why the test failed, with the lines involved. It is empty if the test passed or was skipped.
	Failure string
	// Skipped says why a suite was not run. The result then stands for all its tests.
	Skipped string
}

// Test runs the suites among the inputs, as the command "crdsmith test" does.
// CRDs and policies among the inputs count for this call. Unknown fields are
// dropped, unless [Options.Validate] is set.
//
// An error means that a path cannot be read, that there is no suite, or that the context ended.
func (c *Checker) Test(ctx context.Context, inputs ...Input) ([]TestResult, error) {
	files, err := find(inputs)
	if err != nil {
		return nil, err
	}
	set, err := suite.Load(ctx, c.checker, files, c.testStrictness)
	if err != nil {
		return nil, err
	}
	if set.IsEmpty() {
		return nil, suite.ErrNoSuites
	}
	run, err := set.Run(ctx, nil)
	if err != nil {
		return nil, err
	}
	var results []TestResult
	for _, fault := range run.Faults {
		if f := diag.FirstError(fault.Findings); f != nil {
			run.Tests = append(run.Tests, diag.Test{File: fault.File, Line: fault.Line, Name: "the file can be used", Failures: []diag.TestFailure{{Finding: *f}}})
		}
	}
	for i, test := range run.Tests {
		results = append(results, TestResult{File: test.File, Line: test.Line, Name: test.Name, Failure: report.Failures(&run.Tests[i])})
	}
	for _, skipped := range run.Skipped {
		results = append(results, TestResult{File: skipped.File, Line: skipped.Line, Name: "the suite", Skipped: skipped.Reason})
	}
	return results, nil
}
