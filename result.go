package crdsmith

import (
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// A Verdict is the answer for one document.
type Verdict string

// The verdicts.
const (
	Accepted Verdict = "accepted"
	Rejected Verdict = "rejected" // over a range, by at least one release
	Skipped  Verdict = "skipped"  // not checked; a finding says why
)

// Severity says whether the server refuses what a finding describes.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Result is the verdict on one document, with its reasons.
type Result struct {
	File string
	// Document counts from 0 in each file. Empty documents do not count, and
	// each item of a List does.
	Document int
	Line     int

	APIVersion, Kind, Namespace, Name string

	Verdict Verdict
	// Update says that the document was judged against one in [Options.Old].
	Update bool
	// Partial says that a part was left unchecked, such as all but the shape
	// of a built-in kind without [Options.BuiltIn].
	Partial  bool
	Findings []Finding
	// Stored is an accepted object as the server would keep it, without the
	// metadata that the server generates. See [Options.Stored].
	Stored map[string]any
	// Refusal is the error that a client gets for a rejected object, with its
	// causes in a fixed order. Only [Checker.Write] sets it.
	Refusal string
}

// A Finding is one fault or remark.
type Finding struct {
	Severity Severity
	// Rule is a stable name, such as "unknown-field".
	Rule string
	// Field is the server's own spelling of the place.
	Field string
	// Path is the same place in the document: a string for each key, and an
	// int for each list index.
	Path []any
	// Message says what is wrong and, where that is known, how to repair it.
	// Its wording may change.
	Message string
	// ServerMessage is the server's own words, where it has any.
	ServerMessage string
	// Line and Column count from 1, and columns are Unicode code points.
	Line, Column int
	// EndLine and EndColumn are just past the end of the key or value.
	EndLine, EndColumn int
	// Edits repair the finding. It has them only where the repair is certain.
	Edits   []Edit
	Related []Related
	// Consequence says that repairing another finding also removes this one.
	Consequence bool
	// Releases lists where the finding holds, if a range was checked.
	Releases []string
}

// An Edit replaces the text from Line and Column up to, but not including,
// EndLine and EndColumn, in the file of its result.
type Edit struct {
	Line, Column       int
	EndLine, EndColumn int
	Text               string
}

// Related is another place that explains a finding, such as a rule in a CRD.
type Related struct {
	File         string
	Line, Column int
	Message      string
}

func newResult(r *diag.Result) Result {
	result := Result{
		File: r.File, Document: r.Document, Line: r.Line,
		APIVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name,
		Verdict: Verdict(r.Verdict), Update: r.Update, Partial: r.Partial, Stored: r.Stored,
	}
	for i := range r.Findings {
		result.Findings = append(result.Findings, newFinding(&r.Findings[i]))
	}
	return result
}

func newFinding(f *diag.Finding) Finding {
	finding := Finding{
		Severity: Severity(f.Severity), Rule: string(f.Rule), Field: f.Field, Message: f.Sentence(), ServerMessage: f.Server,
		Line: f.Line, Column: f.Column, EndLine: f.EndLine, EndColumn: f.EndColumn,
		Consequence: f.Folded, Releases: slices.Clone(f.Releases),
	}
	for _, step := range f.Path {
		if step.IsIndex {
			finding.Path = append(finding.Path, step.Index)
		} else {
			finding.Path = append(finding.Path, step.Key)
		}
	}
	for _, edit := range f.Edits {
		finding.Edits = append(finding.Edits, Edit(edit))
	}
	for _, r := range f.Related {
		finding.Related = append(finding.Related, Related{r.File, r.Line, r.Column, r.Message})
	}
	return finding
}
