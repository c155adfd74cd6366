// Package suite runs test suites against the write path:
//
//  1. find the suites among the files (find.go)
//  2. choose the CRD of each (definition.go)
//  3. send each test's writes on each release (steps.go), with the CRD patched where the test asks (patch.go)
//  4. compare the answers with what the test expects (expect.go, compare.go)
//  5. count the tests in which each rule held and failed (coverage.go)
//
// It also writes the tests that the coverage lacks (suggest.go).
package suite

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/input/testsuite"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// ErrNoSuites says that the files hold nothing to run.
var ErrNoSuites = errors.New("found no test suite: a suite is a YAML document with tests.onCreate or tests.onUpdate")

// A Set is the suites of some files, with the cluster that their writes go to.
type Set struct {
	Cluster *check.Cluster
	Suites  []*testsuite.Suite
	// CountsUntested adds to the coverage the CRDs, versions and policies that no test reaches.
	CountsUntested bool

	// unreadable has the suites with a syntax error.
	unreadable []*source.Document
	generated  generatedCRDs
	patched    patchedCRDs
}

// Load finds the suites in the files. The CRDs and policies there join those of the checker.
func Load(ctx context.Context, checker *check.Checker, files []*source.File, strictness diag.Strictness) (*Set, error) {
	s := &Set{}
	others, err := s.find(ctx, files)
	if err != nil {
		return nil, err
	}
	s.Cluster, err = checker.Cluster(ctx, others, strictness)
	return s, err
}

// IsEmpty reports whether the files hold no suite.
func (s *Set) IsEmpty() bool { return len(s.Suites)+len(s.unreadable) == 0 }

// Run runs the tests whose names match, or all for nil.
func (s *Set) Run(ctx context.Context, names *regexp.Regexp) (*diag.TestRun, error) {
	run, _, err := s.runAndCount(ctx, names)
	return run, err
}

func (s *Set) runAndCount(ctx context.Context, names *regexp.Regexp) (*diag.TestRun, counts, error) {
	run := &diag.TestRun{}
	for _, doc := range s.unreadable {
		run.Tests = append(run.Tests, failedSuite(doc, "", doc.Findings))
	}
	subjects := make([]subject, len(s.Suites))
	if err := inParallel(ctx, len(s.Suites), func(i int) { subjects[i] = s.subjectOf(ctx, s.Suites[i]) }); err != nil {
		return nil, counts{}, err
	}
	var trials []*trial
	for i, suite := range s.Suites {
		tests := slices.DeleteFunc(slices.Clone(suite.Tests), func(test *testsuite.Test) bool { return names != nil && !names.MatchString(test.Name) })
		switch {
		case diag.FirstError(suite.Findings) != nil:
			run.Tests = append(run.Tests, failedSuite(suite.Doc, suite.Name, suite.Findings))
		case subjects[i].whySkipped != "":
			run.Skipped = append(run.Skipped, diag.SkippedSuite{File: suite.Doc.Chunk.File.Name, Line: suite.Doc.Line(), Tests: len(tests), Reason: subjects[i].whySkipped})
		default:
			for _, test := range tests {
				trials = append(trials, &trial{set: s, Test: test, subject: subjects[i]})
			}
		}
	}
	if err := inParallel(ctx, len(trials), func(i int) { trials[i].run(ctx) }); err != nil {
		return nil, counts{}, err
	}
	for _, t := range trials {
		run.Tests = append(run.Tests, t.result())
	}
	counted := count(trials)
	run.Rules, run.Remarks = s.coverage(ctx, subjects, counted)
	broken, err := s.Cluster.Broken(ctx)
	run.Faults = slices.Concat(broken, s.warnings(trials))
	return run, counted, err
}

func inParallel(ctx context.Context, count int, work func(index int)) error {
	var group errgroup.Group
	// Workers wait for each other while one of them judges a CRD.
	group.SetLimit(16 * runtime.GOMAXPROCS(0))
	for i := range count {
		group.Go(func() error {
			if ctx.Err() == nil {
				work(i)
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// failedSuite stands for the tests of a suite that cannot be read.
func failedSuite(doc *source.Document, name string, findings []diag.Finding) diag.Test {
	test := diag.Test{File: doc.Chunk.File.Name, Line: doc.Line(), Suite: name, Name: "the suite can be read"}
	for _, f := range doc.Result(findings).Findings {
		if f.Severity == diag.Error {
			test.Failures = append(test.Failures, diag.TestFailure{Finding: f})
		}
	}
	return test
}

// warnings returns a result for each suite that has any.
func (s *Set) warnings(trials []*trial) (results []diag.Result) {
	bySuite := map[*testsuite.Suite][]diag.Finding{}
	for _, t := range trials {
		bySuite[t.Suite] = slices.Concat(bySuite[t.Suite], t.Findings, t.warnings)
	}
	for _, suite := range s.Suites {
		findings := slices.DeleteFunc(slices.Concat(suite.Findings, bySuite[suite]), func(f diag.Finding) bool {
			return f.Severity == diag.Error || suite.Doc.Chunk.Silencer()(f)
		})
		if len(findings) > 0 {
			results = append(results, suite.Doc.Result(findings))
		}
	}
	return results
}

// A trial is one test on all releases of the target.
type trial struct {
	*testsuite.Test
	set     *Set
	subject subject

	failures []diag.TestFailure
	warnings []diag.Finding
	seen     sightings
}

func (t *trial) run(ctx context.Context) {
	defer func() {
		if cause := recover(); cause != nil {
			t.failures = []diag.TestFailure{*t.fail(diag.InternalError, nil, "this test crashed: %v", cause)}
		}
	}()
	for _, f := range t.Findings {
		if f.Severity == diag.Error {
			t.failures = append(t.failures, diag.TestFailure{Finding: f})
		}
	}
	if t.subject.fault != nil {
		t.failures = append(t.failures, diag.TestFailure{Finding: *t.subject.fault})
	}
	if t.failures != nil {
		return
	}
	target := t.set.Cluster.Target()
	var memo release.Memo[*steps]
	var failsOn []release.Target
	t.seen = newSightings()
	for _, r := range target {
		s := memo.Get(r.Behavior(), func(b *release.Behavior) *steps { return t.runOn(ctx, b) })
		t.seen.add(s.seen)
		t.warnings = s.warnings
		if s.failure == nil {
			continue
		}
		i := slices.IndexFunc(t.failures, func(known diag.TestFailure) bool { return reflect.DeepEqual(known, *s.failure) })
		if i < 0 {
			i, t.failures, failsOn = len(t.failures), append(t.failures, *s.failure), append(failsOn, nil)
		}
		failsOn[i] = append(failsOn[i], r)
	}
	for i := range failsOn {
		if len(target) > 1 {
			t.failures[i].Releases = failsOn[i].Names()
		}
	}
}

// fail returns a failure at a key of the test, or at its first line.
func (t *trial) fail(rule diag.Rule, key diag.Path, format string, args ...any) *diag.TestFailure {
	finding := diag.Finding{Severity: diag.Error, Rule: rule, Path: t.Path.Join(key), Message: fmt.Sprintf(format, args...)}
	finding.Position = t.Suite.Doc.Locate(finding.Path, diag.AtKey)
	return &diag.TestFailure{Finding: finding}
}

func (t *trial) result() diag.Test {
	doc := t.Suite.Doc
	return diag.Test{File: doc.Chunk.File.Name, Line: doc.Locate(t.Path, diag.AtValue).Line, Suite: t.Suite.Name, Name: t.Name, Failures: t.failures}
}
