// Package resource takes a custom resource through the API server's write
// path, in the server's order:
//
//  1. the size of the request
//  2. decoding: metadata, pruning, nulls, embedded resources (decode.go)
//  3. defaults, and mutating admission (admit.go)
//  4. what the server sets: namespace, generated name, status
//  5. validation: metadata, schema, scale, embedded resources, list types (validate.go)
//  6. CEL rules (rules.go), and on request the outcome of each (outcomes.go)
//  7. on request, a second write, to the status subresource (status.go)
//  8. validating admission, warnings, and the trip through the storage version (store.go)
//
// The server ends a strict request at step 2 if a field is unknown. Here the
// pruned object goes on, so that one run shows all its faults.
package resource

import (
	"context"
	"regexp"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

// A Request is a create or, with Old, an update.
type Request struct {
	Version    *crd.Version
	Doc        *source.Document
	Old        *source.Document
	Strictness diag.Strictness
	WantStored bool
	// WithStatus then writes the status through its subresource, if the version has one.
	WithStatus bool
	// StatusOnly sends the document to the status subresource, which the version must have. It needs Old.
	StatusOnly bool
	// WantRules asks for Outcome.Rules.
	WantRules bool
	// Unconverted stores the object as if its version were the storage version.
	Unconverted bool
	// Admission may be nil.
	Admission write.Admission
	// VerdictOnly leaves failed rules unexplained. Each explanation looks at all the rules on its value.
	VerdictOnly bool
}

// An Outcome is the server's answer.
type Outcome struct {
	Findings []diag.Finding // not yet located
	Stored   map[string]any // if it was wanted and the object is accepted
	// Rules has each evaluation of a CEL rule, if that was wanted. It is empty where other errors keep the rules from running.
	Rules []celrules.Outcome
}

// An attempt is a request on its way through the steps.
type attempt struct {
	Request
	behavior *release.Behavior

	object, old map[string]any
	// unmutated is set if a policy has changed the object. The first findings, ofSent, came before that.
	unmutated     map[string]any
	ofSent        int
	meta, oldMeta *metav1.ObjectMeta

	// What the request holds and the first write does not store as it is.
	sentStatus   any
	sentManagers []metav1.ManagedFieldsEntry

	// Whether the object may embed resources, and repeat items of sets and map lists.
	mayEmbed, mayRepeat bool

	findings []diag.Finding
	outcomes []celrules.Outcome
	// meant holds the fields that unknown ones seem to stand for.
	meant map[string]bool
	// singleRules holds rules compiled one by one, by their path in the schema.
	singleRules map[string]*cel.Validator
	// patterns holds the patterns that values failed, compiled.
	patterns map[string]*regexp.Regexp
}

// Write answers the request as the release would. It changes no document.
func Write(ctx context.Context, b *release.Behavior, request Request) (outcome Outcome) {
	if tooLarge := write.CheckSize(request.Doc.Object); tooLarge != nil {
		return Outcome{Findings: tooLarge}
	}
	a := &attempt{Request: request, behavior: b}
	defer func() {
		outcome.Rules = a.outcomes
		if a.unmutated != nil {
			write.Rebase(outcome.Findings[min(a.ofSent, len(outcome.Findings)):], a.unmutated, a.Doc.Object)
		}
	}()
	a.warnOfDeprecation()
	if !a.decode() || a.Old != nil && !a.readOld() || !a.mutate(ctx) {
		return Outcome{Findings: a.findings}
	}
	a.prepare()
	ofDecoding := len(a.findings)
	if !a.StatusOnly {
		a.validate(ctx)
	}
	switch {
	case a.StatusOnly:
		a.object, a.meta = a.old, a.oldMeta
		a.writeStatus(ctx)
	case !a.writesStatus():
	case diag.FirstError(a.findings[ofDecoding:]) != nil:
		a.previewStatus()
	default:
		a.readBack()
		a.writeStatus(ctx)
		defer func() { outcome.Findings = withoutRepeats(outcome.Findings) }()
	}
	if a.Admission != nil && diag.FirstError(a.findings) == nil {
		a.report(a.Admission.Validate(ctx, b, a.subject())...)
	}
	if diag.FirstError(a.findings) != nil {
		return Outcome{Findings: a.findings}
	}
	a.warnOfFinalizers()
	stored := a.store()
	return Outcome{Findings: a.findings, Stored: stored}
}

func (a *attempt) report(findings ...diag.Finding) { a.findings = append(a.findings, findings...) }

// prepare sets what the server does not take from the request.
func (a *attempt) prepare() {
	ownsStatus := a.Version.Subresources.Status != nil
	a.sentStatus, a.sentManagers = a.object[statusKey], a.meta.ManagedFields
	if ownsStatus {
		delete(a.object, statusKey)
	}
	if a.Old == nil {
		write.PrepareCreate(a.meta, a.Version.Namespaced)
		setMetadata(a.object, a.meta)
		return
	}
	a.mayEmbed, a.mayRepeat = true, true // the old status was not looked at
	write.PrepareUpdate(a.meta, a.oldMeta, a.Version.Namespaced)
	if status, found := a.old[statusKey]; found && ownsStatus {
		a.object[statusKey] = status
	}
	setMetadata(a.object, a.meta)
}

// readOld gives the old object as the server would read it from storage, which
// prunes and defaults. Without that, a default added since the last write
// would look like a change by the user.
func (a *attempt) readOld() bool {
	a.old = runtime.DeepCopyJSON(a.Old.Object)
	a.old["apiVersion"] = a.object["apiVersion"]
	meta, _, err := normalize(a.Version, a.old, dropMalformed)
	if err != nil {
		unusable := diag.Errorf(diag.WrongType, nil, "the old object cannot be read: %v", err).At(diag.AtDocument)
		unusable.Related = []diag.Related{a.Old.Relate(nil, diag.AtValue, "the old object")}
		a.report(unusable)
		return false
	}
	applyDefaults(a.Version, a.old)
	a.oldMeta = meta
	write.PrepareStored(a.oldMeta, a.Version.Namespaced)
	setMetadata(a.old, a.oldMeta)
	return true
}

// isNew reports whether a finalizer was not on the old object.
func (a *attempt) isNew(finalizer string) bool {
	return a.oldMeta == nil || !slices.Contains(a.oldMeta.Finalizers, finalizer)
}
