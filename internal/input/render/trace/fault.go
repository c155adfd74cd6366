package trace

import (
	"errors"
	"io/fs"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// An Output is what comes of rendering one root.
type Output struct {
	Objects  []*source.Document
	Warnings []diag.Finding
	// Faults say why there are no objects: errors, or a warning that the root is skipped.
	Faults []diag.Finding
	// CRDs are those of a fetched chart, which count even if it has no objects.
	CRDs []*source.Document
	// Files are the paths in the tree that feed the root, as far as they are known.
	Files []string
}

// Fail returns the output without objects, for the given reason. Only the first reason counts.
func (o *Output) Fail(faults ...diag.Finding) *Output {
	if o.Faults == nil {
		o.Objects, o.Faults = nil, faults
	}
	return o
}

// Placed returns a finding at the end of a trail.
func Placed(finding diag.Finding, at source.Trail) diag.Finding {
	finding.File, finding.Position, finding.Related = at.File, at.Position, at.Via
	if at.Doc != nil {
		finding.Silenced = at.Doc.Chunk.Silencer()(finding)
	}
	return finding
}

// Errorf returns what makes the real tool fail.
func Errorf(at source.Trail, format string, args ...any) diag.Finding {
	return Placed(diag.Errorf(diag.RenderFault, nil, format, args...), at)
}

// Warningf returns what the real tool may get past.
func Warningf(at source.Trail, format string, args ...any) diag.Finding {
	return Placed(diag.Warningf(diag.RenderFault, nil, format, args...), at)
}

// Skipf returns what keeps crdsmith alone from rendering a root.
func Skipf(at source.Trail, format string, args ...any) diag.Finding {
	return Placed(diag.Warningf(diag.Unrendered, nil, "not rendered: "+format, args...), at)
}

// Unreadable words the failure to read a file that a root names.
func Unreadable(at source.Trail, name string, err error) diag.Finding {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Errorf(at, "%s does not exist", name)
	case errors.Is(err, tree.ErrOmitted):
		return Errorf(at, "%s is not in Flux's source, because of .sourceignore or the source's own patterns", name)
	case errors.Is(err, tree.ErrOutside):
		return Skipf(at, "%s lies outside the repository", name)
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return Skipf(at, "cannot read %s: %v", name, err)
}

// SyntaxError returns the first reason why a file is no YAML, or nil.
func SyntaxError(file *tree.File) *diag.Finding {
	for _, chunk := range file.Chunks() {
		if fault := ChunkError(chunk); fault != nil {
			return fault
		}
	}
	return nil
}

// ChunkError returns the reason why a chunk is no YAML, or nil.
func ChunkError(chunk *source.Chunk) *diag.Finding {
	for _, doc := range chunk.Decode() {
		if doc.EndsFile {
			return InFile(doc, doc.Findings[0])
		}
	}
	return nil
}

// InFile returns a finding on a document that feeds a root as the reason why the root fails.
func InFile(doc *source.Document, finding diag.Finding) *diag.Finding {
	findings := []diag.Finding{finding}
	doc.Place(findings)
	fault := &findings[0]
	fault.File, fault.Severity = doc.Chunk.File.Name, diag.Error
	if fault.Rule != diag.Limit {
		fault.Rule = diag.RenderFault
	}
	return fault
}

// Read returns the value of each YAML document of a file that is not empty.
func Read(file *tree.File) (values []Value, fault *diag.Finding) {
	for _, chunk := range file.Chunks() {
		docs := chunk.Decode()
		if len(docs) == 0 {
			continue
		}
		if docs[0].EndsFile {
			return nil, InFile(docs[0], docs[0].Findings[0])
		}
		values = append(values, New(docs[0].Root, &source.Document{Chunk: chunk}))
	}
	return values, nil
}

// Parse returns the value of each YAML document in a string that is not empty.
func (v Value) Parse() (values []Value, fault *diag.Finding) {
	values, fault = Read(tree.NewFile("", "", []byte(v.Text())))
	if fault != nil {
		at := v.Trail()
		inner := fault.Position
		if at.Whole != nil {
			at.Position = inner
		} else if at.Doc != nil && at.Doc.Embedded(at.Path) != nil {
			at.Position = at.Doc.Chunk.Span(at.Line+inner.Line, 1, 0)
		}
		return nil, new(Placed(*fault, at))
	}
	for i := range values {
		values[i].origin = v.Embedded(i)
	}
	return values, nil
}
