package helm

import (
	"bytes"
	"slices"
	"sync"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// An origin traces the values of one object that a template wrote.
type origin struct {
	*rendering
	name    string // Helm's, of the template
	file    *chartFile
	number  int              // of the object in the template's output
	written *source.Document // with the lines of that output
}

// A place is where in the templates some output was written.
type place struct {
	source.Trail
	// isText says that all of the output is the template's own text.
	isText bool
	// isBlock says that an action wrote several lines, which have their cause elsewhere.
	isBlock bool
	action  string
}

func (o *origin) Trace(q source.Query) source.Trail {
	if !o.file.hasActions && !o.file.isPacked {
		return o.written.Trace(q)
	}
	path := q.Path
	final, exists := path.In(o.written.Object)
	isMissing := !exists
	for ; !exists; final, exists = path.In(o.written.Object) {
		path = path.Parent()
	}
	position := o.written.Locate(q.Path, q.Anchor)
	at := o.place(position)
	content := at
	if inner := firstPart(path, final); inner != nil && (isMissing || q.Anchor != diag.AtKey) {
		content = o.place(o.written.Locate(inner, diag.AtKey))
	}
	at.IsVerbatim = at.IsVerbatim && !isMissing
	if content.isText {
		return at.Trail
	}
	if isMissing {
		q = source.Query{}
	}
	q.Path = path
	trail, outcome := o.findInValues(q, final, position, content.action)
	switch {
	case outcome == confirmed:
		trail.IsVerbatim = trail.IsVerbatim && !isMissing
		return trail.Through(content.Trail, "used by this template")
	case outcome == changed:
		return at.Through(trail, "the value that it uses")
	case at.isBlock || outcome == unclear && !at.isText:
		return source.Trail{File: at.File}.Through(at.Trail, "written by this action")
	}
	return at.Trail
}

// firstPart returns the path of a value in an object or list, or nil.
func firstPart(path diag.Path, value any) diag.Path {
	v := trace.New(value, nil)
	if keys := v.Keys(); len(keys) > 0 {
		return path.Key(keys[0])
	}
	if len(v.Items()) > 0 {
		return path.Index(0)
	}
	return nil
}

// place moves a position in the output to the template.
func (o *origin) place(at diag.Position) place {
	if !o.file.hasActions && !o.file.isPacked {
		return place{Trail: source.Trail{File: o.file.Name, Position: at}, isText: true}
	}
	for _, marked := range o.marked {
		text := marked()[o.name]
		m, isOnLine, found := text.markAt(at.Line, at.Column)
		if !found || m.site < 0 || m.site >= len(o.sites) {
			continue
		}
		s := o.sites[m.site]
		if m.offset < 0 {
			return place{Trail: s.file.trailAt(s.offset), isBlock: m.offset == blockValue || !isOnLine, action: s.text}
		}
		p := place{Trail: s.file.trailAt(m.offset), isText: true}
		for line := at.Line; line <= max(at.EndLine, at.Line); line++ {
			marks, _ := text.marksOn(line)
			for _, other := range marks {
				isWithin := (line > at.Line || other.column > at.Column) && (line < at.EndLine || other.column < at.EndColumn)
				if isWithin && other.offset < 0 && other.site < len(o.sites) {
					p.isText, p.action = false, p.action+" "+o.sites[other.site].text
				}
			}
		}
		if p.Line != 0 {
			width := 1
			if p.isText && at.EndLine == at.Line {
				width, p.IsVerbatim = at.EndColumn-at.Column, true
			}
			p.Position = s.file.lines().Span(p.Line, p.Column+max(at.Column-m.column, 0), width)
			p.IsVerbatim = p.IsVerbatim && p.Excerpt.Marked == at.Excerpt.Marked
		}
		return p
	}
	return place{Trail: source.Trail{File: o.file.Name}}
}

// trailAt returns the place of a byte of the file.
func (f *chartFile) trailAt(offset int) source.Trail {
	if f.isPacked || offset > len(f.Data) {
		return source.Trail{File: f.Name}
	}
	starts := f.lineStarts()
	line, _ := slices.BinarySearch(starts, offset+1)
	column := len(bytes.Runes(f.Data[starts[line-1]:offset])) + 1
	word, _, _ := bytes.Cut(f.Data[offset:min(offset+200, len(f.Data))], []byte(" "))
	word, _, _ = bytes.Cut(word, []byte("\n"))
	return source.Trail{File: f.Name, Position: f.lines().Span(line, column, len(bytes.Runes(word)))}
}

// index makes the tables that positions need, on first use.
func (f *chartFile) index() {
	f.lines = sync.OnceValue(func() *source.Chunk { return &source.Chunk{Text: f.Data, Line: 1, Column: 1} })
	f.lineStarts = sync.OnceValue(func() []int {
		starts := []int{0}
		for line := range bytes.Lines(f.Data) {
			starts = append(starts, starts[len(starts)-1]+len(line))
		}
		return starts
	})
}
