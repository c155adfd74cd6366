package report

import (
	"encoding/json"
	"encoding/xml"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// awkward holds what has a meaning in one of the formats.
const awkward = "a:b %0A,c#?\r\n::error::]]><&\"\x00\x1b\xff名"

// sampleResults has every verdict, findings that are left out, and one without a position.
func sampleResults() []diag.Result {
	fault := diag.Errorf(diag.Enum, nil, "%s", awkward)
	fault.Position = diag.Position{Line: 3, Column: 5}
	note := diag.Related{File: awkward, Message: awkward}
	fault.Related = []diag.Related{note, note}
	folded := diag.Errorf(diag.Enum, nil, "a consequence")
	folded.Folded = true
	return []diag.Result{
		{File: awkward, Kind: awkward, Name: awkward, Verdict: diag.Rejected, Findings: []diag.Finding{folded, fault}},
		{File: "-", Verdict: diag.Accepted, Findings: []diag.Finding{diag.Warningf(diag.DuplicateObject, nil, "twice")}},
		{File: "t.yaml", Verdict: diag.Skipped, Findings: []diag.Finding{diag.Warningf(diag.Template, nil, "a template")}},
	}
}

func render(t *testing.T, format string, results []diag.Result) string {
	t.Helper()
	target, err := release.Parse("1.34")
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	writer, err := New(format, &out, Options{Target: target})
	if err != nil {
		t.Fatal(err)
	}
	var summary diag.Summary
	for i := range results {
		summary.Add(&results[i])
		if err := writer.Write(&results[i]); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(summary); err != nil {
		t.Fatal(err)
	}
	if text := out.String(); !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\x1b\r") {
		t.Errorf("raw bytes got through: %q", text)
	}
	return out.String()
}

func TestSARIFKeepsUsersText(t *testing.T) {
	var log struct {
		Runs []struct {
			Results []sarifResult
			Tool    struct{ Driver sarifDriver }
		}
	}
	if err := json.Unmarshal([]byte(render(t, "sarif", sampleResults())), &log); err != nil {
		t.Fatal(err)
	}
	run := log.Runs[0]
	if len(run.Results) != 2 || len(run.Results[0].RelatedLocations) != 2 {
		t.Fatalf("want the two shown findings, the first with two notes, got %+v", run.Results)
	}
	first := run.Results[0]
	if first.Message.Text != prose.Printable(awkward) {
		t.Errorf("got message %q", first.Message.Text)
	}
	uri, err := url.Parse(first.Locations[0].Physical.Artifact.URI)
	if err != nil || uri.Scheme != "" || strings.TrimPrefix(uri.Path, "./") != awkward {
		t.Errorf("the URI does not lead back to the file: %v, %v", uri, err)
	}
	if !slices.ContainsFunc(run.Tool.Driver.Rules, func(r sarifRule) bool { return r.ID == first.RuleID && r.Help.Text != "" }) {
		t.Errorf("no help for %s", first.RuleID)
	}
}

func TestSARIFMessagesHoldNoMarkup(t *testing.T) {
	for text, want := range map[string]string{
		"spec.ports[0] is wrong": "spec.ports[0] is wrong",
		"must match a{0}":        "must match a{{0}}",
		`not [here\](1)`:         `not \[here\\\](1)`,
	} {
		if got := sarifMessage(text).Text; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSARIFPathsAreRelativeInsideTheWorkspace(t *testing.T) {
	dir := t.TempDir()
	w := sarifWriter{workspace: workspace(filepath.Join(dir, "repo"))}
	uri := func(file string) string { return w.physical(file, diag.Position{}).Artifact.URI }
	for _, file := range []string{"./x/a b.yaml", filepath.Join(dir, "repo", "x", "a b.yaml")} {
		if got := uri(file); got != "x/a%20b.yaml" {
			t.Errorf("%s: got %s", file, got)
		}
	}
	if got := uri(filepath.Join(dir, "a.yaml")); !strings.HasPrefix(got, "file:///") {
		t.Errorf("outside the workspace: got %s", got)
	}
}

func junitSuites(t *testing.T, results []diag.Result) []junitSuite {
	t.Helper()
	var report struct {
		Suites []junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(render(t, "junit", results)), &report); err != nil {
		t.Fatal(err)
	}
	return report.Suites
}

func TestJUnitKeepsUsersText(t *testing.T) {
	suites := junitSuites(t, sampleResults())
	if len(suites) != 3 || suites[0].Failures != 1 || suites[1].Failures != 0 || suites[2].Skipped != 1 {
		t.Fatalf("got %+v", suites)
	}
	if failure := suites[0].Cases[0].Failure; failure.Message != prose.Printable(awkward) || strings.Contains(failure.Text, "consequence") {
		t.Errorf("got failure %+v", failure)
	}
	if got := suites[1].Cases[0].Output; !strings.Contains(got, "warning: twice") {
		t.Errorf("got output %q", got)
	}
	if got := suites[2].Cases[0].Skipped.Message; got != "a template" {
		t.Errorf("got reason %q", got)
	}
}

func TestJUnitSplitsLongFiles(t *testing.T) {
	suites := junitSuites(t, slices.Repeat([]diag.Result{{File: "-", Verdict: diag.Accepted}}, junitSuiteLimit+1))
	if len(suites) != 2 || len(suites[0].Cases) != junitSuiteLimit || suites[1].Tests != 1 {
		t.Errorf("got %d suites", len(suites))
	}
}

func TestGitHubKeepsUsersText(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(render(t, "github", sampleResults())), "\n")
	if len(lines) != 3 {
		t.Fatalf("want two commands and the counts, got %q", lines)
	}
	want := `::error file=a%3Ab %250A%2Cc#?%0D%0A%3A%3Aerror%3A%3A]]><&"\x00\x1b` + "\ufffd名,line=3,col=5,title=crdsmith enum::a:b %250A,"
	if !strings.HasPrefix(lines[0], want) || strings.Count(lines[0], "%0A  ") != 2 {
		t.Errorf("got  %s\nwant %s, and two notes", lines[0], want)
	}
	if !strings.HasPrefix(lines[1], "::warning title=crdsmith duplicate-object::<stdin>:") {
		t.Errorf("standard input is no file to annotate: %s", lines[1])
	}
}

func TestReportsOfNothingAreWellFormed(t *testing.T) {
	if text := render(t, "sarif", nil); !json.Valid([]byte(text)) {
		t.Errorf("got %s", text)
	}
	if suites := junitSuites(t, nil); len(suites) != 0 {
		t.Errorf("got %+v", suites)
	}
}

func TestRenderedStreamsNameTheirSource(t *testing.T) {
	findings := []diag.Finding{diag.Errorf(diag.Enum, nil, "wrong")}
	results := []diag.Result{
		{File: "-", Template: "shop/templates/a.yaml", Verdict: diag.Rejected, Findings: findings},
		{File: "-", Kind: "Backup", Namespace: "shop", Name: "b", Verdict: diag.Rejected, Findings: findings},
	}
	for _, format := range []string{"sarif", "junit", "github"} {
		text := render(t, format, results)
		if !strings.Contains(text, "wrong (from shop/templates/a.yaml)") || !strings.Contains(text, "wrong (in Backup shop/b)") {
			t.Errorf("%s: got %s", format, text)
		}
	}
}
