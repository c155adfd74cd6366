package report

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// TestFormats lists the formats of a test run.
var TestFormats = []string{"text", "json", "junit", "github"}

// TestOptions add to the Options what only a test run has.
type TestOptions struct {
	Options
	// IsSelection says that only some tests ran, so that rules without a test are expected.
	IsSelection bool
	// Verbose lists every test that passed, and every rule that is not covered.
	Verbose bool
}

// Tests writes a test run in one of TestFormats.
func Tests(out io.Writer, format string, run *diag.TestRun, options TestOptions) error {
	switch format {
	case "text":
		return testsAsText(out, run, options)
	case "json":
		return testsAsJSON(out, run)
	case "junit":
		return testsAsJUnit(out, run, options)
	case "github":
		return testsAsGitHub(out, run, options)
	}
	return fmt.Errorf("unknown output format %q: use %s", format, prose.List(TestFormats, "or"))
}

// maxUncovered is how many rules the text lists unless it is verbose.
const maxUncovered = 20

// testsAsText writes the failures last, so that they stay on the screen.
func testsAsText(out io.Writer, run *diag.TestRun, options TestOptions) error {
	t := NewText(out, options.Options)
	var text strings.Builder
	for i := range run.Faults {
		for _, f := range run.Faults[i].Findings {
			if f.IsShown() {
				t.finding(&text, &run.Faults[i], &f)
			}
		}
	}
	listed := text.Len()
	for _, test := range run.Tests {
		if options.Verbose && len(test.Failures) == 0 {
			fmt.Fprintf(&text, "%s %s %s\n", t.paint(bold, placeOfLine(test.File, test.Line)+":"), t.paint(green, "passed:"), prose.Printable(test.Name))
		}
	}
	for _, suite := range run.Skipped {
		fmt.Fprintf(&text, "%s %s %s\n", t.paint(bold, placeOfLine(suite.File, suite.Line)+":"), t.paint(yellow, "skipped:"), skippedSentence(suite))
	}
	if options.Verbose || !options.IsSelection {
		t.uncovered(&text, run, options)
	}
	if text.Len() > listed {
		text.WriteByte('\n')
	}
	t.failures(&text, run)
	for _, remark := range run.Remarks {
		color := map[diag.Severity]style{diag.Error: red, diag.Warning: yellow}[remark.Severity]
		fmt.Fprintf(&text, "%s %s\n", t.paint(color, string(remark.Severity)+":"), prose.Printable(remark.Message))
	}
	text.WriteString(t.testSummary(run, options.Target))
	_, err := io.WriteString(out, text.String())
	return err
}

func placeOfLine(file string, line int) string {
	return place(file, diag.Position{}) + ":" + strconv.Itoa(line)
}

func skippedSentence(suite diag.SkippedSuite) string {
	return "this suite of " + prose.Count(suite.Tests, "test") + " was not run, because " + prose.Printable(suite.Reason)
}

func (t *Text) uncovered(text *strings.Builder, run *diag.TestRun, options TestOptions) {
	count := 0
	for i := range run.Rules {
		rule := &run.Rules[i]
		if rule.IsCovered() {
			continue
		}
		if count++; count <= maxUncovered || options.Verbose {
			fmt.Fprintf(text, "%s %s %s\n", t.paint(bold, place(rule.File, rule.Position)+":"), t.paint(yellow, "not covered:"), uncoveredSentence(rule))
		}
	}
	if count > maxUncovered && !options.Verbose {
		fmt.Fprintf(text, "... and %d more, which --verbose lists\n", count-maxUncovered)
	}
}

func uncoveredSentence(rule *diag.RuleCoverage) string {
	lack := "no test reaches"
	switch {
	case rule.Passed > 0:
		lack = "no test breaks"
	case rule.Failed > 0:
		lack = "no test passes"
	}
	return lack + " " + prose.Printable(prose.Shorten(strings.Join(strings.Fields(rule.Rule), " "), 100))
}

// failures shows a fault of a whole suite, such as a missing CRD, with the first test only.
func (t *Text) failures(text *strings.Builder, run *diag.TestRun) {
	type cause struct {
		file, says   string
		line, column int
	}
	causeOf := func(test *diag.Test, f *diag.TestFailure) cause {
		if f.Rule == diag.DefinitionRefused && len(f.Related) > 0 {
			return cause{f.Related[0].File, fmt.Sprint(f.Related[0].Message, f.Releases), f.Related[0].Line, f.Related[0].Column}
		}
		return cause{test.File, fmt.Sprint(f.Message, f.Releases, f.Diff), f.Line, f.Column}
	}
	testsOf, isShown := map[cause]int{}, map[cause]bool{}
	for i := range run.Tests {
		for _, f := range run.Tests[i].Failures {
			testsOf[causeOf(&run.Tests[i], &f)]++
		}
	}
	for i := range run.Tests {
		test := &run.Tests[i]
		for _, f := range test.Failures {
			if c := causeOf(test, &f); !isShown[c] {
				isShown[c] = true
				t.failure(text, test, &f, testsOf[c]-1)
			}
		}
	}
}

func (t *Text) failure(text *strings.Builder, test *diag.Test, f *diag.TestFailure, others int) {
	name := prose.Printable(test.Name)
	if others > 0 {
		name += t.paint(faint, " (and "+prose.Count(others, "other test")+")")
	}
	fmt.Fprintf(text, "%s %s %s\n", t.paint(bold, placeOfLine(test.File, test.Line)+":"), t.paint(red, "failed:"), name)
	fmt.Fprintf(text, "  %s %s %s %s\n", t.paint(bold, place(test.File, f.Position)+":"), t.paint(red, "error:"), failureSentence(f), t.paint(faint, "["+string(f.Rule)+"]"))
	if f.Diff == nil {
		t.excerpt(text, f.Position, red)
	}
	for _, line := range diffLines(f) {
		color := map[diag.DiffSide]style{diag.Expected: red, diag.Actual: green, diag.InBoth: faint}[line.Side]
		fmt.Fprintf(text, "    %s\n", t.paint(color, line.Text))
	}
	if f.Repair != "" {
		fmt.Fprintf(text, "  %s %s\n", t.paint(green, "help:"), prose.Printable(f.Repair))
	}
	for _, related := range f.Related {
		fmt.Fprintf(text, "  %s %s %s\n", t.paint(bold, place(related.File, related.Position)+":"), t.paint(cyan, "note:"), prose.Printable(related.Message))
		t.excerpt(text, related.Position, cyan)
	}
	text.WriteByte('\n')
}

func failureSentence(f *diag.TestFailure) string {
	if f.Releases == nil {
		return prose.Printable(f.Message)
	}
	return prose.Printable(f.Message) + " (on " + release.Span(f.Releases) + ")"
}

// diffLines marks each line with its side. It names the sides of a diff of messages, and heads one of objects.
func diffLines(f *diag.TestFailure) (lines []diag.DiffLine) {
	names := map[diag.DiffSide]string{diag.Expected: "expected: ", diag.Actual: "server:   "}
	if f.DiffsObjects {
		lines = []diag.DiffLine{{Side: diag.Expected, Text: "--- expected"}, {Side: diag.Actual, Text: "+++ stored"}}
		names = nil
	}
	for _, line := range f.Diff {
		lines = append(lines, diag.DiffLine{Side: line.Side, Text: string(line.Side) + " " + names[line.Side] + prose.Printable(line.Text)})
	}
	return lines
}

// Failures returns why a test failed, as plain text.
func Failures(test *diag.Test) string {
	var lines []string
	for i := range test.Failures {
		f := &test.Failures[i]
		lines = append(lines, place(test.File, f.Position)+": "+failureSentence(f))
		for _, line := range diffLines(f) {
			lines = append(lines, "  "+line.Text)
		}
		if f.Repair != "" {
			lines = append(lines, "  help: "+prose.Printable(f.Repair))
		}
		for _, related := range f.Related {
			lines = append(lines, "  "+place(related.File, related.Position)+": note: "+prose.Printable(related.Message))
		}
	}
	return strings.Join(lines, "\n")
}

// Percent rounds down, so that 100% means all.
func Percent(share float64) string {
	return strconv.FormatFloat(math.Floor(share*10)/10, 'f', -1, 64) + "%"
}

func (p palette) testSummary(run *diag.TestRun, target release.Target) string {
	failed := fmt.Sprintf("%d failed", run.Failed())
	if run.Failed() > 0 {
		failed = p.paint(red, failed)
	}
	line := fmt.Sprintf("%s on Kubernetes %s: %d passed, %s", prose.Count(len(run.Tests)+run.SkippedTests(), "test"), target, len(run.Tests)-run.Failed(), failed)
	if len(run.Skipped) > 0 {
		line += fmt.Sprintf(", %d skipped", run.SkippedTests())
	}
	if len(run.Rules) > 0 {
		line += fmt.Sprintf("; %d of %s covered (%s)", run.Covered(), prose.Count(len(run.Rules), "rule"), Percent(run.Coverage()))
	}
	return line + "\n"
}
