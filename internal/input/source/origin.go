package source

import (
	"github.com/crdsmith/crdsmith/internal/diag"
)

// An Origin knows where each part of a value was written. It is safe for concurrent use.
type Origin interface {
	Trace(Query) Trail
}

// A Query asks for the place that last wrote a key or value, or the nearest parent of a missing one.
type Query struct {
	Path   diag.Path
	Anchor diag.Anchor
	// IsAboutType says that the value has the wrong type, so that a step that changed its type is to blame.
	IsAboutType bool
	// IsRepairedBy, if set, says whether the fault goes away with another
	// string. That tells which part of a composed string is to blame.
	IsRepairedBy func(text string) bool
}

// A Trail is a place in the repository, and the way from there to a rendered object.
type Trail struct {
	File          string
	diag.Position // zero if the line cannot be told
	// Doc and Path are set where the place is a key or value in YAML.
	Doc  *Document
	Path diag.Path
	// Whole is set where the value is all the text of a file.
	Whole *File
	// IsVerbatim says that the text there is the key or value itself, so that an edit can replace it.
	IsVerbatim bool
	// Rank is 0 for a base or template, and grows with each layer above it.
	Rank int
	Via  []diag.Related
}

// Through returns the trail with one more place on its way.
func (t Trail) Through(place Trail, message string) Trail {
	if place.File == "" || place.File == t.File && place.Line == t.Line {
		return t
	}
	related := diag.Related{File: place.File, Position: place.Position, Message: message}
	related.Excerpt = diag.Excerpt{}
	t.Via = append(t.Via[:len(t.Via):len(t.Via)], related)
	return t
}

// WithoutLine returns the trail's file alone.
func (t Trail) WithoutLine() Trail { return Trail{File: t.File, Rank: t.Rank, Via: t.Via} }

// Trace returns the place in the document's own text, unless it was rendered.
func (d *Document) Trace(q Query) Trail {
	if d.Rendered != nil {
		return d.Rendered.Origin.Trace(q)
	}
	_, isWritten := d.Chunk.find(d.prefix.Join(q.Path))
	return Trail{File: d.Chunk.File.Name, Position: d.Locate(q.Path, q.Anchor), Doc: d, Path: q.Path, IsVerbatim: isWritten}
}

// InList returns where the object lies in its chunk: nowhere, or among the items of a List.
func (d *Document) InList() diag.Path { return d.prefix }
