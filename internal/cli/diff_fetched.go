package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// fetchedInGit returns the CRDs of the downloads that some directories ask for, in a commit and now.
func fetchedInGit(cmd *cobra.Command, ref string, paths []string) (before, after []*source.Document, _ error) {
	f := &checkFlags{git: ref}
	// Without a lock, diff reads no settings.
	if l, _ := f.lockedAt(paths[0]); l == nil || l.store == nil || len(l.store.Lock) == 0 {
		return nil, nil, nil
	}
	if err := f.configure(cmd, paths[0]); err != nil {
		return nil, nil, err
	}
	f.render = true
	options, err := f.options()
	if err != nil {
		return nil, nil, err
	}
	inputs, _ := findEach(&repository.Finder{Exclude: f.excluded, AllowEmpty: true}, paths) // a path that is gone asks for nothing
	inputs = slices.DeleteFunc(inputs, func(input foundPath) bool { return !input.isDir })
	if len(inputs) == 0 {
		return nil, nil, nil
	}
	now, err := f.deploy(cmd.Context(), f.checkouts(inputs), inputs, options)
	if err != nil {
		return nil, nil, err
	}
	_, then, err := f.previous(cmd.Context(), inputs, now, options)
	if err != nil {
		return nil, nil, err
	}
	// A CRD that is only missing from the cache would seem added or removed.
	var summary diag.Summary
	now.locked.remark(&summary, diag.Error, "")
	then.locked.remark(&summary, diag.Error, " --git "+ref)
	switch {
	case summary.Remarks != nil:
		return nil, nil, errors.New(summary.Remarks[0].Message)
	case summary.Unfetched > 0:
		return nil, nil, fmt.Errorf("the lock is stale; run crdsmith fetch --git %s", ref)
	}
	return then.fetchedCRDs, now.fetchedCRDs, nil
}

// withFetched adds the CRDs of downloads whose names no other has.
func withFetched(definitions []*crd.Definition, fetched []*source.Document) []*crd.Definition {
	isTaken := map[string]bool{}
	for _, d := range definitions {
		isTaken[d.Doc.Name()] = true
	}
	for _, doc := range fetched {
		if crd.Is(doc) && !isTaken[doc.Name()] {
			isTaken[doc.Name()] = true
			definitions = append(definitions, &crd.Definition{Doc: doc, Strictness: diag.Ignore, Inherited: true, Compiler: &celrules.Compiler{}})
		}
	}
	return definitions
}
