package check

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/lint"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/resource"
	"github.com/crdsmith/crdsmith/internal/kube/shape"
	"github.com/crdsmith/crdsmith/internal/kube/write"
	"github.com/crdsmith/crdsmith/internal/prose"
)

var (
	apiVersionPath  = diag.Keys("apiVersion")
	kindPath        = diag.Keys("kind")
	annotationsPath = diag.Keys("metadata", "annotations")
)

// sending says how an object reaches the server.
type sending struct {
	wantStored bool
	// strictness is empty for that of the options.
	strictness diag.Strictness
	// findOld is nil for a create.
	findOld   func(namespaced bool) *source.Document
	apply     write.Apply
	admission write.Admission
	// withStatus adds a write to the status subresource, and statusOnly sends only that.
	withStatus, statusOnly bool
	wantRules              bool
	// isAlone judges against a CRD as if the cluster had no other, and stored the object's version.
	isAlone bool
}

func (s sending) old(namespaced bool) *source.Document {
	if s.findOld == nil {
		return nil
	}
	return s.findOld(namespaced)
}

// answerResource answers for an input that is no CRD.
func (r *run) answerResource(ctx context.Context, b *release.Behavior, doc *source.Document) *answer {
	if r.options.Apply == write.ClientSide && b.Has(release.ApplyDropsNulls) {
		doc = withValue(doc, nil, write.WithoutNulls(doc.Object))
	}
	s := sending{wantStored: r.options.Stored, apply: r.options.Apply, admission: r.admission, withStatus: r.options.WithStatus}
	s.findOld = func(namespaced bool) *source.Document {
		if isReplaced(doc) {
			return r.oldOf(doc, namespaced)
		}
		return cmp.Or(r.oldOf(doc, namespaced), r.previousOf(doc))
	}
	a := r.answerWrite(ctx, b, doc, s)
	if a.skipped {
		return a
	}
	const namespaced = false
	if elsewhere := r.oldOf(doc, namespaced); elsewhere != nil && !a.update && doc.Namespace() == "" && elsewhere.Namespace() != "" && a.mayBeNew {
		finding := diag.Warningf(diag.NotAnUpdate, diag.Keys("metadata"), "this was judged as a new object in the namespace default, because the old one is in %s", elsewhere.Namespace())
		a.findings = append(a.findings, finding.WithRepair("add namespace: %s", elsewhere.Namespace()))
	}
	a.partial = a.partial || hasUncheckedPolicy(a.findings)
	return a
}

// isReplaced reports whether Helm, Flux or Argo CD deletes an object to change it.
func isReplaced(doc *source.Document) bool {
	value, _ := annotationsPath.In(doc.Object)
	annotations, _ := value.(map[string]any)
	annotation := func(name string) string {
		text, _ := annotations[name].(string)
		return text
	}
	return annotation("helm.sh/hook") != "" || annotation("argocd.argoproj.io/hook") != "" ||
		strings.EqualFold(annotation("kustomize.toolkit.fluxcd.io/force"), "enabled") ||
		strings.Contains(annotation("argocd.argoproj.io/sync-options"), "Force=true") ||
		doc.Rendered != nil && doc.Rendered.Render != nil && doc.Rendered.Render.Forces
}

func (r *run) answerBuiltIn(ctx context.Context, b *release.Behavior, kind *builtin.Kind, doc *source.Document, s sending) *answer {
	request := builtin.Request{
		Doc: doc, Old: r.usable(ctx, b, s.old(kind.Namespaced)), Strictness: cmp.Or(s.strictness, r.options.Strictness), Apply: s.apply, APIs: r.options.APIs,
		WantStored: s.wantStored, Registry: r.options.Kubernetes, Admission: s.admission,
	}
	if isReplaced(doc) {
		request.Old = nil
	}
	outcome := kind.Write(ctx, b, request)
	a := &answer{findings: outcome.Findings, stored: outcome.Stored, partial: outcome.Partial, update: outcome.Update, mayBeNew: request.Old == nil && !outcome.Partial}
	if kind.Type != nil {
		a.example = shape.Of(kind.Type).Example
	}
	isIncomplete := slices.ContainsFunc(a.findings, func(f diag.Finding) bool { return f.Rule == diag.Required && !f.Folded })
	if isIncomplete && doc.Chunk.File.MayBePatch {
		reason := source.Reason{Rule: diag.Guessed, Message: "this object is incomplete, and its file may be a patch"}
		return &answer{findings: reason.Findings(), skipped: true}
	}
	if diag.FirstError(a.findings) != nil {
		return a
	}
	a.findings = append(a.findings, lint.SizeOfResource(doc.Object)...)
	if old := request.Old; old != nil && !outcome.Update && !outcome.Partial {
		finding := diag.Warningf(diag.NotAnUpdate, diag.Keys("metadata"), "this was judged as a new object, because the server would refuse the old one")
		finding.Related = []diag.Related{old.Relate(diag.Keys("metadata"), diag.AtKey, "the old object")}
		a.findings = append(a.findings, finding)
	}
	return a
}

func (r *run) answerWrite(ctx context.Context, b *release.Behavior, doc *source.Document, s sending) *answer {
	group, _ := doc.GroupVersion()
	definition := r.holding(group, doc.Kind()).Find(b, group, doc.Kind())
	if definition == nil && r.options.Fetched != nil && strings.Contains(group, ".") && builtin.Find(doc.APIVersion(), doc.Kind()) == nil {
		if candidates := r.fetchedFor(doc); candidates != nil {
			return r.answerFetched(ctx, b, candidates, doc, s)
		}
	}
	if definition == nil {
		if miscased := r.miscasedKind(doc); miscased != nil {
			return &answer{findings: miscased}
		}
		if kind := builtin.Find(doc.APIVersion(), doc.Kind()); kind != nil {
			return r.answerBuiltIn(ctx, b, kind, doc, s)
		}
		if reader := builtin.ReaderOf(doc); reader != "" {
			finding := diag.Warningf(diag.ComponentConfig, kindPath, "this %s configures %s and is never sent to a server, so it was not checked", doc.Kind(), reader)
			return &answer{findings: []diag.Finding{finding}, skipped: true}
		}
		if misplaced := r.options.APIs.Misplaced(b, doc); misplaced != nil {
			return &answer{findings: misplaced}
		}
		r.noteMissing(group, doc.Kind())
		return &answer{findings: []diag.Finding{r.noSchema(b, doc)}, skipped: true}
	}
	return r.answerCustom(ctx, b, definition, doc, s)
}

func (r *run) answerCustom(ctx context.Context, b *release.Behavior, definition *crd.Definition, doc *source.Document, s sending) *answer {
	group, versionName := doc.GroupVersion()
	isFetched := remote.IsFetched(definition.Doc.Origin())
	judgement := definition.Judge(b)
	if refusal := judgement.Refusal(); refusal != nil {
		finding := diag.Errorf(diag.DefinitionRefused, kindPath, "the server would refuse the CRD of %s, so it would not know this kind", doc.Kind())
		finding.Related = []diag.Related{{File: cmp.Or(refusal.File, definition.Doc.Chunk.File.Name), Position: refusal.Position, Message: refusal.Sentence()}}
		return &answer{findings: []diag.Finding{finding.WithRepair("repair the CRD first")}}
	}
	if served := judgement.ServedVersions(); !slices.Contains(served, versionName) {
		finding := diag.Errorf(diag.VersionNotServed, apiVersionPath, "%s is not served in version %q", doc.Kind(), versionName)
		finding.Related = []diag.Related{definition.Doc.Relate(diag.Keys("spec", "versions"), diag.AtKey, "the CRD's versions")}
		if len(served) > 0 {
			finding.Repair = "use " + group + "/" + prose.List(served, "or")
		}
		if len(served) == 1 {
			finding.Replacement = group + "/" + served[0]
		}
		return &answer{findings: []diag.Finding{finding}}
	}
	version := definition.Version(b, versionName)
	old := s.old(version.Namespaced)
	request := resource.Request{
		Version: version, Doc: doc, Old: old, Strictness: cmp.Or(s.strictness, r.options.Strictness), WantStored: s.wantStored, Admission: s.admission,
		WithStatus: s.withStatus, StatusOnly: s.statusOnly, WantRules: s.wantRules, Unconverted: s.isAlone,
	}
	outcome := resource.Write(ctx, b, request)
	findings := outcome.Findings
	if isFetched && old != nil && diag.FirstError(findings) == nil {
		findings = append(findings, keptByRatcheting(ctx, b, request, findings)...)
	}
	// A chart's CRD often gets its certificate when it is installed.
	if !isFetched && !s.isAlone {
		findings = slices.Concat(findings, r.conflictOfResource(definition), conditionsOfResource(b, definition))
	}
	if diag.FirstError(findings) == nil {
		findings = slices.Concat(findings, lint.SizeOfResource(doc.Object), lint.NullsOfResource(version, doc.Object))
	}
	example := func(path diag.Path) any { return standIn(version.Schema.Root, path) }
	return &answer{findings: findings, stored: outcome.Stored, rules: outcome.Rules, update: old != nil, mayBeNew: true, example: example}
}
