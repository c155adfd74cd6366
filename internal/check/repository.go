package check

import (
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/variables"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// reasonToSkip returns the reason why an object is not one that a server would get as it is.
func (r *run) reasonToSkip(doc *source.Document) *source.Reason {
	if doc.Chunk.File.Unrendered && r.definition[doc] == nil {
		return source.FeedsUnrendered
	}
	if isEncrypted(doc) && (!r.options.AllowUnknown || variables.IsEncrypted(doc.Kind()) || r.definition[doc] != nil) {
		return &source.Reason{Rule: diag.Encrypted, Message: "this document is encrypted with SOPS"}
	}
	if group, _ := doc.GroupVersion(); group == "kustomize.config.k8s.io" || doc.APIVersion() == "builtin" {
		return &source.Reason{Rule: diag.KustomizeInput, Message: "this document configures kustomize"}
	}
	return nil
}

// isThirdParty reports whether a document is a CRD that was generated of source which the repository lacks.
func (r *run) isThirdParty(doc *source.Document) bool {
	if r.definition[doc] == nil || r.options.IsAuthored == nil || doc.Rendered == nil && !doc.Chunk.File.InDirectory {
		return false
	}
	isGenerated := slices.ContainsFunc(marksOfOrigin, func(mark diag.Path) bool { return mark.Text(doc.Object) != "" })
	return isGenerated && !r.isAuthored(r.definition[doc].Group())
}

// marksOfOrigin are what a generator or a release leaves on a CRD.
var marksOfOrigin = []diag.Path{
	diag.Keys("metadata", "annotations", "controller-gen.kubebuilder.io/version"),
	diag.Keys("metadata", "annotations", "api-approved.kubernetes.io"),
	diag.Keys("metadata", "labels", "app.kubernetes.io/part-of"),
}

// blameVariables names an unexpanded variable in a failing value as the likely cause.
func blameVariables(doc *source.Document, findings []diag.Finding) {
	for i, f := range findings {
		if f.Severity != diag.Error || f.Anchor != diag.AtValue || variables.IsDisabled(doc) {
			continue
		}
		if name := variables.Find(f.Path.Text(doc.Object)); name != "" {
			findings[i].Repair = "the likely cause is that " + name + " was not expanded; check the text after envsubst or Flux has replaced it"
		}
	}
}

// duplicates finds objects that one file defines twice.
type duplicates struct {
	lineOf map[[16]byte]int // by a digest, since a stream may hold very many
}

func (d *duplicates) warn(doc *source.Document, result *diag.Result) {
	if result.Document == 0 || d.lineOf == nil {
		d.lineOf = map[[16]byte]int{}
	}
	if result.Name == "" {
		return
	}
	group, _ := doc.GroupVersion()
	digest := sha256.Sum256([]byte(strings.Join([]string{group, result.Kind, result.Namespace, result.Name}, "\x00")))
	key := [16]byte(digest[:])
	first, isRepeat := d.lineOf[key]
	if !isRepeat {
		d.lineOf[key] = result.Line
		return
	}
	path := diag.Keys("metadata", "name")
	finding := diag.Warningf(diag.DuplicateObject, path, "%s %q is defined a second time", result.Kind, result.Name).WithRepair("remove or rename one")
	finding.Position = doc.Locate(path, diag.AtValue)
	finding.Related = []diag.Related{{File: result.File, Position: diag.Position{Line: first, Column: 1}, Message: "the first one"}}
	result.Findings = append(result.Findings, finding)
}
