package cli

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/prose"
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
	if missing := now.locked.unfetched(); missing != nil {
		return nil, nil, fmt.Errorf("%s has not been fetched; run crdsmith fetch --git %s", missing[0], ref)
	}
	for _, source := range then.locked.unfetched() {
		if _, isPinned := then.locked.store.Lock[source]; isPinned {
			return nil, nil, fmt.Errorf("the cache lacks %s; run crdsmith fetch --git %s", source, ref)
		}
		cmd.PrintErrf("crdsmith: %s does not pin %s, so its CRDs seem new\n", prose.Printable(ref), prose.Printable(source.String()))
	}
	before, after = changedFirst(then.fetchedCRDs, now.fetchedCRDs)
	return before, after, nil
}

// changedFirst puts first the CRDs that differ within one root, since only the first of each name is compared.
// So a chart that is bumped for one cluster of several is seen.
func changedFirst(before, after []*source.Document) (_, _ []*source.Document) {
	keyOf := func(doc *source.Document) [2]string { return [2]string{doc.Rendered.Render.Key, doc.Name()} }
	olds := map[[2]string]*source.Document{}
	for _, doc := range before {
		olds[keyOf(doc)] = doc
	}
	var changedOld, changedNew []*source.Document
	for _, doc := range after {
		if old := olds[keyOf(doc)]; old != nil && !reflect.DeepEqual(old.Object["spec"], doc.Object["spec"]) {
			changedOld, changedNew = append(changedOld, old), append(changedNew, doc)
		}
	}
	return append(changedOld, before...), append(changedNew, after...)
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
