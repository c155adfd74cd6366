package diag

import "slices"

// A TestRun is the outcome of some test suites.
type TestRun struct {
	Tests []Test
	Rules []RuleCoverage
	// Skipped has the suites that were not run.
	Skipped []SkippedSuite
	// Faults has the warnings on suites, and the CRDs and policies that cannot be used.
	Faults  []Result
	Remarks []Remark
}

// A Test is the outcome of one test on all releases of a target.
type Test struct {
	File        string
	Line        int
	Suite, Name string
	// Failures is empty if the test passed. Over a range, releases may fail in different ways.
	Failures []TestFailure
}

// A TestFailure is a finding at the part of a test that does not hold.
type TestFailure struct {
	Finding
	// Diff compares what the test expects with what the server gives.
	Diff []DiffLine
	// DiffsObjects tells a diff of objects from one of messages.
	DiffsObjects bool
}

// A DiffLine is a line of a comparison.
type DiffLine struct {
	Side DiffSide
	Text string
}

// A DiffSide says which of two texts has a line. Its value is the mark before the line.
type DiffSide string

// The sides.
const (
	InBoth   DiffSide = " "
	Expected DiffSide = "-"
	Actual   DiffSide = "+"
)

// A RuleCoverage counts the tests that reached a CEL rule of a CRD, or a validation of a policy.
type RuleCoverage struct {
	File string
	Position
	// Owner is the name of the CRD or policy, and Field what the rule is written on.
	Owner, Field, Rule string
	// Passed and Failed count the tests in which the rule held, and in which it did not.
	Passed, Failed int
}

// IsCovered reports whether some test saw the rule hold, and some test saw it fail.
func (r *RuleCoverage) IsCovered() bool { return r.Passed > 0 && r.Failed > 0 }

// A SkippedSuite is one that cannot run against the CRDs at hand.
type SkippedSuite struct {
	File        string
	Line, Tests int
	Reason      string
}

// Failed counts the tests that failed.
func (r *TestRun) Failed() (count int) {
	for _, test := range r.Tests {
		if len(test.Failures) > 0 {
			count++
		}
	}
	return count
}

// SkippedTests counts the tests of the skipped suites.
func (r *TestRun) SkippedTests() (count int) {
	for _, suite := range r.Skipped {
		count += suite.Tests
	}
	return count
}

// Covered counts the rules that are covered.
func (r *TestRun) Covered() (count int) {
	for i := range r.Rules {
		if r.Rules[i].IsCovered() {
			count++
		}
	}
	return count
}

// Coverage returns the covered rules in percent. It is 100 without rules.
func (r *TestRun) Coverage() float64 {
	if len(r.Rules) == 0 {
		return 100
	}
	return float64(100*r.Covered()) / float64(len(r.Rules))
}

// HasFaults reports whether a test failed, an input cannot be used, or a remark is an error.
func (r *TestRun) HasFaults() bool {
	return r.Failed() > 0 ||
		slices.ContainsFunc(r.Faults, func(result Result) bool { return result.Verdict == Rejected }) ||
		slices.ContainsFunc(r.Remarks, func(remark Remark) bool { return remark.Severity == Error })
}
