package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/lint"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/resource"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// An answer is what one release says to a document.
type answer struct {
	findings []diag.Finding
	stored   map[string]any
	skipped  bool
	partial  bool
	update   bool
	schema   *schema.Props // of a custom resource
}

func (r *run) judge(ctx context.Context, doc *source.Document) diag.Result {
	if doc.Object == nil || diag.FirstError(doc.Findings) != nil {
		return doc.Result(doc.Findings)
	}
	if reason := r.reasonToSkip(doc); reason != nil {
		result := doc.Result(reason.Findings())
		result.Verdict = diag.Skipped
		return result
	}
	if r.definition[doc] == nil && r.derived[doc] == nil {
		doc = r.prepare(ctx, doc)
	}
	releases := releasesOf(doc, r.options.Target)
	var memo release.Memo[*answer]
	linter := &lint.Linter{Definition: r.definition[doc]}
	answers := make([]*answer, len(releases))
	for i, target := range releases {
		answers[i] = memo.Get(target.Behavior(), func(b *release.Behavior) *answer { return r.answer(ctx, b, doc, linter) })
	}
	newest := answers[len(answers)-1]
	findings := merge(releases, answers)
	if len(releases) == 1 && len(r.options.Target) > 1 {
		for i := range findings {
			findings[i].Releases = releases.Names()
		}
	}
	if r.definition[doc] != nil {
		noteUpgrade(releases, answers, findings)
	}
	r.keepCommonVersions(doc, findings)
	result := doc.Result(findings)
	blameVariables(doc, result.Findings)
	result.ThirdParty = r.isThirdParty(doc)
	if len(answers) > 1 && len(answers) == len(r.options.Target) && r.definition[doc] != nil {
		for _, a := range answers {
			result.Support = append(result.Support, supportOf(a))
		}
	}
	result.Update, result.Partial = newest.update, newest.partial
	if result.Verdict == diag.Accepted {
		result.Stored = newest.stored
		if newest.skipped {
			result.Verdict = diag.Skipped
		}
	}
	return result
}

// keepCommonVersions withdraws a replacement for the apiVersion of a built-in
// kind, unless every release of the target serves it.
func (r *run) keepCommonVersions(doc *source.Document, findings []diag.Finding) {
	for i, f := range findings {
		if f.Rule != diag.VersionNotServed || f.Replacement == "" {
			continue
		}
		for _, target := range r.options.Target {
			if builtin.Lacks(target.Behavior(), f.Replacement, doc.Kind()) {
				findings[i].Replacement = ""
			}
		}
	}
}

// silence drops the warnings that an option or a comment asks to leave out.
func (r *run) silence(doc *source.Document, result *diag.Result) {
	if len(result.Findings) == 0 {
		return
	}
	isSilenced := func(f diag.Finding) bool { return f.Silenced }
	if doc != nil && doc.Rendered == nil {
		isSilenced = doc.Chunk.Silencer()
	}
	result.Findings = slices.DeleteFunc(result.Findings, func(f diag.Finding) bool {
		return f.Severity == diag.Warning && slices.Contains(r.options.Ignore, f.Rule) || isSilenced(f)
	})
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
	a = r.answerKnown(ctx, b, doc)
	a.findings = append(a.findings, r.faultsOfXRD(b, doc)...)
	return a
}

func (r *run) answerDefinition(b *release.Behavior, linter *lint.Linter) *answer {
	definition := linter.Definition
	judgement := definition.Judge(b)
	a := &answer{findings: linter.Findings(b), update: definition.Old != nil}
	if conflict := r.conflict(definition); conflict != nil {
		a.findings = append(a.findings, conflictFinding(conflict).WithRepair("remove or rename one, or name the earlier one with --old if this is an update"))
	}
	if r.options.Stored && judgement.CRD != nil {
		var err error
		a.stored, err = judgement.Stored()
		if err != nil {
			panic(err)
		}
	}
	return a
}

var (
	apiVersionPath = diag.Keys("apiVersion")
	kindPath       = diag.Keys("kind")
)

func (r *run) answerResource(ctx context.Context, b *release.Behavior, doc *source.Document) *answer {
	group, versionName := doc.GroupVersion()
	definition := r.crds.Holding(group, doc.Kind()).Find(b, group, doc.Kind())
	if definition == nil {
		if miscased := r.miscasedKind(doc); miscased != nil {
			return &answer{findings: miscased}
		}
		if findings, checked := builtin.Check(b, doc, r.options.Strictness); checked {
			return &answer{findings: findings, partial: true}
		}
		r.crds.NoteMissing(group, doc.Kind())
		return &answer{findings: []diag.Finding{r.noSchema(doc)}, skipped: true}
	}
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
	old := cmp.Or(r.old.find(doc, version.Namespaced), r.options.Previous.find(doc))
	outcome := resource.Write(ctx, b, resource.Request{
		Version: version, Doc: doc, Old: old, Strictness: r.options.Strictness, WantStored: r.options.Stored, WithStatus: r.options.WithStatus,
	})
	findings := slices.Concat(outcome.Findings, r.conflictOfResource(definition), conditionsOfResource(b, definition))
	if diag.FirstError(findings) == nil {
		findings = slices.Concat(findings, lint.SizeOfResource(doc.Object), lint.NullsOfResource(version, doc.Object))
	}
	if elsewhere := r.old.findByName(doc); old == nil && elsewhere != nil && doc.Namespace() == "" {
		finding := diag.Warningf(diag.NotAnUpdate, diag.Keys("metadata"), "this was judged as a new object in the namespace default, because the old one is in %s", elsewhere.Namespace())
		findings = append(findings, finding.WithRepair("add namespace: %s", elsewhere.Namespace()))
	}
	return &answer{findings: findings, stored: outcome.Stored, update: old != nil, schema: version.Schema.Root}
}
