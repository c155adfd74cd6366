package cost

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// The server's limits on estimated costs.
const (
	expressionLimit = validation.StaticEstimatedCostLimit
	totalLimit      = validation.StaticEstimatedCRDCostLimit
)

// A model holds the expressions of one schema and the bounds that they depend on.
type model struct {
	version string // the first that has the schema
	// schemas has an entry for each pricing. So have the prices of an expression.
	schemas     []*crd.PricedSchema
	expressions []*expression // the costliest first
	bounds      []*bound      // those that multiply an expression, the weightiest first
	proposal    crd.Changes
}

type expression struct {
	path diag.Path
	text string
	// prices has one that does not compile where the release lacks the expression.
	prices  []*crd.Price
	factors []*factor
	// isBeyondBounds says that no values of its factors bring it within its limit.
	isBeyondBounds bool
}

type factor struct {
	*bound
	repeats bool
	largest diag.Largest // for this expression alone
}

type bound struct {
	crd.Bound // as on the release that makes least use of it
	// dependents may change their cost with it, even if it does not multiply them.
	dependents []*expression
	weight     uint64 // the sum of the estimates that it multiplies
	largest    diag.Largest
	limitedBy  *expression
}

func newModel(version string, schemas []*crd.PricedSchema) *model {
	m := &model{version: version, schemas: schemas}
	byPath := map[string]*expression{}
	for i, s := range schemas {
		for _, price := range s.Prices {
			id := price.Path.String()
			if byPath[id] == nil {
				byPath[id] = &expression{path: price.Path, text: price.Text, prices: slices.Repeat([]*crd.Price{{}}, len(schemas))}
			}
			byPath[id].prices[i] = price
		}
	}
	m.expressions = slices.SortedFunc(maps.Values(byPath), func(a, b *expression) int {
		return cmp.Or(cmp.Compare(b.estimate(), a.estimate()), comparePaths(a.path, b.path))
	})

	bounds := map[string]*bound{}
	for _, e := range m.expressions {
		e.link(bounds)
		for _, f := range e.factors {
			if !slices.Contains(m.bounds, f.bound) {
				m.bounds = append(m.bounds, f.bound)
			}
			f.weight = sum(f.weight, e.estimate())
		}
	}
	slices.SortStableFunc(m.bounds, func(a, b *bound) int { return cmp.Compare(b.weight, a.weight) })
	return m
}

// link ties an expression to its bounds, and adds those that are new.
func (e *expression) link(bounds map[string]*bound) {
	for _, price := range e.prices {
		for _, used := range slices.Concat(price.Around, price.Read) {
			if bounds[used.ID] == nil {
				bounds[used.ID] = &bound{Bound: used}
			}
			b := bounds[used.ID]
			b.IsImplied = b.IsImplied && used.IsImplied
			b.IsIgnored, b.Remedy = b.IsIgnored || used.IsIgnored, cmp.Or(b.Remedy, used.Remedy)
			if last := len(b.dependents) - 1; last < 0 || b.dependents[last] != e {
				b.dependents = append(b.dependents, e)
			}
		}
		for i, used := range price.Factors() {
			if b := bounds[used.ID]; e.factor(b) == nil {
				e.factors = append(e.factors, &factor{bound: b, repeats: i < len(price.Around)})
			}
		}
	}
	slices.SortFunc(e.factors, func(a, b *factor) int { return comparePaths(a.Path, b.Path) })
}

// factor returns nil unless the bound multiplies the expression.
func (e *expression) factor(b *bound) *factor {
	for _, f := range e.factors {
		if f.bound == b {
			return f
		}
	}
	return nil
}

// estimate returns the cost on the worst release.
func (e *expression) estimate() (worst uint64) {
	for _, price := range e.prices {
		worst = max(worst, price.Estimate)
	}
	return worst
}

// fits reports whether the cost after the changes is within a budget on every release.
func (e *expression) fits(changes crd.Changes, budget uint64) bool {
	return !slices.ContainsFunc(e.prices, func(p *crd.Price) bool { return p.With(changes) > budget })
}

func (m *model) solve() {
	for _, b := range m.bounds {
		m.findLargest(b)
	}
	m.propose()
}

func comparePaths(a, b diag.Path) int {
	return slices.CompareFunc(a, b, func(a, b diag.Step) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Index, b.Index))
	})
}

// sum adds as estimates do: the result stops at the largest number.
func sum(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }
