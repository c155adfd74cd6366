package check

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/lint"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

// A Cluster answers one write at a time, and stores nothing. It has the CRDs
// and policies of a Checker and of some files. It is safe for concurrent use.
type Cluster struct {
	run          *run
	strictness   diag.Strictness
	given, found *load.Catalogue
	// brokenPolicies has the results for the policies in the files that cannot be read.
	brokenPolicies []diag.Result
}

// Cluster reads the policies in the files. It parses their CRDs when a write needs them.
// The strictness is that of the writes.
func (c *Checker) Cluster(ctx context.Context, files []*source.File, strictness diag.Strictness) (*Cluster, error) {
	r, err := c.start(ctx, nil)
	if err != nil {
		return nil, err
	}
	found, err := load.CRDsOnDemand(ctx, files, c.define, c.shared, nil)
	if err != nil {
		return nil, err
	}
	r.crds = load.NewCatalogue(nil, c.given.Join(found))
	isForAdmission := func(doc *source.Document) bool { return isPolicy(doc) || hasPodSecurity(doc) }
	r.inputPolicies, err = r.gather(ctx, files, nil, isForAdmission, policyWord, podSecurityPrefix)
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{run: r, strictness: strictness, given: load.NewCatalogue(nil, c.given), found: load.NewCatalogue(nil, found)}
	for _, result := range found.Broken {
		if text, _ := source.ReadText(result.File); strings.Contains(text, policyWord) {
			cluster.brokenPolicies = append(cluster.brokenPolicies, result)
		}
	}
	return cluster, r.admit(ctx, files, nil)
}

// Target returns the releases that the Checker was made for.
func (c *Cluster) Target() release.Target { return c.run.options.Target }

// Names lists the names of the CRDs that Given or Found knows, in order.
func (c *Cluster) Names() []string { return c.run.crds.Names() }

// Given returns the CRDs of a name among the Checker's.
func (c *Cluster) Given(name string) []*crd.Definition { return c.given.Named(name) }

// Found returns the CRDs of a name in the files.
func (c *Cluster) Found(name string) []*crd.Definition { return c.found.Named(name) }

// Define makes a definition that shares compiled rules with the Cluster's own.
func (c *Cluster) Define(doc *source.Document) *crd.Definition {
	definition := c.run.define(doc)
	// Verdicts go by a document's text, and this one may be patched.
	definition.Verdicts, definition.OnlyDefines = nil, false
	return definition
}

// Policies returns the admission policies and their bindings.
func (c *Cluster) Policies() []*source.Document {
	return slices.DeleteFunc(slices.Concat(c.run.policies, c.run.inputPolicies), func(doc *source.Document) bool { return !isPolicy(doc) })
}

// Broken returns a result for each CRD or policy that a write may have needed,
// and that cannot be read or be in a cluster. Call it after the last write.
func (c *Cluster) Broken(ctx context.Context) ([]diag.Result, error) {
	broken := slices.Concat(c.run.broken, c.brokenPolicies, c.run.refusedPolicies(ctx, slices.Concat(c.run.policies, c.run.inputPolicies)))
	for _, catalogue := range []*load.Catalogue{c.given, c.found, c.run.crds} {
		results, err := catalogue.Broken(ctx)
		if err != nil {
			return nil, err
		}
		for _, result := range results {
			isListed := func(other diag.Result) bool { return other.File == result.File && other.Document == result.Document }
			if !slices.ContainsFunc(broken, isListed) {
				broken = append(broken, result)
			}
		}
	}
	return broken, nil
}

// A Write is a create or, with Old, an update.
type Write struct {
	Doc, Old *source.Document
	// Definition, if set, stands for any other CRD of its kind. The object's version is then taken as the storage version.
	Definition *crd.Definition
	// Status sends the document to the status subresource. Without Old, the document is created first.
	Status bool
}

// An Answer is what one release says to a write.
type Answer struct {
	Findings []diag.Finding // not yet located
	// Refusal is nil unless the server refuses the write.
	Refusal *write.Refusal
	// Unchecked is set if the kind is not known, or a part of the answer is not.
	Unchecked *diag.Finding
	// Stored is nil if the write is refused, or the kind is checked by shape only.
	Stored map[string]any

	// Version is set for a custom resource whose CRD serves it, and Rules then has each evaluation of a CEL rule.
	Version *crd.Version
	Rules   []celrules.Outcome
	// Validations has each evaluation of a validation of a policy.
	Validations []write.Validation

	inner *answer
}

// Write answers a request as the release would.
func (c *Cluster) Write(ctx context.Context, b *release.Behavior, w Write) *Answer {
	result := &Answer{}
	s := sending{strictness: c.strictness, wantStored: true, wantRules: true, statusOnly: w.Status && w.Old != nil, withStatus: w.Status && w.Old == nil}
	s.findOld = func(bool) *source.Document { return w.Old }
	if c.run.admission != nil {
		s.admission = observed{c.run.admission, func(v write.Validation) { result.Validations = append(result.Validations, v) }}
	}
	target := write.Target{Kind: schema.FromAPIVersionAndKind(w.Doc.APIVersion(), w.Doc.Kind()), Name: w.Doc.Name()}
	if target.Name == "" {
		target.Name = write.GeneratedName(diag.Keys("metadata", "generateName").Text(w.Doc.Object))
	}
	a := guard(func() *answer {
		definition := w.Definition
		s.isAlone = definition != nil && definition.Group() == target.Kind.Group && definition.Kind() == target.Kind.Kind
		if !s.isAlone {
			definition = c.run.holding(target.Kind.Group, target.Kind.Kind).Find(b, target.Kind.Group, target.Kind.Kind)
		}
		if definition != nil {
			result.Version = definition.Served(b, target.Kind.Version)
		}
		return c.answer(ctx, b, w, definition, result.Version, s)
	})
	if result.Version != nil {
		target.Resource = result.Version.CRD.Spec.Names.Plural
	} else if kind := builtin.Find(w.Doc.APIVersion(), w.Doc.Kind()); kind != nil {
		target.Resource = kind.Resource
	}
	result.inner, result.Findings, result.Stored, result.Rules = a, a.findings, a.stored, a.rules
	result.Refusal, result.Unchecked = target.Refusal(a.findings), a.unchecked()
	return result
}

// answer takes nil for a definition or a version that there is not.
func (c *Cluster) answer(ctx context.Context, b *release.Behavior, w Write, definition *crd.Definition, version *crd.Version, s sending) *answer {
	switch {
	case w.Status && definition == nil && builtin.Find(w.Doc.APIVersion(), w.Doc.Kind()) != nil:
		finding := diag.Warningf(diag.UnknownValue, diag.Keys("status"), "crdsmith cannot write the status of a built-in kind")
		return &answer{findings: []diag.Finding{finding}, skipped: true}
	case w.Status && version != nil && version.Subresources.Status == nil:
		finding := diag.Errorf(diag.NotFound, diag.Keys("status"), "%s has no status subresource", w.Doc.Kind())
		finding.Server = "the server could not find the requested resource"
		return &answer{findings: []diag.Finding{finding.WithRepair("add subresources: {status: {}} to the CRD's version").At(diag.AtKey)}}
	case definition != nil:
		return c.run.answerCustom(ctx, b, definition, w.Doc, s)
	case crd.Is(w.Doc):
		sent := &crd.Definition{Doc: w.Doc, Strictness: c.strictness}
		if w.Old != nil {
			sent.Old = &crd.Definition{Doc: w.Old}
		}
		return c.run.answerDefinition(ctx, b, &lint.Linter{Definition: sent}, s)
	}
	return c.run.answerWrite(ctx, b, w.Doc, s)
}

// unchecked returns the finding that says what the answer leaves open, or nil.
func (a *answer) unchecked() *diag.Finding {
	if a.skipped {
		return &a.findings[0]
	}
	for i, f := range a.findings {
		if slices.Contains([]diag.Rule{diag.PolicyUnchecked, diag.InternalError, diag.DefinitionRefused, diag.NoSchema}, f.Rule) {
			return &a.findings[i]
		}
	}
	return nil
}

// Result answers a write on all releases of the target. The answer is the newest release's that refuses it, or else the newest's.
func (c *Cluster) Result(ctx context.Context, w Write) (diag.Result, *Answer) {
	var memo release.Memo[*Answer]
	var answers []*answer
	var chosen *Answer
	for _, target := range c.Target() {
		a := memo.Get(target.Behavior(), func(b *release.Behavior) *Answer { return c.Write(ctx, b, w) })
		if chosen == nil || chosen.Refusal == nil || a.Refusal != nil {
			chosen = a
		}
		answers = append(answers, a.inner)
	}
	result := w.Doc.Result(slices.Concat(w.Doc.Findings, merge(c.Target(), answers)))
	answers[len(answers)-1].complete(&result)
	result.Partial = result.Partial || hasUncheckedPolicy(result.Findings)
	return result, chosen
}

// observed tells a function how each validation of a policy ends.
type observed struct {
	write.Admission
	observe func(write.Validation)
}

func (o observed) Validate(ctx context.Context, b *release.Behavior, subject write.Subject) []diag.Finding {
	subject.Observe = o.observe
	return o.Admission.Validate(ctx, b, subject)
}
