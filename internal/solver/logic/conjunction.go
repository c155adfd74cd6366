package logic

import (
	"math"
	"slices"
	"strconv"
)

// A level is what some formulas say of one value, in any of their cases.
type level struct {
	names         []string // of fields, sorted
	others        int      // how many formulas ask for a field of any name
	tests         []*Test
	suggestions   []suggestion
	excluded      int // how many values are ruled out one by one
	avoidsPattern bool
}

func survey(all []*Formula) *level {
	l := &level{}
	l.add(all)
	slices.Sort(l.names)
	l.names = slices.Compact(l.names)
	return l
}

func (l *level) add(all []*Formula) {
	for _, f := range all {
		switch a := f.atom.(type) {
		case nil:
			l.add(f.parts)
		case field:
			l.names = append(l.names, a.name)
		case *other:
			if l.names = append(l.names, a.except...); !f.negated {
				l.others++
			}
		case *Test:
			l.tests = append(l.tests, a)
		case suggestion:
			l.suggestions = append(l.suggestions, a)
		case *among:
			if f.negated {
				l.excluded += len(a.values)
			}
		case *match:
			l.avoidsPattern = l.avoidsPattern || f.negated
		}
	}
}

func (l *level) suggested(length int) (values []any) {
	for _, suggest := range l.suggestions {
		if values = append(values, suggest(0, length)); l.excluded > 0 {
			values = append(values, suggest(l.excluded, length))
		}
	}
	return values
}

func (l *level) mentions(name string) bool {
	_, found := slices.BinarySearch(l.names, name)
	return found
}

// freshNames returns names that no formula mentions. One is as good as another.
func (l *level) freshNames(count int) (names []string) {
	for serial := 0; len(names) < count; serial++ {
		if name := Numbered("key", serial); !l.mentions(name) {
			names = append(names, name)
		}
	}
	return names
}

// Numbered makes a word differ by serial: key, key2, key3.
func Numbered(word string, serial int) string {
	if serial == 0 {
		return word
	}
	return word + strconv.Itoa(serial+1)
}

// A conjunction is one case: a kind, literals that all hold, and alternatives not yet split.
type conjunction struct {
	*level
	taste        *taste
	kind         Kind
	literals     []*Formula
	alternatives []*Formula
	hinted       int  // how many of the literals have been asked for a hint
	deadEnds     *int // left to all cases of the kind together
}

func (c *conjunction) without(alternative int) *conjunction {
	next := *c
	next.literals = slices.Clip(c.literals)
	next.alternatives = slices.Concat(c.alternatives[:alternative], c.alternatives[alternative+1:])
	return &next
}

// decides reports whether the kind and the tests assumed so far settle f, and how.
func (c *conjunction) decides(f *Formula) (holds, settled bool) {
	switch a := f.atom.(type) {
	case nil:
		settled = true
		for _, part := range f.parts {
			holds, partSettled := c.decides(part)
			if partSettled && holds == f.isAny {
				return holds, true
			}
			settled = settled && partSettled
		}
		return !f.isAny, settled
	case isKind, suggestion:
		return (a.kinds()&c.kind != 0) != f.negated, true
	case *Test:
		for _, literal := range c.literals {
			if assumed, isTest := literal.atom.(*Test); isTest && (!literal.negated && assumed.implies(a) || literal.negated && a.implies(assumed)) {
				return literal.negated == f.negated, true
			}
		}
	}
	return f.negated, f.atom.kinds()&c.kind == 0
}

// assume adds a formula, and reports whether the case is still possible.
func (c *conjunction) assume(f *Formula) bool {
	if f.atom == nil && !f.isAny {
		return !slices.ContainsFunc(f.parts, func(part *Formula) bool { return !c.assume(part) })
	}
	if holds, settled := c.decides(f); settled {
		return holds
	}
	if a, isOther := f.atom.(*other); isOther && !f.negated {
		var options []*Formula
		for _, name := range slices.Concat(c.freshNames(c.others), c.names) {
			if a.covers(name) {
				options = append(options, Field(name, a.value))
			}
		}
		return c.assume(Or(options...))
	}
	if f.atom != nil {
		c.literals = append(c.literals, f)
		return true
	}
	open := slices.DeleteFunc(slices.Clone(f.parts), func(part *Formula) bool { _, settled := c.decides(part); return settled })
	if len(open) == 1 {
		return c.assume(open[0])
	}
	c.alternatives = append(c.alternatives, Or(open...))
	return true
}

// propagate narrows the alternatives by the tests that were assumed after them.
func (c *conjunction) propagate() bool {
	for before := -1; len(c.tests) > 0 && before < len(c.literals); {
		waiting := c.alternatives
		before, c.alternatives = len(c.literals), nil
		if slices.ContainsFunc(waiting, func(f *Formula) bool { return !c.assume(f) }) {
			return false
		}
	}
	return true
}

// atoms returns the atoms of one type that must hold, or must not.
func atoms[A atom](c *conjunction, hold bool) (all []A) {
	for _, literal := range c.literals {
		if a, ok := literal.atom.(A); ok && literal.negated != hold {
			all = append(all, a)
		}
	}
	return all
}

func (c *conjunction) admits(value any) bool {
	return KindOf(value) == c.kind && !slices.ContainsFunc(c.literals, func(f *Formula) bool { return !f.Holds(value) })
}

// firstOf returns the first value that meets the literals. Its none is a proof only if there are no others.
func (c *conjunction) firstOf(values []any) result {
	if i := slices.IndexFunc(values, c.admits); i >= 0 {
		return sized(values[i])
	}
	return result{}
}

func (c *conjunction) sizes() (least, most int) {
	most = math.MaxInt32
	for _, n := range atoms[size](c, true) {
		least = max(least, int(n))
	}
	for _, n := range atoms[size](c, false) {
		most = min(most, int(n)-1)
	}
	return least, min(most, MaxSize)
}
