package helm

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

type object struct {
	id  objectID
	doc *source.Document
}

// An objectID is the same for an object that is rendered alike on two releases.
type objectID struct {
	template string
	written  *source.Document
}

// objects decodes the chart's CRDs and what its templates wrote.
func (r *rendering) objects() (objects []object, faults []diag.Finding) {
	add := func(name string, file *chartFile, text string) {
		for number, written := range r.decode(file, text) {
			o := &origin{rendering: r, name: name, file: file, number: number, written: written}
			doc := o.document()
			if written.EndsFile && faults == nil {
				fault := doc.Findings[0]
				if fault.Rule != diag.Limit {
					fault.Rule = diag.RenderFault
				}
				if file.hasActions {
					fault.Message = "the output of this template is no YAML: " + fault.Message
				}
				faults = []diag.Finding{fault}
			}
			objects = append(objects, object{objectID{name, written}, doc})
		}
	}
	for _, crd := range r.enabled.CRDObjects() {
		if !r.SkipCRDs {
			add(crd.Filename, r.files[crd.File], string(crd.File.Data))
		}
	}
	for _, name := range sortedKeys(r.outputs) {
		if !strings.HasSuffix(name, "NOTES.txt") {
			add(name, r.templates[name], r.outputs[name])
		}
	}
	return objects, faults
}

// decode shares the documents of equal outputs between renderings.
func (c *Chart) decode(file *chartFile, text string) []*source.Document {
	type output struct {
		file *chartFile
		text string
	}
	docs, _ := c.decoded.LoadOrStore(output{file, text}, sync.OnceValue(func() []*source.Document { return split(file.Name, text) }))
	return docs.(func() []*source.Document)()
}

// separator is Helm's, which unlike kubectl's may have text after it.
var separator = regexp.MustCompile(`(?m)^---[ \t]*`)

func split(name, text string) (docs []*source.Document) {
	data := []byte(strings.TrimSuffix(text, "\n") + "\n") // as Helm ends each document
	file := source.Bytes(name, data)
	start := len(data) - len(bytes.TrimLeftFunc(data, unicode.IsSpace))
	offset, line, counted := start, 1, 0
	for _, bounds := range append(separator.FindAllIndex(data[offset:], -1), []int{len(data) - offset, len(data) - offset}) {
		end := offset + bounds[0]
		piece := bytes.TrimLeftFunc(data[start:end], unicode.IsSpace)
		start = end - len(piece)
		line, counted = line+bytes.Count(data[counted:start], []byte("\n")), start
		column := 1 + utf8.RuneCount(data[bytes.LastIndexByte(data[:start], '\n')+1:start])
		if len(piece) > 0 {
			docs = append(docs, (&source.Chunk{File: file, Text: piece, Line: line, Column: column}).Decode()...)
		}
		start = offset + bounds[1]
	}
	return docs
}

// document returns the object with its origin, and moves the faults in its text to the template.
func (o *origin) document() *source.Document {
	doc := new(*o.written)
	doc.Rendered = &source.Rendered{Origin: o, File: o.file.Name, Line: o.firstLine(), Document: o.number}
	doc.Findings = slices.Clone(doc.Findings)
	for i, f := range doc.Findings {
		if f.Line == 0 {
			continue
		}
		at := o.place(f.Position).Trail
		for _, related := range f.Related {
			at = at.Through(o.place(related.Position).Trail, related.Message)
		}
		f.Edits = nil
		doc.Findings[i] = trace.Placed(f, at)
	}
	return doc
}

var startOfObject = []byte("\napiVersion:")

// firstLine returns where the object starts in its template, if that can be told without a trace, or 1.
func (o *origin) firstLine() int {
	before, after, found := bytes.Cut(o.file.Data, startOfObject)
	switch {
	case o.file.isPacked:
	case !o.file.hasActions:
		return o.written.Line()
	case found && !bytes.Contains(after, startOfObject) && !bytes.HasPrefix(before, startOfObject[1:]):
		return bytes.Count(before, []byte("\n")) + 2
	}
	return 1
}

// PlainCRDs returns what crds/ holds, for a chart whose templates cannot be rendered.
func (c *Chart) PlainCRDs() (docs []*source.Document) {
	if c.loaded == nil {
		return nil
	}
	for _, crd := range c.loaded.CRDObjects() {
		for number, doc := range c.decode(c.files[crd.File], string(crd.File.Data)) {
			docs = append(docs, doc.AsRendered(number))
		}
	}
	return docs
}
