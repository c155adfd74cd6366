package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/crd"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/explain"
	"github.com/crdsmith/crdsmith/internal/lint"
	"github.com/crdsmith/crdsmith/internal/release"
	"github.com/crdsmith/crdsmith/internal/resource"
	"github.com/crdsmith/crdsmith/internal/source"
)

// An answer is what one release says to a document.
type answer struct {
	findings []diag.Finding
	stored   map[string]any
	skipped  bool
	update   bool
}

func (r *run) judge(ctx context.Context, doc *source.Document) diag.Result {
	if doc.Object == nil || diag.FirstError(doc.Findings) != nil {
		return newResult(doc, doc.Findings)
	}
	var memo release.Memo[*answer]
	linter := &lint.Linter{Definition: r.definition[doc]}
	answers := make([]*answer, len(r.options.Target))
	for i, target := range r.options.Target {
		answers[i] = memo.Get(target.Behavior(), func(b *release.Behavior) *answer { return r.answer(ctx, b, doc, linter) })
	}
	newest := answers[len(answers)-1]
	result := newResult(doc, slices.DeleteFunc(merge(r.options.Target, answers), r.isIgnored))
	if len(answers) > 1 && r.definition[doc] != nil {
		for _, a := range answers {
			result.Support = append(result.Support, supportOf(a))
		}
	}
	result.Update = newest.update
	if result.Verdict == diag.Accepted {
		if result.Stored = newest.stored; newest.skipped {
			result.Verdict = diag.Skipped
		}
	}
	return result
}

func (r *run) isIgnored(f diag.Finding) bool {
	return f.Severity == diag.Warning && slices.Contains(r.options.Ignore, f.Rule)
}

func newResult(doc *source.Document, findings []diag.Finding) diag.Result {
	result := diag.Result{
		File: doc.Chunk.File.Name, Line: doc.Line(),
		APIVersion: doc.APIVersion(), Kind: doc.Kind(), Namespace: doc.Namespace(), Name: doc.Name(),
		Verdict: diag.Accepted, Findings: slices.Clone(findings),
	}
	doc.Place(result.Findings)
	switch {
	case diag.FirstError(findings) != nil:
		result.Verdict = diag.Rejected
	case doc.Object == nil:
		result.Verdict = diag.Skipped
	}
	return result
}

func (r *run) answer(ctx context.Context, b *release.Behavior, doc *source.Document, linter *lint.Linter) (a *answer) {
	defer func() {
		if cause := recover(); cause != nil {
			a = &answer{findings: []diag.Finding{diag.Errorf(diag.InternalError, nil, "the check of this document crashed: %v", cause).At(diag.AtDocument)}}
		}
		a.findings = slices.Concat(doc.Findings, a.findings)
	}()
	if linter.Definition != nil {
		return r.answerDefinition(b, linter)
	}
	return r.answerResource(ctx, b, doc)
}

func (r *run) answerDefinition(b *release.Behavior, linter *lint.Linter) *answer {
	definition := linter.Definition
	judgement := definition.Judge(b)
	a := &answer{findings: linter.Findings(b), update: definition.Old != nil}
	if conflict := r.set.Conflict(definition); conflict != nil {
		a.findings = append(a.findings, conflictFinding(conflict).WithRepair("remove or rename one, or name the earlier one with --old if this is an update"))
	}
	if r.options.Stored && judgement.CRD != nil {
		var err error
		if a.stored, err = judgement.Stored(); err != nil {
			panic(err)
		}
	}
	return a
}

func conflictFinding(conflict *crd.Conflict) diag.Finding {
	finding := diag.Warningf(diag.DefinitionConflict, conflict.Path, "a different CRD also claims %s, and a cluster can serve only one of them", conflict.What)
	finding.Related = []diag.Related{conflict.Rival.Doc.Relate(conflict.RivalPath, diag.AtValue, "the other CRD")}
	return finding
}

var (
	apiVersionPath = diag.Keys("apiVersion")
	kindPath       = diag.Keys("kind")
)

func (r *run) answerResource(ctx context.Context, b *release.Behavior, doc *source.Document) *answer {
	group, versionName := doc.GroupVersion()
	definition := r.set.Find(b, group, doc.Kind())
	if definition == nil {
		if miscased := r.miscasedKind(doc); miscased != nil {
			return &answer{findings: miscased}
		}
		return &answer{findings: []diag.Finding{r.noSchema(doc)}, skipped: true}
	}
	judgement := definition.Judge(b)
	if refusal := judgement.Refusal(); refusal != nil {
		finding := diag.Errorf(diag.DefinitionRefused, kindPath, "the server would refuse the CRD of %s, so it would not know this kind", doc.Kind())
		finding.Related = []diag.Related{{File: definition.Doc.Chunk.File.Name, Position: refusal.Position, Message: refusal.Sentence()}}
		return &answer{findings: []diag.Finding{finding.WithRepair("repair the CRD first")}}
	}
	if served := judgement.ServedVersions(); !slices.Contains(served, versionName) {
		finding := diag.Errorf(diag.VersionNotServed, apiVersionPath, "%s is not served in version %q", doc.Kind(), versionName)
		finding.Related = []diag.Related{definition.Doc.Relate(diag.Keys("spec", "versions"), diag.AtKey, "the CRD's versions")}
		if len(served) > 0 {
			finding.Repair = "use " + group + "/" + explain.List(served, "or")
		}
		return &answer{findings: []diag.Finding{finding}}
	}
	version := definition.Version(b, versionName)
	old := r.old.find(doc, version.Namespaced)
	outcome := resource.Write(ctx, b, resource.Request{
		Version: version, Doc: doc, Old: old, Strictness: r.options.Strictness, WantStored: r.options.Stored,
	})
	findings := append(outcome.Findings, r.unreportedConflict(definition)...)
	if diag.FirstError(findings) == nil {
		findings = append(findings, lint.SizeOfResource(doc.Object)...)
	}
	if elsewhere := r.old.find(doc, false); old == nil && elsewhere != nil && doc.Namespace() == "" {
		finding := diag.Warningf(diag.NotAnUpdate, diag.Keys("metadata"), "this was judged as a new object in the namespace default, because the old one is in %s", elsewhere.Namespace())
		findings = append(findings, finding.WithRepair("add namespace: %s", elsewhere.Namespace()))
	}
	return &answer{findings: findings, stored: outcome.Stored, update: old != nil}
}

// miscasedKind refuses a kind that differs from a known one only in case:
// kubectl finds the resource all the same, and the server then refuses it.
func (r *run) miscasedKind(doc *source.Document) []diag.Finding {
	group, _ := doc.GroupVersion()
	for _, kind := range slices.Sorted(maps.Keys(r.set.Kinds())) {
		if strings.EqualFold(kind, doc.Kind()) && slices.Contains(r.set.Kinds()[kind], group) {
			return []diag.Finding{diag.Errorf(diag.NoSchema, kindPath, "kind is %q, but must be %q", doc.Kind(), kind)}
		}
	}
	return nil
}

// unreportedConflict warns a resource of a conflict between CRDs that have no
// results of their own to carry the warning.
func (r *run) unreportedConflict(definition *crd.Definition) []diag.Finding {
	if r.definition[definition.Doc] != nil {
		return nil
	}
	conflict := r.set.Conflict(definition)
	if conflict == nil {
		return nil
	}
	finding := diag.Warningf(diag.DefinitionConflict, kindPath, "two different CRDs claim %s, and a cluster can serve only one of them", conflict.What)
	finding.Related = []diag.Related{
		definition.Doc.Relate(conflict.Path, diag.AtValue, "this one was used"),
		conflict.Rival.Doc.Relate(conflict.RivalPath, diag.AtValue, "this one was not"),
	}
	return []diag.Finding{finding}
}

func (r *run) noSchema(doc *source.Document) diag.Finding {
	finding := diag.Warningf(diag.NoSchema, kindPath, "no CRD defines %s in %s, so it was not checked", doc.Kind(), doc.APIVersion())
	if r.options.RequireSchemas {
		finding = diag.Errorf(diag.NoSchema, kindPath, "no CRD defines %s in %s", doc.Kind(), doc.APIVersion())
	}
	group, _ := doc.GroupVersion()
	groupsByKind := r.set.Kinds()
	var siblings []string
	for kind, groups := range groupsByKind {
		if slices.Contains(groups, group) {
			siblings = append(siblings, kind)
		}
	}
	if similar, found := explain.Closest(doc.Kind(), siblings); found {
		return finding.WithRepair("did you mean %q?", similar)
	}
	if groups := groupsByKind[doc.Kind()]; len(groups) > 0 {
		return finding.WithRepair("a %s is defined in the group %s; name any other CRD with --crds", doc.Kind(), explain.List(slices.Sorted(slices.Values(groups)), "and"))
	}
	if !strings.Contains(group, ".") {
		finding.Message = fmt.Sprintf("%s in %s is not a custom resource, so it was not checked", doc.Kind(), doc.APIVersion())
		return finding
	}
	return finding.WithRepair("name its CRD with --crds")
}
