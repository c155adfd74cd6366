package suite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// ErrNoCRDs says that there is nothing to suggest tests for.
var ErrNoCRDs = errors.New("found no CRD to write tests for; name its file as PATH or with --crds")

// Suggestions are the tests that a Set lacks.
type Suggestions struct {
	// Text has one suite for each version that gets tests.
	Text []byte
	// Tests counts the suggested tests. Of the Rules, so many are Covered once those are added.
	Tests, Rules, Covered int
	// Remarks say, at a rule, why it gets no test or fails only together with other checks.
	Remarks []diag.Related
	// Faults has the files and CRDs that cannot be used.
	Faults []diag.Result
	// FailedTests counts the tests of the Set that fail, and its suites that cannot be read.
	FailedTests int
}

// Suggest runs the suites, and writes a test for each outcome of a CEL rule that none of them sees:
//
//  1. choose the CRDs and their versions
//  2. search for an object for each outcome, and run it as a test (suggest_search.go)
//  3. write the tests as YAML (suggest_yaml.go)
func (s *Set) Suggest(ctx context.Context) (*Suggestions, error) {
	// Listing the CRDs parses them, so it comes before the run that reports broken files.
	definitions, ambiguous := s.definitions(ctx)
	run, counted, err := s.runAndCount(ctx, nil)
	if err != nil {
		return nil, err
	}
	result := &Suggestions{FailedTests: run.Failed(), Faults: slices.Concat(run.Faults, ambiguous)}
	if len(definitions)+len(result.Faults)+result.FailedTests == 0 {
		return nil, ErrNoCRDs
	}
	definitions = slices.DeleteFunc(definitions, func(d *crd.Definition) bool { return !d.HasRules() })
	if err := inParallel(ctx, len(definitions), func(i int) { definitions[i].Judge(s.newest().Behavior()) }); err != nil {
		return nil, err
	}
	var drafts []*draft
	for _, d := range definitions {
		if refusal := s.refusalOf(d); refusal != nil {
			result.Faults = append(result.Faults, d.Doc.Result(refusal))
		} else {
			drafts = append(drafts, s.draftsOf(d, d.Judge(s.newest().Behavior()).ServedVersions(), counted.sightings)...)
		}
	}
	if err := inParallel(ctx, len(drafts), func(i int) { drafts[i].fill(ctx) }); err != nil {
		return nil, err
	}
	return result, result.gather(drafts)
}

// refusalOf returns the findings of the newest release of the target that refuses a CRD, or nil.
func (s *Set) refusalOf(d *crd.Definition) []diag.Finding {
	target := s.Cluster.Target()
	for _, r := range slices.Backward(target) {
		judgement := d.Judge(r.Behavior())
		if judgement.CRD != nil {
			continue
		}
		findings := slices.Clone(judgement.Findings)
		for i := range findings {
			if len(target) > 1 {
				findings[i].Message = "on " + r.String() + ", " + findings[i].Message
			}
		}
		return findings
	}
	return nil
}

// newest returns the last release of the target.
func (s *Set) newest() release.Release {
	target := s.Cluster.Target()
	return target[len(target)-1]
}

// definitions returns, for each name, the CRD that a suite of that name is run against.
// A name that several different CRDs have gets a result instead.
func (s *Set) definitions(ctx context.Context) (definitions []*crd.Definition, ambiguous []diag.Result) {
	byName := map[string][]*crd.Definition{}
	for _, name := range s.Cluster.Names() {
		if byName[name] = s.Cluster.Given(name); byName[name] == nil {
			byName[name] = s.Cluster.Found(name)
		}
	}
	// A suite can choose among CRDs by its place, and bring one of its own.
	tested := map[string][]*crd.Definition{}
	for _, suite := range s.Suites {
		if d := s.DefinitionOf(ctx, suite); d != nil {
			tested[suite.CRDName] = append(tested[suite.CRDName], d)
		}
	}
	maps.Copy(byName, tested)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		candidates := crd.Different(withAllGates(byName[name]))
		if len(candidates) == 1 {
			definitions = append(definitions, candidates[0])
		} else if slices.ContainsFunc(candidates, (*crd.Definition).HasRules) {
			ambiguous = append(ambiguous, ambiguity(candidates))
		}
	}
	return definitions, ambiguous
}

func ambiguity(candidates []*crd.Definition) diag.Result {
	namePath, doc := diag.Keys("metadata", "name"), candidates[0].Doc
	finding := diag.Errorf(diag.SuiteLayout, namePath, "%d different CRDs are named %s, so none gets tests", len(candidates), doc.Name())
	for _, other := range candidates[1:] {
		finding.Related = append(finding.Related, other.Doc.Relate(namePath, diag.AtValue, "another of them"))
	}
	return doc.Result([]diag.Finding{finding.WithRepair("choose one with --crds")})
}

// draftsOf returns an empty draft for each version with a schema of its own. The versions of a v1beta1 CRD can share one.
func (s *Set) draftsOf(d *crd.Definition, versions []string, seen sightings) (drafts []*draft) {
	for _, name := range versions {
		version := s.served(d, name)
		sharesSchema := func(other *draft) bool { return slices.Equal(other.version.Schema.Path, version.Schema.Path) }
		if !slices.ContainsFunc(drafts, sharesSchema) {
			drafts = append(drafts, &draft{set: s, version: version, before: seen, seen: newSightings()})
		}
	}
	return drafts
}

func (r *Suggestions) gather(drafts []*draft) error {
	var suites [][]byte
	for _, d := range drafts {
		if d.crash != nil {
			doc := d.version.Definition.Doc
			finding := diag.Errorf(diag.InternalError, d.version.Schema.Path, "the search for tests crashed: %v", d.crash)
			r.Faults = append(r.Faults, doc.Result([]diag.Finding{finding}))
		}
		for _, rule := range rulesOf(d.version) {
			r.Rules++
			if id := idOf(rule.doc, rule.entry); (d.before.held[id] || d.seen.held[id]) && (d.before.failed[id] || d.seen.failed[id]) {
				r.Covered++
			}
		}
		slices.SortStableFunc(d.remarks, func(a, b diag.Related) int { return a.Line - b.Line })
		r.Tests += len(d.tests)
		r.Remarks = append(r.Remarks, d.remarks...)
		if len(d.tests) == 0 {
			continue
		}
		text, err := encodeSuite(d.version, d.tests)
		if err != nil {
			return fmt.Errorf("writing the tests of %s: %w", prose.Printable(d.version.Definition.Doc.Name()), err)
		}
		suites = append(suites, text)
	}
	r.Text = bytes.Join(suites, []byte("---\n"))
	return nil
}
