package logic

import (
	"maps"
	"slices"
)

// An objectBuilder gathers fields that meet the literals of a conjunction.
type objectBuilder struct {
	*Solver
	c       *conjunction
	demands map[string][]*Formula
	limits  []*other // no field may meet these
	fields  map[string]any
	size    int
}

func (s *Solver) object(c *conjunction) result {
	d := objectBuilder{
		Solver:  s,
		c:       c,
		demands: map[string][]*Formula{},
		limits:  denied[*other](c),
		fields:  map[string]any{},
	}
	required := map[string]bool{}
	for _, literal := range c.literals {
		switch f, isField := literal.atom.(field); {
		case !isField:
		case literal.negated:
			d.demands[f.name] = append(d.demands[f.name], Not(f.value))
		default:
			d.demands[f.name] = append(d.demands[f.name], f.value)
			required[f.name] = true
		}
	}
	least, most := c.sizes()
	if max(least, len(required)) > most {
		return result{}
	}
	status := found
	for _, name := range slices.Sorted(maps.Keys(required)) {
		r := d.valueFor(name)
		status = min(status, r.status)
		if status == none {
			return result{}
		}
		d.set(name, r)
	}
	status = min(status, d.meetKeys())
	if status == none {
		return result{}
	}
	for _, name := range c.sampler.optionalFields(c.summary) {
		if _, done := d.fields[name]; !done && len(d.fields) < most {
			d.addIfPossible(name)
		}
	}
	return result{status: min(status, d.fill(least)), value: d.fields, size: d.size}
}

// meetKeys adds a field for each sort of name that is asked for.
func (d *objectBuilder) meetKeys() status {
	var allowed []*Formula
	for _, avoided := range denied[key](d.c) {
		allowed = append(allowed, Not(avoided.name))
		for name := range d.fields {
			// A fresh name stands for all that are not mentioned, so its failure proves nothing.
			if d.c.mentions(name) && avoided.name.Holds(name) {
				return none
			}
		}
	}
	status := found
	for _, wanted := range asserted[key](d.c) {
		if wanted.holds(d.fields) {
			continue
		}
		r := d.solve(d.c.sampler.below(Each), append([]*Formula{isText, wanted.name}, allowed...))
		if r.status == found {
			r.status = max(unknown, d.addIfPossible(r.value.(string)))
		}
		status = min(status, r.status)
	}
	return status
}

// mentionAllowedName gives the search a name to try, if the formulas rule out the fresh ones.
func (s *Solver) mentionAllowedName(l *summary) {
	allowed := l.allowedNames
	l.allowedNames = nil
	if len(allowed) == 0 || And(allowed...).Holds(l.freshNames(1)[0]) {
		return
	}
	r := s.solve(nil, append([]*Formula{isText}, allowed...))
	if r.status != found {
		return
	}
	if i, isMentioned := slices.BinarySearch(l.names, r.value.(string)); !isMentioned {
		l.names = slices.Insert(l.names, i, r.value.(string))
	}
}

func (d *objectBuilder) valueFor(name string) result {
	all := slices.Clip(d.demands[name])
	for _, limit := range d.limits {
		if limit.covers(name) {
			all = append(all, Not(limit.value))
		}
	}
	return d.solve(d.c.sampler.below(name), all)
}

func (d *objectBuilder) set(name string, r result) {
	d.fields[name] = r.value
	d.size += len(name) + len(`"":,`) + r.size
}

// addIfPossible sets a field if a value is found for it.
func (d *objectBuilder) addIfPossible(name string) status {
	r := d.valueFor(name)
	if r.status == found {
		d.set(name, r)
	}
	return r.status
}

// fill adds optional fields until there are enough.
func (d *objectBuilder) fill(least int) status {
	best := none // of the fields that could not be added
	add := func(name string) (possible bool) {
		if _, done := d.fields[name]; done || len(d.fields) >= least {
			return true
		}
		status := d.addIfPossible(name)
		if status == unknown {
			best = unknown
		}
		return status == found
	}
	for _, name := range d.c.names {
		add(name)
	}
	for serial := 0; len(d.fields) < least; serial++ {
		if d.size > d.maxBytes {
			return unknown
		}
		if name := Numbered("key", serial); !d.c.mentions(name) && !add(name) {
			return best
		}
	}
	return found
}
