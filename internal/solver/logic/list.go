package logic

import (
	"maps"
	"slices"
)

// A listBuilder gathers items that meet the literals of a conjunction.
type listBuilder struct {
	*Solver
	c        *conjunction
	every    []*Formula // what each item must meet
	distinct []*distinct
	items    []any
	taken    map[string]*column // by key, or "" for whole items
	size     int
}

func (s *Solver) list(c *conjunction) result {
	d := listBuilder{Solver: s, c: c, distinct: asserted[*distinct](c), items: []any{}, taken: map[string]*column{}}
	for _, avoided := range denied[item](c) {
		d.every = append(d.every, Not(avoided.value))
	}
	least, most := c.sizes()
	wanted, repeated := asserted[item](c), denied[*distinct](c)
	least = max(least, min(len(wanted), 1), 2*min(len(repeated), 1))
	for _, w := range asserted[several](c) {
		least = max(least, w.count)
	}
	if least > most || d.isImpossible(wanted, repeated, most) || d.countsConflict() {
		return result{}
	}
	status := found
	for _, w := range asserted[several](c) {
		for lacking := w.lacking(d.items); lacking > 0 && status == found && d.size <= s.maxBytes; lacking-- {
			status = max(unknown, d.add(w.value))
		}
	}
	for _, w := range wanted {
		if !slices.ContainsFunc(d.items, w.value.Holds) {
			status = min(status, max(unknown, d.add(w.value)))
		}
	}
	if len(d.items) > most { // a single item may meet all that is wanted
		d.items, d.taken = []any{}, map[string]*column{}
		status = max(unknown, d.add(together(wanted)))
	}
	for _, r := range repeated {
		status = min(status, max(unknown, d.repeat(r)))
	}
	// One item makes a better example than an empty list.
	count := 1
	if c.sampler != nil {
		count = c.sampler.size()
	}
	count = min(max(count, least), most)
	for status == found && len(d.items) < count && d.size <= s.maxBytes {
		if nearDuplicate := d.nearDuplicate(); nearDuplicate != nil && d.add(nearDuplicate) == found {
			continue
		}
		if added := d.add(True); added != found {
			if len(d.items) < least {
				status = max(added, d.exhaustedStatus())
			}
			break
		}
	}
	return result{status: status, value: d.items, size: d.size, retryable: status == unknown && len(d.items) > 0}
}

func together(wanted []item) *Formula {
	parts := make([]*Formula, len(wanted))
	for i, w := range wanted {
		parts[i] = w.value
	}
	return And(parts...)
}

// lacks reports whether it is proved that no item can meet f.
func (d *listBuilder) lacks(f *Formula) bool {
	return d.solve(nil, append([]*Formula{f}, d.every...)).status == none
}

// countsConflict reports whether the list needs more items of some sort than it may have.
func (d *listBuilder) countsConflict() bool {
	for _, needed := range asserted[several](d.c) {
		exceeds := func(limit several) bool {
			return limit.count <= needed.count && d.lacks(And(needed.value, Not(limit.value)))
		}
		if d.lacks(needed.value) || slices.ContainsFunc(denied[several](d.c), exceeds) {
			return true
		}
	}
	return false
}

func (d *listBuilder) isImpossible(wanted []item, repeated []*distinct, most int) bool {
	return slices.ContainsFunc(wanted, func(w item) bool { return d.lacks(w.value) }) ||
		most == 1 && len(wanted) > 1 && d.lacks(together(wanted)) ||
		len(repeated) > 0 && d.lacks(True) ||
		slices.ContainsFunc(repeated, func(r *distinct) bool {
			return slices.ContainsFunc(d.distinct, func(kept *distinct) bool { return kept.implies(r) })
		})
}

// add appends an item that meets f, and differs from the others if it must.
func (d *listBuilder) add(f *Formula) status {
	all := append([]*Formula{f}, d.every...)
	for i := 0; i < len(d.distinct) && len(d.items) > 0; i++ {
		all = append(all, d.unlike(d.distinct[i].keys))
	}
	for _, limit := range denied[several](d.c) {
		// Counting takes longer with each item, so a long list must use up the steps.
		if d.steps -= len(d.items) / 8; d.steps <= 0 {
			return unknown
		}
		if limit.lacking(d.items) == 1 {
			all = append(all, Not(limit.value))
		}
	}
	r := d.solve(d.c.sampler.below(Each), all)
	if r.status == found {
		d.items = append(d.items, r.value)
		d.size += r.size + len(",")
	}
	return r.status
}

// nearDuplicate sometimes returns a formula for an item much like the last,
// because many rules forbid duplicates. Otherwise it returns nil.
func (d *listBuilder) nearDuplicate() *Formula {
	t := d.c.sampler
	if t == nil || len(d.items) == 0 || t.IntN(2) == 0 {
		return nil
	}
	last := d.items[len(d.items)-1]
	object, isObject := last.(map[string]any)
	if !isObject {
		return Among(last)
	}
	mayDiffer := func(string) bool { return t.IntN(len(object)+1) == 0 }
	return sameAt(slices.DeleteFunc(slices.Sorted(maps.Keys(object)), mayDiffer), object)
}

// A column holds the values that the items so far have in one key.
type column struct {
	among
	objects []any
	items   int // how many have been added
}

// unused holds for the values that no item so far has in the key.
func (d *listBuilder) unused(key string) *Formula {
	if d.taken[key] == nil {
		d.taken[key] = &column{among: among{indexes: map[any]int{}}}
	}
	c := d.taken[key]
	for ; c.items < len(d.items); c.items++ {
		value := d.items[c.items]
		if object, _ := value.(map[string]any); key != "" {
			value = object[key]
		}
		if KindOf(value) == Object {
			c.objects = append(c.objects, value)
		} else {
			c.among = c.with(value)
		}
	}
	d.steps -= len(c.objects) * len(c.objects) / 8
	return Not(Or(&Formula{atom: new(c.among)}, Among(c.objects...)))
}

// unlike holds for items that differ from all so far. With several keys it asks
// for more than is needed: a value in one key that no item has yet.
func (d *listBuilder) unlike(keys []string) *Formula {
	if len(keys) == 0 {
		return d.unused("")
	}
	options := make([]*Formula, len(keys))
	for i, key := range keys {
		options[i] = Field(key, d.unused(key))
	}
	return Or(options...)
}

// exhaustedStatus returns the status of a list to which no item could be added.
// That is a proof only if unlike asked for no more than is needed.
func (d *listBuilder) exhaustedStatus() status {
	if len(d.items) > 0 && len(denied[several](d.c)) > 0 {
		return unknown // other first items might have left room
	}
	for _, kept := range d.distinct {
		if len(kept.keys) == 0 || len(d.items) == 0 {
			continue
		}
		if len(kept.keys) > 1 {
			return unknown
		}
		withoutKey := append([]*Formula{Not(Has(kept.keys[0]))}, d.every...)
		if d.solve(nil, withoutKey).status != none {
			return unknown
		}
	}
	if len(d.distinct) > 1 {
		return unknown
	}
	return none
}

// repeat appends an item that agrees with the first in the keys.
func (d *listBuilder) repeat(r *distinct) status {
	if len(d.items) == 0 && d.add(True) != found {
		return unknown
	}
	if object, _ := d.items[0].(map[string]any); len(r.keys) > 0 {
		return d.add(sameAt(r.keys, object))
	}
	return d.add(Among(d.items[0]))
}
