package cost

import (
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// beyondLimits is a size at which whatever grows with it is over every limit.
const beyondLimits = 1 << 36

// findLargest finds the largest value of a bound for each expression that it
// multiplies, and for the schema as a whole.
//
// An expression that is over its limit for other reasons counts as being at the
// limit. It has to be repaired anyway, and would leave no room for any other.
func (m *model) findLargest(b *bound) {
	b.largest = diag.AnyFits
	for _, e := range b.dependents {
		f := e.factor(b)
		if f == nil && e.estimate() > expressionLimit {
			continue
		}
		largest := diag.AnyFits
		for _, price := range e.prices {
			largest = search(b, largest, func(changes crd.Changes) bool { return price.With(changes) <= expressionLimit })
		}
		if f != nil {
			f.largest = largest
		}
		if largest < b.largest {
			b.largest, b.limitedBy = largest, e
		}
	}
	for i := range m.schemas {
		var others uint64
		for _, e := range m.expressions {
			others += min(e.prices[i].Estimate, expressionLimit)
		}
		for _, e := range b.dependents {
			others -= min(e.prices[i].Estimate, expressionLimit)
		}
		largest := search(b, b.largest, func(changes crd.Changes) bool {
			return others+cappedTotal(b.dependents, i, changes) <= totalLimit
		})
		if largest < b.largest {
			b.largest, b.limitedBy = largest, nil
		}
	}
}

// cappedTotal adds the costs of one pricing after the changes, each up to its limit.
func cappedTotal(expressions []*expression, pricing int, changes crd.Changes) (total uint64) {
	for _, e := range expressions {
		total += min(e.prices[pricing].With(changes), expressionLimit)
	}
	return total
}

// search returns the largest value of a bound, up to most, that fits. No cost falls as a bound grows.
func search(b *bound, most diag.Largest, fits func(crd.Changes) bool) diag.Largest {
	changes := crd.Changes{}
	fitsAt := func(value int64) bool {
		changes[b.ID] = value
		return fits(changes)
	}
	high := int64(min(most, beyondLimits))
	if most == diag.NoneFits || fitsAt(high) {
		return most
	}
	low := int64(diag.NoneFits)
	// Most answers are far below the upper end, so the steps start small.
	for step := int64(1); low+step < high; step *= 16 {
		if !fitsAt(low + step) {
			high = low + step
			break
		}
		low += step
	}
	for high-low > 1 {
		if middle := low + (high-low)/2; fitsAt(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return diag.Largest(low)
}
