package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// testsAsJUnit writes a test suite for each file, and a last one for what belongs to no test.
func testsAsJUnit(out io.Writer, run *diag.TestRun, options TestOptions) error {
	w := &junitWriter{out: out, target: options.Target, workspace: currentWorkspace()}
	var cases []junitCase
	named := map[[2]string]bool{}
	for i, test := range run.Tests {
		c := w.placedCase(test.File, test.Line, test.Name)
		// Readers merge cases of one name.
		if named[[2]string{c.File, c.Name}] {
			c.Name += fmt.Sprintf(" (line %d)", test.Line)
		}
		named[[2]string{c.File, c.Name}] = true
		if len(test.Failures) > 0 {
			c.Failure = &junitOutcome{Message: failureSentence(&test.Failures[0]), Type: test.Failures[0].Rule, Text: Failures(&run.Tests[i])}
		}
		cases = append(cases, c)
	}
	for _, suite := range run.Skipped {
		c := w.placedCase(suite.File, suite.Line, fmt.Sprintf("the suite at line %d", suite.Line))
		c.Skipped = &junitOutcome{Message: skippedSentence(suite)}
		cases = append(cases, c)
	}
	var log strings.Builder
	for i := range run.Faults {
		if c := w.testCase(&run.Faults[i]); c.Failure != nil {
			cases = append(cases, c)
		} else {
			log.WriteString(c.Output + "\n")
		}
	}
	for _, c := range cases {
		if err := w.add(c); err != nil {
			return err
		}
	}
	for i := range run.Rules {
		if rule := &run.Rules[i]; !rule.IsCovered() {
			fmt.Fprintf(&log, "%s: not covered: %s\n", place(rule.File, rule.Position), uncoveredSentence(rule))
		}
	}
	last := remarksSuite(run.Remarks)
	last.Output = log.String() + last.Output + palette(false).testSummary(run, options.Target)
	return w.end(last)
}

func (w *junitWriter) placedCase(file string, line int, name string) junitCase {
	file = prose.Printable(w.workspace.path(file))
	return junitCase{Name: prose.Printable(name), Class: file, File: file, Line: line}
}

// testsAsGitHub writes an annotation for each failed test, and a warning for each rule that is not covered.
func testsAsGitHub(out io.Writer, run *diag.TestRun, options TestOptions) error {
	w := &githubWriter{workspace: currentWorkspace()}
	var text strings.Builder
	annotate := func(severity diag.Severity, file string, f *diag.Finding, message string) {
		writeCommand(&text, string(severity), w.properties(file, f), message)
	}
	for i, test := range run.Tests {
		if len(test.Failures) > 0 {
			annotate(diag.Error, test.File, &test.Failures[0].Finding, "failed: "+prose.Printable(test.Name)+"\n"+Failures(&run.Tests[i]))
		}
	}
	for _, remark := range run.Remarks {
		writeCommand(&text, string(remark.Severity), "title=crdsmith "+remark.Name, prose.Printable(remark.Message))
	}
	for i := range run.Faults {
		result := &run.Faults[i]
		for _, f := range result.Findings {
			if f.IsShown() {
				annotate(f.Severity, result.FileOf(&f), &f, logLines(result, &f, options.Target))
			}
		}
	}
	for _, suite := range run.Skipped {
		at := diag.Finding{Rule: "skipped", Position: diag.Position{Line: suite.Line}}
		annotate(diag.Warning, suite.File, &at, placeOfLine(suite.File, suite.Line)+": "+skippedSentence(suite))
	}
	for i := range run.Rules {
		if rule := &run.Rules[i]; !rule.IsCovered() {
			annotate(diag.Warning, rule.File, &diag.Finding{Rule: "coverage", Position: rule.Position}, place(rule.File, rule.Position)+": "+uncoveredSentence(rule))
		}
	}
	text.WriteString(palette(false).testSummary(run, options.Target))
	_, err := io.WriteString(out, strings.ToValidUTF8(text.String(), "\ufffd"))
	return err
}
