package source

import (
	"cmp"
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// Rendered says how a tool made an object.
type Rendered struct {
	Render *diag.Render
	Origin Origin
	// File, Line and Document say which document or template it comes from.
	File           string
	Line, Document int
	// Unknown lists the values that hold a variable which nothing defines.
	Unknown []diag.Path
	// Guessed lists the values that took a variable's default, which the cluster may override.
	Guessed []diag.Path
	// IsLiteral says that whatever looks like a variable is sent as it is.
	IsLiteral bool
	// Releases lists those for which the object is rendered so, unless that is all of them.
	Releases []string
	// IsRepairedBy, if set, says whether a finding goes away with another string at its path.
	IsRepairedBy func(f *diag.Finding, text string) bool
}

// Derive returns the document with another object, made of its own, and that object's origin.
func (d *Document) Derive(object map[string]any, origin Origin) *Document {
	derived := FromObject(d.Chunk.File.Name, object)
	derived.Rendered = &Rendered{File: d.Chunk.File.Name}
	if d.Rendered != nil {
		*derived.Rendered = *d.Rendered
	} else {
		derived.Rendered.Line = d.Line()
	}
	derived.Rendered.Origin, derived.Findings = origin, d.Findings
	return derived
}

// placeRendered gives each finding the place that last wrote its value.
func (d *Document) placeRendered(findings []diag.Finding) {
	for i := range findings {
		f := &findings[i]
		if f.File != "" || f.Line != 0 {
			f.File = cmp.Or(f.File, d.Rendered.File)
			continue
		}
		if f.Anchor == diag.AtDocument {
			f.File, f.Position = d.Rendered.File, diag.Position{Line: d.Rendered.Line, Column: 1, EndLine: d.Rendered.Line, EndColumn: 1}
			continue
		}
		trail, isAtPath := d.blame(f)
		f.File, f.Position, f.Related = trail.File, trail.Position, slices.Concat(f.Related, trail.Via)
		if trail.Line == 0 {
			f.Message += " (the line that wrote it cannot be told)"
		}
		if trail.Doc != nil {
			f.Silenced = trail.Doc.Chunk.Silencer()(*f)
		} else if d.Chunk.hasMeaningfulComment() {
			f.Silenced = d.Chunk.Silencer()(diag.Finding{Severity: f.Severity, Rule: f.Rule, Position: d.Locate(f.Path, f.Anchor)})
		}
		if f.Replacement != "" && trail.IsVerbatim && isAtPath {
			f.Edits = d.editsAt(trail, *f)
		}
	}
	diag.Sort(findings)
}

// blame traces a finding. That of a whole object or list goes to the part that was written last.
func (d *Document) blame(f *diag.Finding) (trail Trail, isAtPath bool) {
	query := Query{Path: f.Path, Anchor: f.Anchor, IsAboutType: f.Rule == diag.WrongType}
	if d.Rendered.IsRepairedBy != nil {
		query.IsRepairedBy = func(text string) bool { return d.Rendered.IsRepairedBy(f, text) }
	}
	trail = d.Trace(query)
	whole := trail
	for _, part := range partsBehind(f, d.Object) {
		if other := d.Trace(Query{Path: part}); other.Line != 0 && other.Rank > trail.Rank {
			trail = other
		}
	}
	if trail.Rank == whole.Rank {
		return trail, true
	}
	return trail.Through(whole, "the value as a whole"), false
}

// maxParts bounds the traces for one finding, each of which may render a chart again.
const maxParts = 8

// partsBehind returns the few values below a finding's path that can cause it, or none.
func partsBehind(f *diag.Finding, object map[string]any) (parts []diag.Path) {
	if f.CEL == nil && f.Rule != diag.Junctor && f.Rule != diag.Length {
		return nil
	}
	value, _ := f.Path.In(object)
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if path := f.Path.Key(key); f.CEL == nil || f.CEL.MayRead(path) {
				parts = append(parts, path)
			}
		}
	case []any:
		for i := range value {
			parts = append(parts, f.Path.Index(i))
		}
	}
	if len(parts) > maxParts {
		return nil
	}
	return parts
}

// editsAt makes a finding's replacement at the end of its trail.
func (d *Document) editsAt(trail Trail, f diag.Finding) []diag.Edit {
	findings := []diag.Finding{f}
	if trail.Doc != nil {
		findings[0].Path = trail.Path
		trail.Doc.addEdits(findings)
		return findings[0].Edits
	}
	// A template has the same text as its output.
	findings[0].Position = d.Locate(f.Path, f.Anchor)
	d.addEdits(findings)
	for _, edit := range findings[0].Edits {
		return []diag.Edit{{Line: trail.Line, Column: trail.Column, EndLine: trail.EndLine, EndColumn: trail.EndColumn, Text: edit.Text}}
	}
	return nil
}

// AsRendered returns a document that a tool passes on unchanged, given its number in its file.
func (d *Document) AsRendered(number int) *Document {
	copied := *d
	copied.Rendered = &Rendered{Origin: d, File: d.Chunk.File.Name, Line: d.Line(), Document: number}
	return &copied
}

// FeedsUnrendered is the reason to skip a file whose root may complete its objects.
var FeedsUnrendered = &Reason{Rule: diag.UnrenderedInput, Message: "this feeds a root that was not rendered"}

// Origin names the file or template that the object comes from.
func (d *Document) Origin() string {
	if d.Rendered != nil {
		return d.Rendered.File
	}
	return d.Chunk.File.Name
}
