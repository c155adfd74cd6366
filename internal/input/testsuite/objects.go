package testsuite

import (
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/prose"
)

func (r *reader) neededObject(key string) *source.Document {
	faults := len(r.findings)
	object := r.object(key)
	if object == nil && len(r.findings) == faults {
		r.report(diag.Errorf(diag.SuiteLayout, r.path.Key(key), "this test has no %s object", key))
	}
	return object
}

// object reads an object that is written in place, or as YAML in a string.
func (r *reader) object(key string) *source.Document {
	path, value := r.path.Key(key), r.fields[key]
	if text, isText := value.(string); isText {
		value = r.decode(path, text)
	}
	object, isObject := value.(map[string]any)
	if !isObject {
		if value != nil {
			r.report(diag.Errorf(diag.SuiteLayout, path, "%s is %s, but must be an object", key, prose.Describe(value)))
		}
		return nil
	}
	return r.doc.Part(path, object)
}

// decode returns nil for a string without a document, and after it has reported a fault.
func (r *reader) decode(path diag.Path, text string) any {
	var docs []*source.Document
	for chunk := range source.Bytes(r.doc.Chunk.File.Name, []byte(text)).Chunks() {
		docs = append(docs, chunk.Decode()...)
	}
	switch {
	case len(docs) == 0:
		return nil
	case docs[0].EndsFile:
		r.reportSyntax(path, docs[0].Findings[0])
		return nil
	case docs[len(docs)-1].Chunk != docs[0].Chunk:
		r.report(diag.Errorf(diag.SuiteLayout, path, "%s has several documents, but a test takes one object", path.Last()).At(diag.AtKey))
		return nil
	}
	return docs[0].Root
}

// reportSyntax moves a fault in a string's own text to the line of the suite, where that is known.
func (r *reader) reportSyntax(path diag.Path, fault diag.Finding) {
	finding := diag.Errorf(diag.SuiteLayout, path, "%s is not valid YAML: %s", path.Last(), strings.TrimSpace(fault.Message))
	for _, chunk := range r.doc.Embedded(path) {
		if docs := chunk.Decode(); len(docs) > 0 && docs[0].EndsFile {
			finding.Position = docs[0].Findings[0].Position
			break
		}
	}
	finding.Repair = fault.Repair
	r.report(finding)
}
