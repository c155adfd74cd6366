package report

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// The keys below are a promise to scripts: add to them, and never change one.

type jsonResult struct {
	File       string         `json:"file"`
	Document   int            `json:"document"`
	Line       int            `json:"line"`
	APIVersion string         `json:"apiVersion"`
	Kind       string         `json:"kind"`
	Namespace  string         `json:"namespace"`
	Name       string         `json:"name"`
	Verdict    diag.Verdict   `json:"verdict"`
	Update     bool           `json:"update,omitempty"`
	Partial    bool           `json:"partial,omitempty"`
	Template   string         `json:"template,omitempty"`
	Render     *jsonRender    `json:"render,omitempty"`
	ThirdParty bool           `json:"thirdParty,omitempty"`
	WholeFrom  string         `json:"wholeFrom,omitempty"`
	Findings   []jsonFinding  `json:"findings"`
	Stored     map[string]any `json:"stored,omitempty"`
}

type jsonRender struct {
	Tool   diag.Tool `json:"tool"`
	Root   string    `json:"root"`
	Values []string  `json:"values,omitempty"`
	By     string    `json:"by,omitempty"`
}

type jsonFinding struct {
	Severity      diag.Severity `json:"severity"`
	Rule          diag.Rule     `json:"rule"`
	Field         string        `json:"field"`
	Path          diag.Path     `json:"path"`
	Message       string        `json:"message"`
	ServerMessage string        `json:"serverMessage,omitempty"`
	File          string        `json:"file,omitempty"`
	Line          int           `json:"line"`
	Column        int           `json:"column"`
	EndLine       int           `json:"endLine"`
	EndColumn     int           `json:"endColumn"`
	Edits         []jsonEdit    `json:"edits,omitempty"`
	Related       []jsonRelated `json:"related,omitempty"`
	Consequence   bool          `json:"consequence,omitempty"`
	Fixable       bool          `json:"fixable,omitempty"`
	Releases      []string      `json:"releases,omitempty"`
	Roots         int           `json:"roots,omitempty"`
	Repeated      bool          `json:"repeated,omitempty"`
}

type jsonEdit struct {
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndLine   int    `json:"endLine"`
	EndColumn int    `json:"endColumn"`
	Text      string `json:"text"`
}

type jsonRelated struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
}

type jsonSummary struct {
	Accepted int `json:"accepted"`
	Rejected int `json:"rejected"`
	Skipped  int `json:"skipped"`
	Partial  int `json:"partial,omitempty"`
	Updates  int `json:"updates,omitempty"`
	Ignored  int `json:"ignored,omitempty"`
	Excluded int `json:"excluded,omitempty"`

	Roots         int `json:"roots,omitempty"`
	Unrendered    int `json:"unrendered,omitempty"`
	RemoteCharts  int `json:"remoteCharts,omitempty"`
	UnknownValues int `json:"unknownValues,omitempty"`
}

type jsonRemark struct {
	Severity diag.Severity `json:"severity"`
	Name     string        `json:"name"`
	Message  string        `json:"message"`
}

// jsonWriter writes one JSON object, with a line for each result.
type jsonWriter struct {
	out     io.Writer
	target  release.Target
	started bool
	buffer  bytes.Buffer
}

func init() {
	register(format{name: "json", rank: 2, new: newJSON})
}

func newJSON(out io.Writer, options Options) Writer {
	return &jsonWriter{out: out, target: options.Target}
}

const jsonOpening = `{"results": [`

func (w *jsonWriter) Write(result *diag.Result) error {
	findings := make([]jsonFinding, len(result.Findings))
	for i, f := range result.Findings {
		findings[i] = jsonFinding{
			Severity: f.Severity, Rule: f.Rule, Field: f.Field, Path: append(diag.Path{}, f.Path...),
			Message: f.Sentence(), ServerMessage: f.Server,
			Line: f.Line, Column: f.Column, EndLine: f.EndLine, EndColumn: f.EndColumn,
			Consequence: f.Folded, Fixable: f.Fixable, Releases: f.Releases, Roots: f.Roots, Repeated: f.Repeated,
		}
		if f.File != result.File {
			findings[i].File = f.File
		}
		for _, edit := range f.Edits {
			findings[i].Edits = append(findings[i].Edits, jsonEdit(edit))
		}
		for _, r := range f.Related {
			findings[i].Related = append(findings[i].Related, jsonRelated{r.File, r.Line, r.Column, r.Message})
		}
	}
	var render *jsonRender
	if r := result.Render; r != nil {
		render = &jsonRender{r.Tool, r.Root, r.Values, r.By}
	}
	before := ",\n"
	if !w.started {
		w.started, before = true, jsonOpening+"\n"
	}
	return writeJSON(w.out, &w.buffer, before, jsonResult{
		File: result.File, Document: result.Document, Line: result.Line,
		APIVersion: result.APIVersion, Kind: result.Kind, Namespace: result.Namespace, Name: result.Name,
		Verdict: result.Verdict, Update: result.Update, Partial: result.Partial, Template: result.Template,
		Render: render, ThirdParty: result.ThirdParty,
		WholeFrom: wholeFrom(w.target, result.Support), Findings: findings, Stored: result.Stored,
	}, "")
}

func (w *jsonWriter) Close(summary diag.Summary) error {
	before := "\n"
	if !w.started {
		before = jsonOpening
	}
	before += "], "
	if len(summary.Remarks) > 0 {
		remarks := make([]jsonRemark, len(summary.Remarks))
		for i, remark := range summary.Remarks {
			remarks[i] = jsonRemark(remark)
		}
		if err := writeJSON(w.out, &w.buffer, before+`"remarks": `, remarks, ""); err != nil {
			return err
		}
		before = ", "
	}
	return writeJSON(w.out, &w.buffer, before+`"summary": `, jsonSummary{
		Accepted: summary.Accepted, Rejected: summary.Rejected, Skipped: summary.Skipped,
		Partial: summary.Partial, Updates: summary.Updates, Ignored: summary.Ignored, Excluded: summary.Excluded,
		Roots: summary.Roots, Unrendered: summary.Unrendered, RemoteCharts: summary.RemoteCharts, UnknownValues: summary.UnknownValues,
	}, "}\n")
}

// writeJSON writes a value on one line, between two texts.
func writeJSON[T any](out io.Writer, buffer *bytes.Buffer, before string, value T, after string) error {
	buffer.Reset()
	buffer.WriteString(before)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	buffer.Truncate(buffer.Len() - len("\n"))
	buffer.WriteString(after)
	_, err := out.Write(buffer.Bytes())
	return err
}
