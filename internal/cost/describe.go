package cost

import (
	"cmp"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// A describer turns a solved model into the result for one version.
type describer struct {
	doc      *source.Document
	version  crd.PricedVersion
	target   release.Target
	pricings []*pricing
}

func (d describer) describe(m *model) diag.VersionCost {
	v := diag.VersionCost{
		File:        d.doc.Chunk.File.Name,
		CRD:         d.doc.Name(),
		Version:     d.version.Name,
		Position:    d.doc.Locate(d.version.Path, diag.AtKey),
		Expressions: make([]diag.ExpressionCost, len(m.expressions)),
		Bounds:      make([]diag.CostBound, len(m.bounds)),
	}
	if m.version != v.Version {
		v.SameAs = m.version
	}
	v.Total, _ = d.worst(totalLimit, func(pricing int) (total uint64) {
		for _, e := range m.expressions {
			total = sum(total, e.prices[pricing].Estimate)
		}
		return total
	})
	described := map[*bound]*diag.CostBound{}
	for i, b := range m.bounds {
		v.Bounds[i] = d.bound(b)
		described[b] = &v.Bounds[i]
		if b.limitedBy != nil {
			v.Bounds[i].LimitedBy = &v.Expressions[slices.Index(m.expressions, b.limitedBy)]
		}
		if value, isProposed := m.proposal[b.ID]; isProposed {
			v.Proposal = append(v.Proposal, diag.ProposedBound{CostBound: described[b], Proposed: value})
		}
	}
	slices.SortStableFunc(v.Proposal, func(a, b diag.ProposedBound) int { return cmp.Compare(a.Line, b.Line) })
	for i, e := range m.expressions {
		v.Expressions[i] = d.expression(e)
		for _, f := range e.factors {
			factor := diag.CostFactor{CostBound: described[f.bound], LargestForRule: f.largest, Repeats: f.repeats}
			v.Expressions[i].Factors = append(v.Expressions[i].Factors, factor)
		}
	}
	return v
}

// worst returns the highest cost of any pricing, and the last pricing that has it.
func (d describer) worst(limit uint64, costOf func(pricing int) uint64) (estimate diag.Estimate, index int) {
	estimate.Limit = limit
	var releases []release.Release
	for i, p := range d.pricings {
		cost := costOf(i)
		if cost > estimate.Cost {
			estimate.Cost, releases = cost, nil
		}
		if cost == estimate.Cost {
			index, releases = i, append(releases, p.releases...)
		}
	}
	if len(d.target) > 1 {
		inOrder := slices.DeleteFunc(slices.Clone(d.target), func(r release.Release) bool { return !slices.Contains(releases, r) })
		estimate.Releases = inOrder.Names()
	}
	return estimate, index
}

func (d describer) expression(e *expression) diag.ExpressionCost {
	path := d.version.Path.Join(e.path)
	estimate, worst := d.worst(expressionLimit, func(pricing int) uint64 { return e.prices[pricing].Estimate })
	described := diag.ExpressionCost{
		Position: d.doc.Locate(path, diag.AtValue),
		Path:     path,
		Field:    schema.Split(e.path).Subject,
		Text:     e.text,
		IsPriced: slices.ContainsFunc(e.prices, func(p *crd.Price) bool { return p.Compiles }),
		Estimate: estimate,
		Runs:     e.prices[worst].Runs(nil),
	}
	if e.isBeyondBounds && estimate.IsOver() {
		described.Repair = d.repair(e)
	}
	return described
}

// repair advises on an expression that no bounds bring within its limit.
func (d describer) repair(e *expression) string {
	if formatted, found := celrules.WithFormat(e.text); found {
		repair := "the result of string() has no bound in estimates; in place of the concatenation, write " + formatted
		if d.target.Lacks(release.CELSets) {
			repair += ", which needs Kubernetes " + release.CELSets.Since()
		}
		return repair
	}
	for _, f := range e.factors {
		if f.IsIgnored {
			return f.Remedy
		}
	}
	return "no bounds make it fit, so simplify it; a value that a function computes may have no size that the estimator knows"
}

func (d describer) bound(b *bound) diag.CostBound {
	path := d.version.Path.Join(b.Path)
	described := diag.CostBound{
		Path:    path,
		Field:   schema.Split(b.Path).Subject,
		Keyword: b.Keyword,
		Value:   b.Value,
		State:   diag.BoundMissing,
		Remedy:  b.Remedy,
		Largest: b.largest,
	}
	switch {
	case b.IsIgnored:
		described.State = diag.BoundIgnored
	case b.Value != nil:
		described.State = diag.BoundWritten
	case b.IsImplied:
		described.State = diag.BoundImplied
	}
	if b.Value != nil {
		path = path.Key(b.Keyword)
	}
	described.Position = d.doc.Locate(path, diag.AtKey)
	return described
}
