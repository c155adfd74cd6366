// Package cost says how close the CEL rules of CRDs are to the server's limits
// on estimated cost, and which bounds would fit.
//
//  1. kube/crd prices each expression, once for all releases that behave alike (cost.go)
//  2. the prices of those releases are joined, for each schema (model.go)
//  3. each bound is searched for its largest value that fits (largest.go)
//  4. for a schema that is over a limit, bounds are found that fit together (proposal.go)
//  5. the results get their places in the file (describe.go)
package cost

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// Estimate prices the CRDs and XRDs in the files. All releases of the target must have CEL rules.
func Estimate(ctx context.Context, files []*source.File, target release.Target) (*diag.Costs, error) {
	define := load.DefineApart()
	var parts []*diag.Costs
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	broken, err := load.EachObject(ctx, files, func(doc *source.Document) {
		for _, d := range load.DefinedBy(doc, define) {
			part := &diag.Costs{}
			parts = append(parts, part)
			workers.Go(func() error {
				*part = estimateCRD(d, target)
				return nil
			})
		}
	})
	_ = workers.Wait() // none fails
	if err != nil {
		return nil, err
	}
	all := &diag.Costs{Faults: broken, CRDs: len(parts)}
	for _, part := range parts {
		all.Versions = append(all.Versions, part.Versions...)
		all.Faults = append(all.Faults, part.Faults...)
		all.Unpriced = append(all.Unpriced, part.Unpriced...)
		all.WithoutRules += part.WithoutRules
	}
	return all, nil
}

// A pricing is shared by the releases that price a CRD alike.
type pricing struct {
	releases release.Target
	versions []crd.PricedVersion
}

func pricingsOf(d *crd.Definition, target release.Target) (all []*pricing) {
	var memo release.Memo[*pricing]
	for _, r := range target {
		p := memo.Get(r.Behavior(), func(b *release.Behavior) *pricing { return &pricing{versions: d.Prices(b)} })
		if p.releases == nil {
			all = append(all, p)
		}
		p.releases = append(p.releases, r)
	}
	return all
}

func estimateCRD(d *crd.Definition, target release.Target) (costs diag.Costs) {
	defer func() {
		if cause := recover(); cause != nil {
			crash := []diag.Finding{diag.Errorf(diag.InternalError, nil, "the pricing of this CRD crashed: %v", cause).At(diag.AtDocument)}
			d.Doc.Place(crash)
			costs = diag.Costs{Faults: []diag.Result{d.Doc.Result(crash)}, Unpriced: []string{d.Doc.Name()}}
		}
	}()
	if !d.HasRules() {
		return diag.Costs{WithoutRules: 1}
	}
	if findings := otherErrors(d, target); len(findings) > 0 {
		costs.Faults = []diag.Result{d.Doc.Result(findings)}
	}
	pricings := pricingsOf(d, target)
	if slices.ContainsFunc(pricings, func(p *pricing) bool { return p.versions == nil }) {
		costs.Unpriced = []string{d.Doc.Name()}
		return costs
	}
	var models []*model
	for i, version := range pricings[0].versions {
		var schemas []*crd.PricedSchema
		for _, p := range pricings {
			schemas = append(schemas, p.versions[i].Schema)
		}
		if slices.Contains(schemas, nil) {
			costs.Unpriced = []string{d.Doc.Name()}
			continue
		}
		known := slices.IndexFunc(models, func(m *model) bool { return slices.Equal(m.schemas, schemas) })
		if known < 0 {
			known = len(models)
			models = append(models, newModel(version.Name, schemas))
			models[known].solve()
		}
		if m := models[known]; len(m.expressions) > 0 {
			costs.Versions = append(costs.Versions, describer{d.Doc, version, target, pricings}.describe(m))
		}
	}
	if len(costs.Versions)+len(costs.Unpriced) == 0 {
		costs.WithoutRules = 1
	}
	return costs
}

// otherErrors returns why releases of the target refuse a CRD, apart from its cost.
func otherErrors(d *crd.Definition, target release.Target) (findings []diag.Finding) {
	type identity struct{ field, message string }
	indexes := map[identity]int{}
	var releases []release.Target
	for _, r := range target {
		for _, f := range d.Judge(r.Behavior()).Findings {
			if f.Severity != diag.Error || f.Rule == diag.CELCost {
				continue
			}
			i, isKnown := indexes[identity{f.Field, f.Message}]
			if !isKnown {
				i = len(findings)
				indexes[identity{f.Field, f.Message}] = i
				findings, releases = append(findings, f), append(releases, nil)
			}
			if !slices.Contains(releases[i], r) {
				releases[i] = append(releases[i], r)
			}
		}
	}
	for i := range findings {
		if len(target) > 1 {
			findings[i].Releases = releases[i].Names()
		}
	}
	diag.Sort(findings)
	return findings
}
