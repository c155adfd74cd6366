package check

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// Rendered is what came of a repository's roots.
type Rendered struct {
	Objects []*source.Document
	// Results are those of the roots that have no objects.
	Results []diag.Result
	// Feeds has the roots that read each file, by its name.
	Feeds map[string][]*diag.Render
	// AskedAt has the place that asks for each download, by its name.
	AskedAt map[string]diag.Related
}

func (r *run) judgeRendered(ctx context.Context, rendered Rendered, emit func(*diag.Result) error) error {
	results := make([]diag.Result, len(rendered.Objects), len(rendered.Objects)+len(rendered.Results))
	var group errgroup.Group
	group.SetLimit(r.options.Workers)
	for i, doc := range rendered.Objects {
		group.Go(func() error {
			if ctx.Err() == nil {
				results[i] = r.judgeObject(ctx, doc)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	results = append(results, rendered.Results...)
	for i := range results {
		r.silence(nil, &results[i])
	}
	foldFetched(results, rendered.AskedAt)
	foldRepeats(results)
	for i := range results {
		if err := emit(&results[i]); err != nil {
			return err
		}
	}
	return nil
}

// foldRepeats marks each finding that an earlier result has at the same place, and counts its roots.
func foldRepeats(results []diag.Result) {
	type fault struct {
		file, message, name string
		line, column        int
		rule                diag.Rule
	}
	firsts, roots := map[fault]*diag.Finding{}, map[fault]map[*diag.Render]bool{}
	for _, result := range results {
		for i := range result.Findings {
			f := &result.Findings[i]
			id := fault{file: f.File, message: f.Message, line: f.Line, column: f.Column, rule: f.Rule}
			if f.Line == 0 {
				id.name = result.Name
			}
			if !f.IsShown() {
				continue
			}
			if firsts[id] == nil {
				firsts[id], roots[id] = f, map[*diag.Render]bool{}
			}
			f.Repeated, roots[id][result.Render] = firsts[id] != f, true
			if len(roots[id]) > 1 {
				firsts[id].Roots = len(roots[id])
			}
		}
	}
}

// releasesOf returns the releases of a target that an object is rendered for.
func releasesOf(doc *source.Document, target release.Target) release.Target {
	if doc.Rendered == nil || doc.Rendered.Releases == nil {
		return target
	}
	return slices.DeleteFunc(slices.Clone(target), func(r release.Release) bool { return !slices.Contains(doc.Rendered.Releases, r.String()) })
}
