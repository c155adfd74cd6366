package check

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/input/testsuite"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/lint"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

// An answer is what one release says to a document.
type answer struct {
	findings []diag.Finding
	stored   map[string]any
	rules    []celrules.Outcome
	skipped  bool
	partial  bool
	update   bool
	// mayBeNew says that the object was judged as new, if at all, only because no old one has its name.
	mayBeNew bool
	// example, if set, returns a value of the type that a path takes.
	example func(diag.Path) any
}

func (r *run) judge(ctx context.Context, doc *source.Document) diag.Result {
	if findings := testsuite.Findings(doc); findings != nil {
		result := doc.Result(findings)
		result.Verdict = diag.Skipped
		return result
	}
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
		findings = append(findings, r.review(ctx, releases[len(releases)-1], r.definition[doc])...)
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
	newest.complete(&result)
	return result
}

func (r *run) review(ctx context.Context, newest release.Release, definition *crd.Definition) []diag.Finding {
	if r.options.Review == nil {
		return nil
	}
	return guard(func() *answer { return &answer{findings: r.options.Review(ctx, newest, definition)} }).findings
}

// complete adds to a result what its findings do not say.
func (a *answer) complete(result *diag.Result) {
	result.Update, result.Partial = a.update, a.partial
	if result.Verdict == diag.Accepted {
		result.Stored = a.stored
		if a.skipped {
			result.Verdict = diag.Skipped
		}
	}
}

// guard makes a finding of a crash, so that the other documents are still checked.
func guard(compute func() *answer) (a *answer) {
	defer func() {
		if cause := recover(); cause != nil {
			a = &answer{findings: []diag.Finding{diag.Errorf(diag.InternalError, nil, "the check of this document crashed: %v", cause).At(diag.AtDocument)}}
		}
	}()
	return compute()
}

// keepCommonVersions withdraws a replacement for the apiVersion of a built-in
// kind, unless every release of the target serves it.
func (r *run) keepCommonVersions(doc *source.Document, findings []diag.Finding) {
	for i, f := range findings {
		if f.Rule != diag.VersionNotServed || f.Replacement == "" {
			continue
		}
		for _, target := range r.options.Target {
			if r.options.APIs.Lacks(target.Behavior(), f.Replacement, doc.Kind()) {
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

func (r *run) answer(ctx context.Context, b *release.Behavior, doc *source.Document, linter *lint.Linter) *answer {
	a := guard(func() *answer {
		if linter.Definition != nil {
			return r.answerDefinition(ctx, b, linter, sending{wantStored: r.options.Stored, admission: r.admission})
		}
		a := r.answerKnown(ctx, b, doc)
		a.findings = append(a.findings, r.faultsOfXRD(b, doc)...)
		return a
	})
	a.findings = slices.Concat(doc.Findings, a.findings)
	if !a.skipped {
		a.findings = r.options.Apply.Settle(doc.Object, a.findings)
	}
	return a
}

func (r *run) answerDefinition(ctx context.Context, b *release.Behavior, linter *lint.Linter, s sending) *answer {
	definition := linter.Definition
	judgement := definition.Judge(b)
	a := &answer{findings: linter.Findings(b), update: definition.Old != nil}
	if conflict := r.conflict(definition); conflict != nil {
		a.findings = append(a.findings, conflictFinding(conflict).WithRepair("remove or rename one, or name the earlier one with --old if this is an update"))
	}
	if judgement.CRD == nil || !s.wantStored && s.admission == nil {
		return a
	}
	stored, err := judgement.Stored()
	if err != nil {
		panic(err)
	}
	if s.wantStored {
		a.stored = stored
	}
	if s.admission != nil {
		subject := write.Subject{Doc: definition.Doc, Kind: schema.FromAPIVersionAndKind("apiextensions.k8s.io/v1", crd.Kind), Resource: "customresourcedefinitions", Object: stored}
		if definition.Old != nil {
			subject.Old = definition.Old.Doc.Object
		}
		a.findings = append(a.findings, s.admission.Validate(ctx, b, subject)...)
		a.partial = hasUncheckedPolicy(a.findings)
	}
	return a
}
