package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// A deployment is what the inputs of a check deploy.
type deployment struct {
	check.Rendered
	// files are those that feed no root.
	files []*source.File
	keys  map[string]bool // of the roots

	roots, skippedRoots, remoteCharts int

	locked      *locked
	fetchedCRDs []*source.Document
	// isWhole says that all which the lock is for was rendered.
	isWhole bool
	remarks []diag.Remark
}

// deploy renders the directories among the inputs, repository by repository.
func (f *checkFlags) deploy(ctx context.Context, checkouts []*render.Checkout, inputs []foundPath, options check.Options) (*deployment, error) {
	d := &deployment{files: filesOf(inputs), keys: map[string]bool{}, locked: f.locked}
	d.Feeds = map[string][]*diag.Render{}
	if !f.render {
		return d, nil
	}
	known := slices.Concat(options.CRDs, d.files)
	crds := sync.OnceValue(func() []*source.Document { return load.CRDsIn(ctx, known) })
	isFed := map[*source.File]bool{}
	for _, checkout := range checkouts {
		if checkout.Top == f.locked.top {
			checkout.Store, checkout.Sources, d.isWhole = f.locked.store, f.locked.sources, f.locked.isWhole(checkout.Dirs)
		}
		outcome, err := checkout.Render(ctx, render.Options{Variables: options.Variables, Target: options.Target, Served: options.APIs, CRDs: crds, BeforeRoots: f.beforeRoots}, isFed)
		if err != nil {
			return nil, err
		}
		d.Objects, d.Results = append(d.Objects, outcome.Objects...), append(d.Results, outcome.Results...)
		d.roots, d.skippedRoots, d.remoteCharts = d.roots+outcome.Roots, d.skippedRoots+outcome.SkippedRoots, d.remoteCharts+outcome.RemoteCharts
		d.fetchedCRDs = append(d.fetchedCRDs, outcome.FetchedCRDs...)
		maps.Copy(d.Feeds, outcome.Feeds)
		for key := range outcome.Keys {
			d.keys[key] = true
		}
	}
	d.files = slices.DeleteFunc(d.files, func(file *source.File) bool { return isFed[file] })
	d.AskedAt = f.locked.askedAt()
	// An editor shows no remarks, and this one needs every CRD parsed.
	if len(d.fetchedCRDs) > 0 && f.snapshot == nil {
		own := slices.DeleteFunc(slices.Clone(d.Objects), func(doc *source.Document) bool { return !crd.Is(doc) })
		d.remarks = rivalCRDs(slices.Concat(own, load.CRDsIn(ctx, d.files)), d.fetchedCRDs)
	}
	return d, nil
}

// checkouts groups the directories among the inputs by their repositories.
func (f *checkFlags) checkouts(inputs []foundPath) (checkouts []*render.Checkout) {
	for _, input := range inputs {
		if !input.isDir {
			continue
		}
		top := render.TopOf(input.name, f.config)
		i := slices.IndexFunc(checkouts, func(c *render.Checkout) bool { return c.Top == top })
		if i < 0 {
			i, checkouts = len(checkouts), append(checkouts, &render.Checkout{Top: top, Exclude: f.excluded, Roots: f.roots, Snapshot: f.snapshot, Memo: f.memo})
		}
		checkouts[i].Dirs, checkouts[i].Files = append(checkouts[i].Dirs, input.name), append(checkouts[i].Files, input.files...)
	}
	return checkouts
}

// previous renders the inputs as a commit has them.
func (f *checkFlags) previous(ctx context.Context, inputs []foundPath, now *deployment, options check.Options) (*check.Previous, *deployment, error) {
	scratch, err := os.MkdirTemp("", "crdsmith-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(scratch)
	isPresent := map[string]bool{}
	for _, file := range now.files {
		isPresent[file.Name] = true
	}
	previous := &check.Previous{Prefix: f.git + ":", IsGone: func(scope string) bool { return !isPresent[scope] && !now.keys[scope] }}
	then := *f
	var old []foundPath
	var checkouts []*render.Checkout
	for _, input := range inputs {
		if input.isStream {
			return nil, nil, errors.New("--git needs files, and cannot tell what a stream was in another commit; use --old")
		}
		top := render.TopOf(input.name, f.config)
		i := slices.IndexFunc(checkouts, func(c *render.Checkout) bool { return c.Top == top })
		if i < 0 {
			checkout := &render.Checkout{Top: top, Copy: filepath.Join(scratch, fmt.Sprint(len(checkouts))), Prefix: previous.Prefix, Exclude: f.excluded, Roots: f.roots}
			if err := errors.Join(os.Mkdir(checkout.Copy, 0o700), repository.Export(ctx, f.git, top, checkout.Copy)); err != nil {
				return nil, nil, fmt.Errorf("--git: %w", err)
			}
			if top == f.locked.top {
				then.locked, err = f.locked.in(checkout.Copy, previous.Prefix)
				if err != nil {
					return nil, nil, fmt.Errorf("--git: %w", err)
				}
			}
			i, checkouts = len(checkouts), append(checkouts, checkout)
		}
		files, err := checkouts[i].FindCopied(input.name, input.isDir)
		if err != nil {
			return nil, nil, err
		}
		old = append(old, foundPath{files: files})
	}
	before, err := then.deploy(ctx, slices.DeleteFunc(checkouts, func(c *render.Checkout) bool { return c.Dirs == nil }), old, options)
	if err != nil {
		return nil, nil, err
	}
	add := func(doc *source.Document) { previous.Add(check.WithVariables(doc, options.Variables)) }
	for _, doc := range before.Objects {
		add(doc)
	}
	// What was broken then updates nothing, and is no fault of today's files.
	_, err = load.EachObject(ctx, slices.DeleteFunc(before.files, func(file *source.File) bool { return file.Unrendered }), add)
	return previous, before, err
}

// authored returns a test of whether one of the repositories has the source of an API group.
func authored(checkouts []*render.Checkout) func(group string) bool {
	groups := sync.OnceValue(func() (all []map[string]bool) {
		for _, checkout := range checkouts {
			all = append(all, repository.AuthoredGroups(checkout.Top))
		}
		return all
	})
	return func(group string) bool {
		return slices.ContainsFunc(groups(), func(own map[string]bool) bool { return own[group] })
	}
}

// complete adds to the summary what was rendered.
func (d *deployment) complete(summary *diag.Summary, isRequired bool) {
	summary.Roots, summary.Unrendered, summary.RemoteCharts = d.roots, d.skippedRoots, d.remoteCharts
	summary.ProjectOf, summary.Remarks = remote.ProjectOf, append(summary.Remarks, d.remarks...)
	severity := diag.Warning
	if isRequired {
		severity = diag.Error
	}
	summary.Unfetched, summary.Remarks = len(d.locked.unfetched()), append(summary.Remarks, d.locked.uncached(severity, "")...)
	if left := d.skippedRoots + d.remoteCharts; isRequired && left > 0 {
		summary.Remarks = append(summary.Remarks, diag.Remark{Severity: diag.Error, Name: "unrendered",
			Message: fmt.Sprintf("%d of %d roots were not rendered, which --require-rendered refuses", left, left+d.roots)})
	}
}
