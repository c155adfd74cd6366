package check

import (
	"context"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// Definitions judges the CRDs in the files on the newest release, for
// commands that go on to use them. It returns those that are accepted, and a
// result for each CRD or file that is not. Other objects are passed over.
func Definitions(ctx context.Context, files []*source.File) (accepted []*crd.Definition, rejected []diag.Result, err error) {
	return DefinitionsOn(ctx, files, nil)
}

// DefinitionsOn is Definitions for a target.
func DefinitionsOn(ctx context.Context, files []*source.File, target release.Target) (accepted []*crd.Definition, rejected []diag.Result, err error) {
	c, err := New(ctx, Options{Target: target})
	if err != nil {
		return nil, nil, err
	}
	r, err := c.start(ctx, files)
	if err != nil {
		return nil, nil, err
	}
	wanted := func(doc *source.Document) *run {
		if r.definition[doc] == nil && !load.IsUnreadable(doc) {
			return nil
		}
		return r
	}
	err = r.judgeAll(ctx, files, wanted, func(doc *source.Document, result *diag.Result) error {
		if result.Verdict == diag.Rejected {
			rejected = append(rejected, *result)
		} else {
			accepted = append(accepted, r.definition[doc])
		}
		return nil
	})
	return accepted, rejected, err
}

// Distinct returns one copy of each CRD, and a rejection for each that a
// different one keeps from being served beside it.
func Distinct(definitions []*crd.Definition) (distinct []*crd.Definition, conflicts []diag.Result) {
	set, seen := crd.NewSet(definitions), map[string]bool{}
	for _, definition := range definitions {
		if conflict := set.Conflict(definition); conflict != nil {
			finding := conflictFinding(conflict).WithRepair("remove or rename one")
			finding.Severity = diag.Error
			conflicts = append(conflicts, definition.Doc.Result([]diag.Finding{finding}))
		} else if name := definition.Doc.Name(); !seen[name] {
			seen[name], distinct = true, append(distinct, definition)
		}
	}
	return distinct, conflicts
}
