package check

import (
	"context"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

// Kubernetes is the code for built-in kinds and admission, which only some programs link.
type Kubernetes interface {
	builtin.Registry
	Admission(write.Holdings) write.Admission
	Gates() map[string]bool
}

const (
	policyWord        = "AdmissionPolicy"
	podSecurityPrefix = "pod-security.kubernetes.io/"
)

func isPolicy(doc *source.Document) bool {
	group, _ := doc.GroupVersion()
	return group == "admissionregistration.k8s.io" && strings.Contains(doc.Kind(), policyWord)
}

func isNamespace(doc *source.Document) bool {
	return doc.APIVersion() == "v1" && doc.Kind() == "Namespace"
}

func hasPodSecurity(doc *source.Document) bool {
	if !isNamespace(doc) {
		return false
	}
	value, _ := diag.Keys("metadata", "labels").In(doc.Object)
	labels, _ := value.(map[string]any)
	for key := range labels {
		if strings.HasPrefix(key, podSecurityPrefix) {
			return true
		}
	}
	return false
}

// heldKinds returns the kinds that admission reads beside policies, and a test for all that it reads.
// Both are nil if the inputs and the options have nothing for admission.
func (r *run) heldKinds() (kinds []string, isWanted func(*source.Document) bool) {
	if r.options.Kubernetes == nil || len(r.inputPolicies)+len(r.policies) == 0 {
		return nil, nil
	}
	kinds = []string{"Namespace"}
	for _, doc := range slices.Concat(r.inputPolicies, r.policies) {
		if kind := diag.Keys("spec", "paramKind", "kind").Text(doc.Object); kind != "" && isPolicy(doc) && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds, func(doc *source.Document) bool { return isPolicy(doc) || slices.Contains(kinds, doc.Kind()) }
}

// admit sets up admission, if there is anything for it.
func (r *run) admit(ctx context.Context, files []*source.File, rendered []*source.Document) error {
	kinds, isWanted := r.heldKinds()
	if kinds == nil {
		return nil
	}
	inputs, err := r.gather(ctx, files, rendered, isWanted, append(kinds, policyWord)...)
	given := slices.DeleteFunc(slices.Clone(r.policies), func(doc *source.Document) bool { return !isWanted(doc) })
	if r.store != nil {
		r.held.add(factOf(given...))
		r.held.add(factOf(inputs...))
		r.holdsSecrets = slices.ContainsFunc(kinds, isSecret)
	}
	storing := r.noting(r.askedByAdmission)
	r.admission = r.options.Kubernetes.Admission(write.Holdings{Given: given, Inputs: inputs, HasUnknown: r.hasUnknown, Store: func(b *release.Behavior, doc *source.Document) map[string]any {
		switch a := storing.answerWrite(ctx, b, storing.usable(ctx, b, doc), sending{wantStored: true}); {
		case diag.FirstError(a.findings) != nil:
			return nil
		case a.stored != nil:
			return a.stored
		}
		return doc.Object
	}})
	return err
}

// gather returns the wanted objects, each of which has one of some words.
func (r *run) gather(ctx context.Context, files []*source.File, rendered []*source.Document, isWanted func(*source.Document) bool, words ...string) (found []*source.Document, err error) {
	keep := func(docs []*source.Document) {
		for _, doc := range docs {
			if isWanted(doc) && diag.FirstError(doc.Findings) == nil && r.reasonToSkip(doc) == nil {
				found = append(found, WithVariables(doc, r.options.Variables))
			}
		}
	}
	err = load.EachChunk(ctx, load.Mentioning(files, words...), r.options.Workers, func(chunk *source.Chunk) []*source.Document {
		if !load.MayContain(chunk, words...) {
			return nil
		}
		return r.decode(chunk)
	}, func(_ *source.Chunk, docs []*source.Document) error {
		keep(docs)
		return nil
	})
	keep(rendered)
	return found, err
}

// refusedPolicies has a result for each policy or Namespace that cannot be in the cluster, and so has no effect.
func (r *run) refusedPolicies(ctx context.Context, docs []*source.Document) (results []diag.Result) {
	b := r.options.Target[len(r.options.Target)-1].Behavior()
	for _, doc := range docs {
		if !isPolicy(doc) && !isNamespace(doc) {
			continue
		}
		if a := r.answerWrite(ctx, b, doc, sending{}); diag.FirstError(a.findings) != nil {
			results = append(results, doc.Result(a.findings))
		}
	}
	return results
}

func hasUncheckedPolicy(findings []diag.Finding) bool {
	return slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Rule == diag.PolicyUnchecked })
}

// HoldsPolicy reports whether the files have an admission policy or a Namespace.
func HoldsPolicy(files []*source.File) (holds bool) {
	// A file that cannot be read has been reported.
	_, _ = load.EachObject(context.Background(), files, func(doc *source.Document) { holds = holds || isPolicy(doc) || isNamespace(doc) })
	return holds
}
