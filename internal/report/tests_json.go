package report

import (
	"encoding/json"
	"io"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// The keys below are a promise to scripts: add to them, and never change one.

type jsonTestRun struct {
	Tests   []jsonTest         `json:"tests"`
	Rules   []jsonRuleCoverage `json:"rules"`
	Skipped []jsonSkippedSuite `json:"skipped,omitempty"`
	// Findings are about suites, CRDs and policies, and belong to no test.
	Findings []jsonTestFinding `json:"findings,omitempty"`
	Summary  jsonTestSummary   `json:"summary"`
}

type jsonTest struct {
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Suite    string   `json:"suite,omitempty"`
	Name     string   `json:"name"`
	Status   string   `json:"status"`
	Message  string   `json:"message,omitempty"`
	Releases []string `json:"releases,omitempty"`
}

type jsonRuleCoverage struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	Owner  string `json:"owner"`
	Field  string `json:"field,omitempty"`
	Rule   string `json:"rule"`
	Passed int    `json:"passed"`
	Failed int    `json:"failed"`
}

type jsonSkippedSuite struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Tests  int    `json:"tests"`
	Reason string `json:"reason"`
}

type jsonTestFinding struct {
	Severity diag.Severity `json:"severity"`
	Rule     string        `json:"rule"`
	File     string        `json:"file,omitempty"`
	Line     int           `json:"line,omitempty"`
	Column   int           `json:"column,omitempty"`
	Message  string        `json:"message"`
}

type jsonTestSummary struct {
	Passed   int     `json:"passed"`
	Failed   int     `json:"failed"`
	Skipped  int     `json:"skipped,omitempty"`
	Coverage float64 `json:"coverage"`
}

func testsAsJSON(out io.Writer, run *diag.TestRun) error {
	j := jsonTestRun{Tests: []jsonTest{}, Rules: []jsonRuleCoverage{}}
	for i, test := range run.Tests {
		entry := jsonTest{File: test.File, Line: test.Line, Suite: test.Suite, Name: test.Name, Status: "passed"}
		for _, f := range test.Failures {
			entry.Status, entry.Releases = "failed", append(entry.Releases, f.Releases...)
		}
		entry.Message = Failures(&run.Tests[i])
		j.Tests = append(j.Tests, entry)
	}
	for _, r := range run.Rules {
		j.Rules = append(j.Rules, jsonRuleCoverage{r.File, r.Line, r.Column, r.Owner, r.Field, r.Rule, r.Passed, r.Failed})
	}
	for _, suite := range run.Skipped {
		j.Skipped = append(j.Skipped, jsonSkippedSuite(suite))
	}
	for i := range run.Faults {
		for _, f := range run.Faults[i].Findings {
			j.Findings = append(j.Findings, jsonTestFinding{f.Severity, string(f.Rule), run.Faults[i].FileOf(&f), f.Line, f.Column, f.Sentence()})
		}
	}
	for _, remark := range run.Remarks {
		j.Findings = append(j.Findings, jsonTestFinding{Severity: remark.Severity, Rule: remark.Name, Message: remark.Message})
	}
	j.Summary = jsonTestSummary{len(run.Tests) - run.Failed(), run.Failed(), run.SkippedTests(), run.Coverage()}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(j)
}
