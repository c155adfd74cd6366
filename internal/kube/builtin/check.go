// Package builtin takes an object of a kind that Kubernetes itself defines through the first steps of a write:
//
//  1. whether the cluster serves its version (served.go)
//  2. the size of the request
//  3. decoding, with the fields of the release (fields.go)
//  4. the lists that server-side apply refuses (lists.go)
//
// The other steps need Kubernetes' own code, and are in package registry.
package builtin

import (
	"context"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/shape"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

var apiVersionPath, metadataPath = diag.Keys("apiVersion"), diag.Keys("metadata")

// A Request is a create or, with Old, an update.
type Request struct {
	Doc, Old   *source.Document
	Strictness diag.Strictness
	Apply      write.Apply
	APIs       RuntimeConfig
	WantStored bool
	// Without a Registry, only the shape is checked.
	Registry  Registry
	Admission write.Admission
}

// An Outcome is the server's answer.
type Outcome struct {
	Findings []diag.Finding // not yet located
	Stored   map[string]any // if it was wanted and the object is accepted
	Partial  bool
	// Update is false if the old object could not be in the cluster.
	Update bool
}

// A Registry has the steps of a write that come after decoding.
type Registry interface {
	// Has reports whether it knows what the server does with the kind.
	Has(*Kind) bool
	// Write takes nil for old in a create.
	Write(ctx context.Context, b *release.Behavior, request Request, sent, old *Decoded) Outcome
}

// Write answers a request for the kind as the release would. It changes no document.
func (k *Kind) Write(ctx context.Context, b *release.Behavior, request Request) Outcome {
	doc := request.Doc
	if !request.APIs.Serves(b, k) {
		return Outcome{Findings: []diag.Finding{request.APIs.notServed(b, doc, k)}}
	}
	if tooLarge := write.CheckSize(doc.Object); tooLarge != nil {
		return Outcome{Findings: tooLarge}
	}
	if k.Type == nil {
		return Outcome{Findings: shape.ObjectMeta.Check(doc, metadataPath, doc.Object["metadata"]).Undecodable, Partial: true}
	}
	sent := k.decode(b, doc)
	findings := request.Strictness.Apply(sent.unknown, len(sent.unknown) == 0 || b.Has(release.FieldValidation))
	if diag.FirstError(findings) == nil {
		sent.Meant = nil // an error must not be folded under a warning
	}
	var outcome Outcome
	switch isKnown := request.Registry != nil && request.Registry.Has(k); {
	case sent.undecodable != nil:
		return Outcome{Findings: slices.Concat(findings, sent.undecodable), Partial: !isKnown}
	case isKnown:
		outcome = request.Registry.Write(ctx, b, request, sent, readOld(b, request))
	case findings == nil:
		outcome = Outcome{Findings: checkName(doc), Partial: true}
	default:
		outcome.Partial = true
	}
	for _, path := range sent.Former {
		outcome.Partial, outcome.Stored = true, nil
		findings = append(findings, diag.Warningf(diag.UnknownValue, path, "%s was removed in a later release, so it was not checked", path))
	}
	outcome.Findings = slices.Concat(findings, outcome.Findings)
	if diag.FirstError(outcome.Findings) == nil {
		outcome.Findings = append(outcome.Findings, sent.ofLists...)
	}
	return outcome
}

// readOld returns nil if there is no old object that the registry can read.
func readOld(b *release.Behavior, request Request) *Decoded {
	if request.Old == nil {
		return nil
	}
	k := Find(request.Old.APIVersion(), request.Old.Kind())
	if k == nil || k.Type == nil || !request.Registry.Has(k) {
		return nil
	}
	if old := k.decode(b, request.Old); old.undecodable == nil {
		return old
	}
	return nil
}

func checkName(doc *source.Document) []diag.Finding {
	// Reviews are questions, and are not stored.
	isStored := !strings.HasSuffix(doc.Kind(), "Review") && doc.Kind() != "TokenRequest"
	if !isStored || doc.Name() != "" || metadataPath.Key("generateName").Text(doc.Object) != "" {
		return nil
	}
	return []diag.Finding{diag.Errorf(diag.Metadata, metadataPath.Key("name"), "metadata.name or metadata.generateName is required")}
}
