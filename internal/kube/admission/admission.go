// Package admission applies what a cluster's own objects ask of a write:
//
//   - MutatingAdmissionPolicy (mutating.go), before validation
//   - Pod Security, from the labels of a Namespace (podsecurity.go)
//   - ValidatingAdmissionPolicy (validating.go)
//
// Matching, evaluating and patching are upstream's code. Its dispatchers need
// informers and stop at the first denial, so the loops are crdsmith's (match.go).
package admission

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

const policyGroup = "admissionregistration.k8s.io"

// Policies implements write.Admission. It is safe for concurrent use.
type Policies struct {
	holdings write.Holdings
	clusters release.Memo[*cluster]
}

// New returns the policies among some objects.
func New(holdings write.Holdings) *Policies { return &Policies{holdings: holdings} }

// A cluster is the holdings as one release stores them.
type cluster struct {
	byKind               map[kindName][]*held
	namespaces           map[string][]*held
	validating, mutating []*policy
	customTypes          sync.Map // managedfields.TypeConverter by kind and version
}

type kindName struct{ group, kind string }

// A held object is one that a server has accepted.
type held struct {
	doc        *source.Document
	object     map[string]any
	isGiven    bool
	hasUnknown bool
}

func (h *held) namespace() string { return diag.Keys("metadata", "namespace").Text(h.object) }

func (p *Policies) on(b *release.Behavior) *cluster {
	return p.clusters.Get(b, func(b *release.Behavior) *cluster {
		c := &cluster{byKind: map[kindName][]*held{}, namespaces: map[string][]*held{}}
		for i, doc := range slices.Concat(p.holdings.Given, p.holdings.Inputs) {
			object := p.holdings.Store(b, doc)
			if object == nil {
				continue
			}
			h := &held{doc, object, i < len(p.holdings.Given), p.holdings.HasUnknown(doc)}
			group, _ := doc.GroupVersion()
			c.byKind[kindName{group, doc.Kind()}] = append(c.byKind[kindName{group, doc.Kind()}], h)
			if group == "" && doc.Kind() == "Namespace" {
				c.namespaces[doc.Name()] = append(c.namespaces[doc.Name()], h)
			}
		}
		// The order of files must not matter.
		for _, objects := range c.byKind {
			slices.SortStableFunc(objects, func(x, y *held) int { return strings.Compare(x.doc.Name(), y.doc.Name()) })
		}
		c.validating = c.policies("ValidatingAdmissionPolicy", compileValidating)
		c.mutating = c.policies("MutatingAdmissionPolicy", compileMutating)
		return c
	})
}

// A reach says whether a held object is in the cluster that another one is sent to.
type reach int

const (
	apart reach = iota
	perhaps
	given    // under --policies
	together // among the inputs, and so newer than a given one
)

func (h *held) reach(sent *source.Document) reach {
	own, other := renderOf(h.doc), renderOf(sent)
	switch {
	case h.isGiven:
		return given
	case own == other, own != nil && other != nil && own.Family == other.Family:
		return together
	case own == nil:
		return given
	case own.Tool == diag.Helm:
		return apart // a chart's policies are not those of the chart beside it
	}
	return perhaps
}

func renderOf(doc *source.Document) *diag.Render {
	if doc.Rendered == nil {
		return nil
	}
	return doc.Rendered.Render
}

// nearest returns, of each name, the objects that most surely are in the cluster of the sent one.
func nearest[T any](candidates []T, of func(T) *held, sent *source.Document) (found []T) {
	best := map[[2]string]reach{}
	nameOf := func(h *held) [2]string { return [2]string{h.namespace(), h.doc.Name()} }
	for _, candidate := range candidates {
		h := of(candidate)
		best[nameOf(h)] = max(best[nameOf(h)], h.reach(sent))
	}
	for _, candidate := range candidates {
		if h := of(candidate); h.reach(sent) == best[nameOf(h)] && h.reach(sent) != apart {
			found = append(found, candidate)
		}
	}
	return found
}

func itself(h *held) *held { return h }

// Mutate implements write.Admission.
func (p *Policies) Mutate(ctx context.Context, b *release.Behavior, subject write.Subject) (map[string]any, []diag.Finding) {
	return newRequest(p.on(b), subject).mutate(ctx)
}

// Validate implements write.Admission.
func (p *Policies) Validate(ctx context.Context, b *release.Behavior, subject write.Subject) []diag.Finding {
	r := newRequest(p.on(b), subject)
	_, ofMutations := newRequest(r.cluster, subject).mutate(ctx)
	if slices.ContainsFunc(ofMutations, func(f diag.Finding) bool { return f.Rule == diag.PolicyUnchecked }) {
		r.unknown = "a mutating policy that was not run"
	}
	return slices.Concat(r.checkPodSecurity(b), r.validate(ctx))
}
