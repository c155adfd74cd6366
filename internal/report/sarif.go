package report

import (
	"bytes"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

const sarifOpening = `{"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
"version": "2.1.0", "runs": [{"columnKind": "unicodeCodePoints", "results": [`

type sarifResult struct {
	RuleID           diag.Rule       `json:"ruleId"`
	Level            diag.Severity   `json:"level"`
	Message          sarifText       `json:"message"`
	Locations        []sarifLocation `json:"locations"`
	RelatedLocations []sarifLocation `json:"relatedLocations,omitempty"`
	Fixes            []sarifFix      `json:"fixes,omitempty"`
}

type sarifFix struct {
	Description sarifText     `json:"description"`
	Changes     []sarifChange `json:"artifactChanges"`
}

type sarifChange struct {
	Artifact     sarifArtifact      `json:"artifactLocation"`
	Replacements []sarifReplacement `json:"replacements"`
}

type sarifReplacement struct {
	Deleted  sarifRegion `json:"deletedRegion"`
	Inserted sarifText   `json:"insertedContent"`
}

type sarifText struct {
	Text     string `json:"text"`
	Markdown string `json:"markdown,omitempty"`
}

type sarifLocation struct {
	ID       int           `json:"id,omitempty"` // keeps related locations distinct, as the schema requires
	Physical sarifPhysical `json:"physicalLocation"`
	Message  sarifText     `json:"message,omitzero"`
}

type sarifPhysical struct {
	Artifact sarifArtifact `json:"artifactLocation"`
	Region   sarifRegion   `json:"region,omitzero"`
}

type sarifArtifact struct {
	URI string `json:"uri"`
}

type sarifRegion struct {
	StartLine   int `json:"startLine"`
	StartColumn int `json:"startColumn,omitempty"`
	EndLine     int `json:"endLine,omitempty"`
	EndColumn   int `json:"endColumn,omitempty"`
}

type sarifInvocation struct {
	Successful    bool                `json:"executionSuccessful"`
	Notifications []sarifNotification `json:"toolExecutionNotifications"`
}

type sarifNotification struct {
	Level   string    `json:"level"`
	Message sarifText `json:"message"`
}

type sarifDriver struct {
	Name           string      `json:"name"`
	Version        string      `json:"version,omitempty"`
	InformationURI string      `json:"informationUri"`
	Rules          []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID               diag.Rule `json:"id"`
	ShortDescription sarifText `json:"shortDescription"`
	FullDescription  sarifText `json:"fullDescription"`
	Help             sarifText `json:"help"`
}

// sarifWriter writes a SARIF 2.1.0 log of one run, with a line for each finding.
type sarifWriter struct {
	selection
	out       io.Writer
	target    release.Target
	version   string
	workspace workspace
	buffer    bytes.Buffer
}

func init() {
	register(format{name: "sarif", rank: 3, new: newSARIF})
}

func newSARIF(out io.Writer, options Options) Writer {
	return &sarifWriter{selection: newSelection(), out: out, target: options.Target, version: options.Version, workspace: currentWorkspace()}
}

func (w *sarifWriter) finding(result *diag.Result, f *diag.Finding) sarifResult {
	entry := sarifResult{
		RuleID: f.Rule, Level: f.Severity, Message: sarifMessage(sentence(result, f, w.target)),
		Locations: []sarifLocation{{Physical: w.physical(result.FileOf(f), f.Position)}},
	}
	for i, related := range f.Related {
		entry.RelatedLocations = append(entry.RelatedLocations, sarifLocation{
			ID: i + 1, Physical: w.physical(related.File, related.Position), Message: sarifMessage(prose.Printable(related.Message)),
		})
	}
	if len(f.Edits) > 0 {
		entry.Fixes = []sarifFix{sarifFixOf(f, entry.Locations[0].Physical.Artifact)}
	}
	return entry
}

func sarifFixOf(f *diag.Finding, file sarifArtifact) sarifFix {
	change := sarifChange{Artifact: file}
	for _, edit := range f.Edits {
		change.Replacements = append(change.Replacements, sarifReplacement{
			Deleted:  sarifRegion{edit.Line, edit.Column, edit.EndLine, edit.EndColumn},
			Inserted: sarifText{Text: edit.Text},
		})
	}
	return sarifFix{Description: sarifMessage(prose.Printable("write " + f.Edits[0].Text)), Changes: []sarifChange{change}}
}

func (w *sarifWriter) physical(file string, position diag.Position) sarifPhysical {
	uri := url.URL{Path: w.workspace.path(file)}
	if filepath.IsAbs(uri.Path) {
		// A Windows path starts with its drive, and a URI's with a slash.
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	if position.Line == 0 {
		return sarifPhysical{Artifact: sarifArtifact{uri.String()}}
	}
	return sarifPhysical{sarifArtifact{uri.String()}, sarifRegion{position.Line, position.Column, position.EndLine, position.EndColumn}}
}

var (
	sarifBraces   = strings.NewReplacer("{", "{{", "}", "}}")
	sarifBrackets = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
)

// sarifMessage escapes what SARIF reads as markup even in plain text: {0} is a
// placeholder, and [text](target) is a link.
func sarifMessage(text string) sarifText {
	if strings.Contains(text, "](") {
		text = sarifBrackets.Replace(text)
	}
	return sarifText{Text: sarifBraces.Replace(text)}
}

// invocation holds what is said of the run as a whole.
func (w *sarifWriter) invocation(summary diag.Summary, omitted string) sarifInvocation {
	run := sarifInvocation{Successful: true}
	notify := func(level, message string) {
		run.Notifications = append(run.Notifications, sarifNotification{level, sarifMessage(prose.Printable(message))})
	}
	for _, remark := range summary.Remarks {
		notify(string(remark.Severity), remark.Message)
		run.Successful = run.Successful && remark.Severity != diag.Error
	}
	if omitted != "" {
		notify(string(diag.Warning), omitted)
	}
	for line := range strings.Lines(plainSummary(summary, w.target)) {
		notify("note", strings.TrimSpace(line))
	}
	return run
}

func (w *sarifWriter) Close(summary diag.Summary) error {
	if _, err := io.WriteString(w.out, sarifOpening); err != nil {
		return err
	}
	entries, omitted := w.entries()
	before := "\n"
	for _, e := range entries {
		if err := writeJSON(w.out, &w.buffer, before, w.finding(&e.result, &e.finding), ""); err != nil {
			return err
		}
		before = ",\n"
	}
	if err := writeJSON(w.out, &w.buffer, "\n"+`], "invocations": [`, w.invocation(summary, omitted), "\n"); err != nil {
		return err
	}
	driver := sarifDriver{Name: "crdsmith", Version: w.version, InformationURI: "https://github.com/crdsmith/crdsmith"}
	for _, entry := range diag.Catalogue() {
		help := entry.Summary + " " + entry.Detail
		driver.Rules = append(driver.Rules, sarifRule{
			ID: entry.Rule, ShortDescription: sarifText{Text: entry.Summary},
			FullDescription: sarifText{Text: help}, Help: sarifText{Text: help, Markdown: help},
		})
	}
	return writeJSON(w.out, &w.buffer, `], "tool": {"driver": `, driver, "}}]}\n")
}
