package check

import (
	"context"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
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
	wanted := func(doc *source.Document) bool { return r.definition[doc] != nil || isUnreadable(doc) }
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

// Objects returns the objects in the files, and a result for each that cannot be read.
func Objects(ctx context.Context, files []*source.File) (objects []*source.Document, broken []diag.Result, err error) {
	broken, err = EachObject(ctx, files, func(doc *source.Document) { objects = append(objects, doc) })
	return objects, broken, err
}

// EachObject is Objects for a caller that need not keep them all.
func EachObject(ctx context.Context, files []*source.File, use func(*source.Document)) (broken []diag.Result, err error) {
	c, err := New(ctx, Options{})
	if err != nil {
		return nil, err
	}
	return c.load(ctx, files, use)
}

// Inherited returns the CRDs in the files, not yet judged, as a cluster that
// has been upgraded to the newest release may hold them: v1beta1 ones too.
func Inherited(ctx context.Context, files []*source.File, strictness diag.Strictness) (definitions []*crd.Definition, broken []diag.Result, err error) {
	compiler := &celrules.Compiler{}
	broken, err = EachObject(ctx, files, func(doc *source.Document) {
		if crd.Is(doc) {
			definitions = append(definitions, &crd.Definition{Doc: doc, Strictness: strictness, Inherited: true, Compiler: compiler})
		}
	})
	return definitions, broken, err
}

// Distinct returns one copy of each CRD, and a rejection for each that a
// different one keeps from being served beside it.
func Distinct(definitions []*crd.Definition) (distinct []*crd.Definition, conflicts []diag.Result) {
	set, seen := crd.NewSet(definitions), map[string]bool{}
	for _, definition := range definitions {
		if conflict := set.Conflict(definition); conflict != nil {
			finding := conflictFinding(conflict).WithRepair("remove or rename one")
			finding.Severity = diag.Error
			conflicts = append(conflicts, newResult(definition.Doc, []diag.Finding{finding}))
		} else if name := definition.Doc.Name(); !seen[name] {
			seen[name], distinct = true, append(distinct, definition)
		}
	}
	return distinct, conflicts
}

// isUnreadable tells a broken file or object from YAML that never was an object.
func isUnreadable(doc *source.Document) bool {
	return diag.FirstError(doc.Findings) != nil && (doc.EndsFile || doc.Name() != "")
}
