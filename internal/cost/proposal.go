package cost

import (
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// A proposal limits lists and maps to a power of two, and strings to a multiple of that.
const (
	charactersPerItem = 16
	// A missing bound gets between so many items. Below that, written bounds are lowered too.
	fewestAdded, mostAdded = 16, 1024
	mostKept               = 1 << 23
)

// propose finds bounds that together bring the schema within its limits, for
// the common case that no single one does. While the total is too high, the
// budget of each expression is halved.
func (m *model) propose() {
	changes := crd.Changes{}
	for budget := uint64(expressionLimit); budget > 0; budget /= 2 {
		// A new bound can raise the cost of another rule: see Price.Runs.
		for isSettled := false; !isSettled; {
			isSettled = true
			for _, e := range m.expressions {
				if e.isBeyondBounds || e.fits(changes, budget) {
					continue
				}
				if tighter := e.tighten(changes, budget); tighter != nil {
					changes, isSettled = tighter, false
				} else if budget == expressionLimit {
					e.isBeyondBounds = true
				}
			}
		}
		if m.fits(changes) {
			m.proposal = m.withoutNeedless(changes)
			return
		}
	}
}

// tighten returns the changes with those added that make the expression fit a budget, or nil.
func (e *expression) tighten(changes crd.Changes, budget uint64) crd.Changes {
	missing := slices.DeleteFunc(slices.Clone(e.factors), func(f *factor) bool { return f.Value != nil || f.IsImplied })
	tighter := maps.Clone(changes)
	for items := int64(mostAdded); items >= fewestAdded; items /= 2 {
		if lower(tighter, missing, items); e.fits(tighter, budget) {
			return tighter
		}
	}
	tighter = maps.Clone(changes)
	for items := int64(mostKept); items >= 1; items /= 2 {
		if lower(tighter, e.factors, items); e.fits(tighter, budget) {
			return tighter
		}
	}
	return nil
}

// lower limits each factor to a number of items, unless it is below that.
func lower(changes crd.Changes, factors []*factor, items int64) {
	for _, f := range factors {
		// An implied bound is already tight.
		if f.IsImplied && f.Value == nil {
			continue
		}
		value := items
		if f.Value == nil {
			value = min(value, mostAdded)
		}
		if f.Keyword == crd.MaxLength {
			value *= charactersPerItem
		}
		if f.HasEnum || value < f.Least {
			value = f.Least
		}
		earlier, isChanged := changes[f.ID]
		if (!isChanged || value < earlier) && (f.Value == nil || value < *f.Value) {
			changes[f.ID] = value
		}
	}
}

// fits reports whether the changes meet all limits that bounds can meet.
func (m *model) fits(changes crd.Changes) bool {
	for i := range m.schemas {
		if cappedTotal(m.expressions, i, changes) > totalLimit {
			return false
		}
	}
	return !slices.ContainsFunc(m.expressions, func(e *expression) bool {
		return !e.isBeyondBounds && !e.fits(changes, expressionLimit)
	})
}

// withoutNeedless removes each change that the schema fits without.
func (m *model) withoutNeedless(changes crd.Changes) crd.Changes {
	for _, b := range slices.Backward(m.bounds) {
		if value, isChanged := changes[b.ID]; isChanged {
			delete(changes, b.ID)
			if !m.fits(changes) {
				changes[b.ID] = value
			}
		}
	}
	return changes
}
