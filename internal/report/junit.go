package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// A suite's counts come before its cases, so the cases have to wait in memory.
// A file with more documents than this goes on in another suite.
const junitSuiteLimit = 1000

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"` // always 0, but some readers require it
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitOutcome `xml:"failure"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string    `xml:"message,attr,omitempty"`
	Type    diag.Rule `xml:"type,attr,omitempty"`
	Text    string    `xml:",chardata"`
}

// junitWriter writes a test suite for each file, and a case for each document.
type junitWriter struct {
	out       io.Writer
	target    release.Target
	workspace workspace
	started   bool
	suite     junitSuite
}

func init() {
	register(format{name: "junit", rank: 4, new: newJUnit})
}

func newJUnit(out io.Writer, options Options) Writer {
	return &junitWriter{out: out, target: options.Target, workspace: currentWorkspace()}
}

func (w *junitWriter) Write(result *diag.Result) error { return w.add(w.testCase(result)) }

func (w *junitWriter) add(test junitCase) error {
	if test.File != w.suite.Name || w.suite.Tests == junitSuiteLimit {
		if err := w.flush(); err != nil {
			return err
		}
		w.suite = junitSuite{Name: test.File}
	}
	w.suite.Cases = append(w.suite.Cases, test)
	w.suite.Tests++
	if test.Failure != nil {
		w.suite.Failures++
	}
	if test.Skipped != nil {
		w.suite.Skipped++
	}
	return nil
}

func (w *junitWriter) testCase(result *diag.Result) junitCase {
	var lines []string
	for i := range result.Findings {
		if f := &result.Findings[i]; f.IsShown() || f.Repeated {
			lines = append(lines, logLines(result, f, w.target))
		}
	}
	file, log := prose.Printable(w.workspace.path(result.File)), strings.Join(lines, "\n")
	test := junitCase{Name: junitName(result), Class: file, File: file, Line: result.Line}
	switch result.Verdict {
	case diag.Rejected:
		test.Failure = &junitOutcome{Text: log}
		if f := diag.FirstError(result.Findings); f != nil {
			test.Failure.Message, test.Failure.Type = sentence(result, f, w.target), f.Rule
		}
	case diag.Skipped:
		reasons := make([]string, len(result.Findings))
		for i := range result.Findings {
			reasons[i] = sentence(result, &result.Findings[i], w.target)
		}
		test.Skipped = &junitOutcome{Message: strings.Join(reasons, "; ")}
	default:
		test.Output = log
		if result.Partial {
			reason := "a built-in kind, by shape only"
			if count := result.UnknownValues(); count > 0 {
				reason = prose.Count(count, "unknown value")
			}
			test.Output = strings.TrimSpace("only partly checked: " + reason + "\n" + log)
		}
	}
	return test
}

// junitName includes the document's number, because readers merge cases of one name.
func junitName(result *diag.Result) string {
	object := objectName(result)
	if result.Render != nil {
		object = renderedName(result, &diag.Finding{})
	}
	if object == "" {
		return fmt.Sprintf("document %d", result.Document+1)
	}
	return fmt.Sprintf("%s (document %d)", object, result.Document+1)
}

func (w *junitWriter) flush() error {
	if !w.started {
		w.started = true
		if _, err := io.WriteString(w.out, xml.Header+`<testsuites name="crdsmith">`+"\n"); err != nil {
			return err
		}
	}
	if w.suite.Tests == 0 && w.suite.Output == "" {
		return nil
	}
	text, err := xml.MarshalIndent(w.suite, "  ", "  ")
	if err != nil {
		return err
	}
	_, err = w.out.Write(append(text, '\n'))
	return err
}

// summarySuite says what no document's case does. It is empty if there is nothing to say.
func (w *junitWriter) summarySuite(summary diag.Summary) junitSuite {
	suite := remarksSuite(summary.Remarks)
	if len(summary.Remarks)+summary.Ignored+summary.Excluded+summary.Updates+summary.RemoteCharts > 0 {
		suite.Output += plainSummary(summary, w.target)
	}
	return suite
}

func remarksSuite(remarks []diag.Remark) junitSuite {
	suite := junitSuite{Name: "crdsmith"}
	for _, remark := range remarks {
		message := prose.Printable(remark.Message)
		suite.Output += message + "\n"
		if remark.Severity == diag.Error {
			suite.Cases = append(suite.Cases, junitCase{Name: remark.Name, Class: suite.Name, Failure: &junitOutcome{Message: message}})
		}
	}
	suite.Tests, suite.Failures = len(suite.Cases), len(suite.Cases)
	return suite
}

func (w *junitWriter) Close(summary diag.Summary) error { return w.end(w.summarySuite(summary)) }

func (w *junitWriter) end(last junitSuite) error {
	if err := w.flush(); err != nil {
		return err
	}
	w.suite = last
	if err := w.flush(); err != nil {
		return err
	}
	_, err := io.WriteString(w.out, "</testsuites>\n")
	return err
}
