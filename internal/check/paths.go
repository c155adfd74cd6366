package check

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// plainCRD spares the usual CRD a parse that the run may never need.
var plainCRD = regexp.MustCompile(`\nkind: ` + crd.Kind + `\r?\n`)

// HoldsCRD reports whether any of the files defines a kind.
func HoldsCRD(files []*source.File) bool {
	var buffer bytes.Buffer
	for _, file := range files {
		if file.Skip != nil {
			continue
		}
		if start, _ := file.Peek(&buffer, 4<<10); plainCRD.Match(start) {
			return true
		}
		for chunk, err := range file.SmallestChunks() {
			if err != nil {
				break // the run reports it
			}
			if plainCRD.Match(chunk.Text) || load.MayContain(chunk, crd.Kind, crd.XRDKind) && slices.ContainsFunc(chunk.Decode(), definesKind) {
				return true
			}
		}
	}
	return false
}

func definesKind(doc *source.Document) bool { return crd.Is(doc) || doc.Kind() == crd.XRDKind }

// EmptyResult is kubectl's refusal of an input without any document.
func EmptyResult(name string) diag.Result {
	fault := diag.Errorf(diag.EmptyInput, nil, "this input holds no object, which kubectl refuses").
		WithRepair("check the command that writes it").At(diag.AtDocument)
	fault.Position = diag.Position{Line: 1, Column: 1, EndLine: 1, EndColumn: 1}
	fault.Server = "no objects passed to create"
	return diag.Result{File: name, Line: 1, Verdict: diag.Rejected, Findings: []diag.Finding{fault}}
}

// oldFileOf names the file of the object that doc was judged as an update of.
func (r *run) oldFileOf(doc *source.Document) string {
	const namespaced = true
	for _, old := range []*source.Document{r.oldOf(doc, namespaced), r.oldOf(doc, !namespaced)} {
		if old != nil {
			return old.Chunk.File.Name
		}
	}
	return ""
}
