// Package diag defines what crdsmith reports: findings, the paths and
// positions they point at, and the catalogue of rules they belong to.
package diag

import (
	"cmp"
	"fmt"
	"slices"
)

// Severity says whether the server refuses what a finding describes.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// An Anchor says which part of the entry at a path a finding is about.
type Anchor int

// The anchors.
const (
	AtValue Anchor = iota
	AtKey
	AtDocument // no single line is at fault
)

// A Position is a place in a file. Both numbers start at 1, and columns count
// Unicode code points.
type Position struct {
	Line, Column       int
	EndLine, EndColumn int // just past the last character
	Excerpt            Excerpt
}

// An Edit replaces the text from one place up to another, counted as in a Position.
type Edit struct {
	Line, Column       int
	EndLine, EndColumn int
	Text               string
}

// An Excerpt is a source line, or a window on a long one, with a marked span.
type Excerpt struct {
	Before, Marked, After string
}

// Related is another place that explains a finding.
type Related struct {
	File string
	Path Path // in that file's document, where known
	Position
	Message string
}

// A Finding is one fault or remark.
type Finding struct {
	Severity Severity
	Rule     Rule
	Field    string // the server's spelling
	Path     Path   // the same place in the user's document
	Anchor   Anchor
	Position // zero until the finding is located, and where a rendered value's line cannot be told
	// File is set in a rendered object, whose values come from several files.
	File string

	Message string // one plain sentence
	Repair  string // what to do about it, where that is known
	Server  string // the server's own words, where it has any
	Related []Related
	// Cause is set for one of the errors that the server lists in "is invalid: [...]". It is that error, whole.
	Cause string

	// Replacement is a string that is certain to be right in place of the key
	// or value that the finding is about.
	Replacement string
	// Edits make that replacement in the text. Locating the finding sets them, where it is safe.
	Edits []Edit
	// Mistaken marks an unknown key that seems to be a known one, misspelt or
	// misplaced. Removing it would lose what the user meant.
	Mistaken bool

	// Folded marks a consequence of another finding, whose repair also
	// removes this one. Formats for people leave it out.
	Folded bool
	// CountedByKind marks a warning that would read the same on every document
	// of a kind. The text format lists the kind once, in its summary.
	CountedByKind bool
	// Roots counts the roots that one fault reaches, if there are several.
	Roots int
	// Repeated marks a fault that an earlier rendered object has shown. Formats for people leave it out.
	Repeated bool
	// Silenced marks a warning that a comment asks to leave out, where the value was written.
	Silenced bool
	// CEL is the rule that failed, if one did.
	CEL *FailedRule
	// Reads lists where else a value may cause the finding, in a built-in kind.
	Reads []Path
	// Fixable says that the fix command repairs it.
	Fixable bool
	// Releases lists where the finding holds, when several were checked.
	Releases []string
}

// Errorf returns an error finding at path.
func Errorf(rule Rule, path Path, format string, args ...any) Finding {
	return Finding{Severity: Error, Rule: rule, Path: path, Field: path.Dotted(), Message: fmt.Sprintf(format, args...)}
}

// Warningf returns a warning at path.
func Warningf(rule Rule, path Path, format string, args ...any) Finding {
	finding := Errorf(rule, path, format, args...)
	finding.Severity = Warning
	return finding
}

// WithRepair returns the finding with its repair set.
func (f Finding) WithRepair(format string, args ...any) Finding {
	f.Repair = fmt.Sprintf(format, args...)
	return f
}

// At returns the finding with its anchor set.
func (f Finding) At(anchor Anchor) Finding {
	f.Anchor = anchor
	return f
}

// Sentence joins message and repair, for formats that have one text a finding.
func (f Finding) Sentence() string {
	if f.Repair == "" {
		return f.Message
	}
	return f.Message + "; " + f.Repair
}

// FirstError returns the first error that is no consequence of another, or nil.
func FirstError(findings []Finding) *Finding {
	var first *Finding
	for i := range findings {
		f := &findings[i]
		isBetter := first == nil || first.Folded && !f.Folded
		if f.Severity == Error && isBetter {
			first = f
		}
	}
	return first
}

// Sort orders findings by position, with remarks on the whole document last.
// The order is total, because upstream gathers errors in map order.
func Sort(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(a.Anchor/AtDocument, b.Anchor/AtDocument),
			cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Field, b.Field),
			cmp.Compare(a.Message, b.Message), cmp.Compare(a.Server, b.Server),
		)
	})
}

// Strictness is kubectl's --validate: what becomes of an unknown field.
type Strictness string

// The levels of strictness.
const (
	Strict Strictness = "strict"
	Warn   Strictness = "warn"
	Ignore Strictness = "ignore"
)

// ParseStrictness reads a value of --validate as kubectl does.
func ParseStrictness(text string) (Strictness, error) {
	switch text {
	case "", "strict", "true":
		return Strict, nil
	case "warn":
		return Warn, nil
	case "ignore", "false":
		return Ignore, nil
	}
	return "", fmt.Errorf("unknown validation level %q: use strict, warn or ignore", text)
}

// IsStrict reports whether an unknown field is to be refused.
func (s Strictness) IsStrict() bool { return s != Warn && s != Ignore }

// KubectlMayRefuse is the warning for a release whose server cannot refuse
// unknown fields, since kubectl then checks them itself.
const KubectlMayRefuse = "kubectl may refuse the file without --validate=false"

// Apply turns errors about unknown fields into what the level asks for, on a
// server that can refuse them or on one that cannot.
func (s Strictness) Apply(unknown []Finding, canRefuse bool) []Finding {
	if s == Ignore {
		return nil
	}
	if s != Warn && canRefuse {
		return unknown
	}
	for i := range unknown {
		unknown[i].Severity = Warning
		unknown[i].Message += ", so the server drops it"
		if !canRefuse {
			unknown[i].Message += ", and " + KubectlMayRefuse
			unknown[i].Server = ""
		}
	}
	return unknown
}
