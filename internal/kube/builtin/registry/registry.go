// Package registry takes an object of a built-in kind through the rest of the
// API server's write path, with Kubernetes' own code:
//
//  1. defaults, and conversion to the internal type (scheme.go)
//  2. in an update, the object in the cluster, and applying the new one to it (update.go)
//  3. mutating admission
//  4. what the storage of a Service fills in (service.go)
//  5. the kind's strategy: fields behind gates, validation and warnings (attempt.go, reviews.go)
//  6. what an older release does differently (older.go)
//  7. validating admission
//
// The server's errors then get a place (locate.go), words (explain.go), and the gate that would lift them (lift.go).
package registry

import (
	"context"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/kubernetes/pkg/capabilities"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/admission"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/gates"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

// A Server has the feature gates of one cluster. It is safe for concurrent use.
type Server struct{ gates gates.Settings }

// New fails on a gate that no release knows.
func New(settings map[string]bool) (*Server, error) {
	return &Server{settings}, gates.Settings(settings).Validate()
}

// Gates returns the feature gates that differ from the default.
func (s *Server) Gates() map[string]bool { return s.gates }

// Admission returns the policies among some objects.
func (s *Server) Admission(holdings write.Holdings) write.Admission { return admission.New(holdings) }

// Has implements builtin.Registry.
func (s *Server) Has(k *builtin.Kind) bool {
	name := k.GroupKind().String()
	// The betas that ended with 1.21 had checks of their own, which upstream has deleted.
	isEarlyBeta := k.Releases.EndsBy(release.V1beta1Removed)
	return (strategies()[name] != nil || reviews[name] != nil) && !isEarlyBeta && codec{k.GroupVersionKind}.scheme().Recognizes(k.GroupVersionKind)
}

// AllowPrivileged does for the process what --allow-privileged does, which nearly every cluster has.
var AllowPrivileged = sync.OnceFunc(func() { capabilities.Initialize(capabilities.Capabilities{AllowPrivileged: true}) })

// Write implements builtin.Registry.
func (s *Server) Write(ctx context.Context, b *release.Behavior, request builtin.Request, sent, old *builtin.Decoded) builtin.Outcome {
	AllowPrivileged()
	w := &writer{Request: request, behavior: b, sent: sent, old: old, codec: codec{sent.Kind.GroupVersionKind}}
	ctx = logr.NewContext(ctx, logr.Discard())
	view := gatesFor(b, sent.Kind.Kind, s.gates.On(b))
	a := w.try(ctx, view)
	if a.mutated != nil {
		w.Doc = new(*w.Doc)
		w.Doc.Object = a.mutated
	}
	findings := w.explain(ctx, view, a)
	if diag.FirstError(findings) == nil && !a.isRefused() && request.Admission != nil {
		findings = append(findings, request.Admission.Validate(ctx, b, w.subject(a.result(), a.before))...)
	}
	if a.mutated != nil {
		write.Rebase(findings, a.unmutated, a.mutated)
	}
	findings = slices.Concat(a.findings, findings)
	outcome := builtin.Outcome{Findings: findings, Update: a.before != nil}
	if request.WantStored && diag.FirstError(findings) == nil {
		outcome.Stored = w.stored(a.result())
	}
	return outcome
}

// A writer is one request, which may be tried with several sets of gates.
type writer struct {
	builtin.Request
	codec
	behavior  *release.Behavior
	sent, old *builtin.Decoded
}

func (w *writer) subject(object, old map[string]any) write.Subject {
	k := w.sent.Kind
	return write.Subject{
		Doc: w.Doc, Kind: k.GroupVersionKind, Resource: k.Resource, Namespaced: k.Namespaced,
		Object: w.withServiceAccount(object), Old: w.withServiceAccount(old), MadeUp: w.madeUp(object), Versions: w.APIs.Versions(w.behavior, k), Convert: w.convert,
	}
}
