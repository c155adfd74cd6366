package logic

import (
	"maps"
	"slices"
)

// A listDraft gathers items that meet the literals of a conjunction.
type listDraft struct {
	*Solver
	c        *conjunction
	every    []*Formula
	distinct []*distinct
	items    []any
	taken    map[string]*column // by key, or "" for whole items
	size     int
}

func (s *Solver) list(c *conjunction) result {
	d := listDraft{Solver: s, c: c, distinct: atoms[*distinct](c, true), items: []any{}, taken: map[string]*column{}}
	for _, avoided := range atoms[item](c, false) {
		d.every = append(d.every, Not(avoided.value))
	}
	least, most := c.sizes()
	wanted, repeated := atoms[item](c, true), atoms[*distinct](c, false)
	least = max(least, min(len(wanted), 1), 2*min(len(repeated), 1))
	if least > most || d.isImpossible(wanted, repeated, most) {
		return result{}
	}
	status := found
	for _, w := range wanted {
		if !slices.ContainsFunc(d.items, w.value.Holds) {
			status = min(status, max(unknown, d.add(w.value)))
		}
	}
	if len(d.items) > most { // one item may do for all
		d.items, d.taken = []any{}, map[string]*column{}
		status = max(unknown, d.add(together(wanted)))
	}
	for _, r := range repeated {
		status = min(status, max(unknown, d.repeat(r)))
	}
	// One item shows more than an empty list does.
	count := 1
	if c.taste != nil {
		count = c.taste.size()
	}
	for count = min(max(count, least), most); status == found && len(d.items) < count && d.size <= s.room; {
		if twin := d.twin(); twin != nil && d.add(twin) == found {
			continue
		}
		if added := d.add(True); added != found {
			if len(d.items) < least {
				status = max(added, d.doubt())
			}
			break
		}
	}
	return result{status: status, value: d.items, size: d.size, chancy: status == unknown && len(d.items) > 0}
}

func together(wanted []item) *Formula {
	parts := make([]*Formula, len(wanted))
	for i, w := range wanted {
		parts[i] = w.value
	}
	return And(parts...)
}

func (d *listDraft) isImpossible(wanted []item, repeated []*distinct, most int) bool {
	lacks := func(f *Formula) bool { return d.solve(nil, append([]*Formula{f}, d.every...)).status == none }
	return slices.ContainsFunc(wanted, func(w item) bool { return lacks(w.value) }) ||
		most == 1 && len(wanted) > 1 && lacks(together(wanted)) ||
		len(repeated) > 0 && lacks(True) ||
		slices.ContainsFunc(repeated, func(r *distinct) bool {
			return slices.ContainsFunc(d.distinct, func(kept *distinct) bool { return kept.implies(r) })
		})
}

// add appends an item that meets f, and differs from the others if it must.
func (d *listDraft) add(f *Formula) status {
	all := append([]*Formula{f}, d.every...)
	for i := 0; i < len(d.distinct) && len(d.items) > 0; i++ {
		all = append(all, d.unlike(d.distinct[i].keys))
	}
	r := d.solve(d.c.taste.below(Each), all)
	if r.status == found {
		d.items, d.size = append(d.items, r.value), d.size+r.size+len(",")
	}
	return r.status
}

// twin asks, now and then, for an item much like the last: many rules forbid those. It may be nil.
func (d *listDraft) twin() *Formula {
	t := d.c.taste
	if t == nil || len(d.items) == 0 || t.IntN(2) == 0 {
		return nil
	}
	last := d.items[len(d.items)-1]
	object, isObject := last.(map[string]any)
	if !isObject {
		return Among(last)
	}
	return sameAt(slices.DeleteFunc(slices.Sorted(maps.Keys(object)), func(string) bool { return t.IntN(len(object)+1) == 0 }), object)
}

// A column holds what the first items have in one key.
type column struct {
	among
	objects []any
	items   int
}

// unused holds for the values that no item so far has in the key.
func (d *listDraft) unused(key string) *Formula {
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

// unlike holds for items that differ from all so far. Of several keys it wants one that is new altogether.
func (d *listDraft) unlike(keys []string) *Formula {
	if len(keys) == 0 {
		return d.unused("")
	}
	options := make([]*Formula, len(keys))
	for i, key := range keys {
		options[i] = Field(key, d.unused(key))
	}
	return Or(options...)
}

// doubt says how far to trust that no further item exists, since unlike may ask too much.
func (d *listDraft) doubt() status {
	for _, kept := range d.distinct {
		if len(kept.keys) > 0 && len(d.items) > 0 && (len(kept.keys) > 1 || d.solve(nil, append([]*Formula{Not(Has(kept.keys[0]))}, d.every...)).status != none) {
			return unknown
		}
	}
	if len(d.distinct) > 1 {
		return unknown
	}
	return none
}

// repeat appends an item that agrees with the first in the keys.
func (d *listDraft) repeat(r *distinct) status {
	if len(d.items) == 0 && d.add(True) != found {
		return unknown
	}
	if object, _ := d.items[0].(map[string]any); len(r.keys) > 0 {
		return d.add(sameAt(r.keys, object))
	}
	return d.add(Among(d.items[0]))
}
