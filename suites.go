package crdsmith

import (
	"context"
	"fmt"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/report"
	"github.com/crdsmith/crdsmith/internal/suite"
)

// A TestReport is the outcome of some suites.
type TestReport struct {
	Tests []TestResult
	// Warnings name, each with its place, what has no effect in a suite, and the rules that the coverage leaves out.
	Warnings []string
	// Of so many Rules, tests saw CoveredRules both hold and fail.
	Rules, CoveredRules int
}

// A TestResult is the outcome of one test of a suite.
type TestResult struct {
	File string
	Line int
	// Suite is empty if the suite has no name.
	Suite, Name string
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
func (c *Checker) Test(ctx context.Context, inputs ...Input) (*TestReport, error) {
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
	return newTestReport(run), nil
}

func newTestReport(run *diag.TestRun) *TestReport {
	r := &TestReport{Rules: len(run.Rules), CoveredRules: run.Covered()}
	for _, fault := range run.Faults {
		if f := diag.FirstError(fault.Findings); f != nil {
			run.Tests = append(run.Tests, diag.Test{File: fault.File, Line: fault.Line, Name: "the file can be used", Failures: []diag.TestFailure{{Finding: *f}}})
			continue
		}
		for _, f := range fault.Findings {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s:%d: %s", fault.File, f.Line, f.Sentence()))
		}
	}
	for _, remark := range run.Remarks {
		r.Warnings = append(r.Warnings, remark.Message)
	}
	for i, test := range run.Tests {
		r.Tests = append(r.Tests, TestResult{File: test.File, Line: test.Line, Suite: test.Suite, Name: test.Name, Failure: report.Failures(&run.Tests[i])})
	}
	for _, skipped := range run.Skipped {
		r.Tests = append(r.Tests, TestResult{File: skipped.File, Line: skipped.Line, Name: "the suite", Skipped: skipped.Reason})
	}
	return r
}
