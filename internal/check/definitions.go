package check

import (
	"context"

	"github.com/crdsmith/crdsmith/internal/crd"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/source"
)

// Definitions judges the CRDs in the files on the newest release, for
// commands that go on to use them. It returns those that are accepted, and a
// result for each CRD or file that is not. Other objects are passed over.
func Definitions(ctx context.Context, files []*source.File) (accepted []*crd.Definition, rejected []diag.Result, err error) {
	c, err := New(ctx, Options{})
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

// isUnreadable tells a broken file or object from YAML that never was an object.
func isUnreadable(doc *source.Document) bool {
	return doc.EndsFile || diag.FirstError(doc.Findings) != nil && doc.Name() != ""
}
