// Package publish holds what the publishing formats share: the kinds that go
// in (kinds.go), and the files and notes that come out (publish.go).
//
// Each format is a package below it: openapi, jsonschema and site.
package publish

import (
	"bytes"
	"encoding/json"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// A Kind is one served version of an accepted CRD. Formats must not change it.
type Kind struct {
	*crd.Version
	Group, Kind string
	// V1 is the whole CRD as the API serves it.
	V1 *extv1.CustomResourceDefinition
}

// APIVersion returns the apiVersion of the kind's objects.
func (k Kind) APIVersion() string { return k.Group + "/" + k.Name }

// Note places a finding, whose path starts at the root schema, in the CRD's file.
func (k Kind) Note(finding diag.Finding) Note {
	return NoteOn(k.Definition, k.Schema.Finding(finding))
}

// A Note tells the user of a decision or a loss.
type Note struct {
	File string
	diag.Finding
}

// NoteOn places a finding, whose path starts at the document, in the CRD's file.
func NoteOn(definition *crd.Definition, finding diag.Finding) Note {
	finding.Position = definition.Doc.Locate(finding.Path, finding.Anchor)
	return Note{definition.Doc.Chunk.File.Name, finding}
}

// An Output is what a format makes of some kinds.
type Output struct {
	// Files holds the content for each slash-separated path below the output directory.
	Files map[string][]byte
	Notes []Note
	// LeftOut counts the kinds that could not be published. A note says why.
	LeftOut int
}

// JSON encodes a document the same way each time, with keys in order.
func JSON[T any](document T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(document)
	return text.Bytes(), err
}
