package check

import (
	"crypto/sha256"
	"regexp"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// reasonToSkip returns the reason why an object is not one that a server would get as it is.
func reasonToSkip(doc *source.Document) *source.Reason {
	if sops, _ := doc.Object["sops"].(map[string]any); sops["mac"] != nil {
		return &source.Reason{Rule: diag.Encrypted, Message: "this document is encrypted with SOPS"}
	}
	if group, _ := doc.GroupVersion(); group == "kustomize.config.k8s.io" || doc.APIVersion() == "builtin" {
		return &source.Reason{Rule: diag.KustomizeInput, Message: "this document configures kustomize"}
	}
	return nil
}

var variable = regexp.MustCompile(`\$\{[A-Za-z_][^{}"]{0,80}\}`)

// blameVariables names an unexpanded variable in a failing value as the likely cause.
func blameVariables(doc *source.Document, findings []diag.Finding) {
	for i, f := range findings {
		if f.Severity != diag.Error || f.Anchor != diag.AtValue {
			continue
		}
		if name := variable.FindString(f.Path.Text(doc.Object)); name != "" {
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
