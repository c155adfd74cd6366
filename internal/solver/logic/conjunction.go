package logic

import (
	"math"
	"slices"
	"strconv"
)

// A summary collects what some formulas mention of one value, in any of their cases.
type summary struct {
	names         []string   // of fields, sorted
	others        int        // how many formulas ask for a field of any name
	allowedNames  []*Formula // what some cases ask of the name of every field
	predicates    []*Predicate
	suggestions   []suggestion
	excluded      int // how many values are ruled out one by one
	avoidsPattern bool
}

func summarize(all []*Formula) *summary {
	l := &summary{}
	l.add(all)
	slices.Sort(l.names)
	l.names = slices.Compact(l.names)
	return l
}

// FieldNames lists the fields of a value that the formula names or reads, in order.
func (f *Formula) FieldNames() []string {
	l := summarize([]*Formula{f})
	for _, predicate := range l.predicates {
		for _, path := range predicate.Reads {
			if len(path) > 0 && path[0] != Each && path[0] != NoFurther {
				l.names = append(l.names, path[0])
			}
		}
	}
	slices.Sort(l.names)
	return slices.Compact(l.names)
}

func (l *summary) add(all []*Formula) {
	for _, f := range all {
		switch a := f.atom.(type) {
		case nil:
			l.add(f.parts)
		case field:
			l.names = append(l.names, a.name)
		case *other:
			l.names = append(l.names, a.except...)
			if !f.negated {
				l.others++
			}
		case key:
			if f.negated {
				l.allowedNames = append(l.allowedNames, Not(a.name))
			}
		case *Predicate:
			l.predicates = append(l.predicates, a)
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

func (l *summary) suggested(length int) (values []any) {
	for _, suggest := range l.suggestions {
		values = append(values, suggest(0, length))
		if l.excluded > 0 {
			values = append(values, suggest(l.excluded, length))
		}
	}
	return values
}

func (l *summary) mentions(name string) bool {
	_, found := slices.BinarySearch(l.names, name)
	return found
}

// freshNames returns field names that no formula mentions, and so all formulas treat alike.
func (l *summary) freshNames(count int) (names []string) {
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
	*summary
	sampler      *sampler
	kind         Kind
	literals     []*Formula
	alternatives []*Formula
	hinted       int  // how many of the literals have been asked for a hint
	deadEnds     *int // how many more are allowed, shared by all cases of the kind
}

func (c *conjunction) without(alternative int) *conjunction {
	next := *c
	next.literals = slices.Clip(c.literals)
	next.alternatives = slices.Concat(c.alternatives[:alternative], c.alternatives[alternative+1:])
	return &next
}

// decides reports whether f is determined by the kind and the predicates assumed so far, and if so whether it holds.
func (c *conjunction) decides(f *Formula) (holds, determined bool) {
	switch a := f.atom.(type) {
	case nil:
		determined = true
		for _, part := range f.parts {
			holds, partDetermined := c.decides(part)
			if partDetermined && holds == f.isAny {
				return holds, true
			}
			determined = determined && partDetermined
		}
		return !f.isAny, determined
	case isKind, suggestion:
		return (a.kinds()&c.kind != 0) != f.negated, true
	case *Predicate:
		for _, literal := range c.literals {
			assumed, isPredicate := literal.atom.(*Predicate)
			if !isPredicate {
				continue
			}
			mustHold := !literal.negated && assumed.implies(a)
			mustFail := literal.negated && a.implies(assumed)
			if mustHold || mustFail {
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
	if holds, determined := c.decides(f); determined {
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
	open := slices.DeleteFunc(slices.Clone(f.parts), func(part *Formula) bool {
		_, determined := c.decides(part)
		return determined
	})
	if len(open) == 1 {
		return c.assume(open[0])
	}
	c.alternatives = append(c.alternatives, Or(open...))
	return true
}

// propagate simplifies the alternatives by the predicates that were assumed
// after them, until nothing changes. It reports whether the case is still possible.
func (c *conjunction) propagate() bool {
	for before := -1; len(c.predicates) > 0 && before < len(c.literals); {
		waiting := c.alternatives
		before = len(c.literals)
		c.alternatives = nil
		if slices.ContainsFunc(waiting, func(f *Formula) bool { return !c.assume(f) }) {
			return false
		}
	}
	return true
}

// asserted returns the atoms of one type that must hold.
func asserted[A atom](c *conjunction) (all []A) {
	for _, literal := range c.literals {
		if a, ok := literal.atom.(A); ok && !literal.negated {
			all = append(all, a)
		}
	}
	return all
}

// denied returns the atoms of one type that must not hold.
func denied[A atom](c *conjunction) (all []A) {
	for _, literal := range c.literals {
		if a, ok := literal.atom.(A); ok && literal.negated {
			all = append(all, a)
		}
	}
	return all
}

// resultsOf returns what the literals ask of the string that the predicates of one name derive.
func (c *conjunction) resultsOf(name string) []*Formula {
	all := []*Formula{isText}
	for _, literal := range c.literals {
		switch predicate, isPredicate := literal.atom.(*Predicate); {
		case !isPredicate || predicate.Name != name:
		case literal.negated:
			all = append(all, Not(predicate.Result))
		default:
			all = append(all, predicate.Result)
		}
	}
	return all
}

func (c *conjunction) admits(value any) bool {
	return KindOf(value) == c.kind && !slices.ContainsFunc(c.literals, func(f *Formula) bool { return !f.Holds(value) })
}

// firstOf returns the first value that meets the literals. If none does, the
// status is none, which the caller may pass on only if it listed every candidate.
func (c *conjunction) firstOf(values []any) result {
	if i := slices.IndexFunc(values, c.admits); i >= 0 {
		return foundValue(values[i])
	}
	return result{}
}

// sizes returns the range of lengths that the literals allow.
func (c *conjunction) sizes() (least, most int) {
	most = math.MaxInt32
	for _, n := range asserted[size](c) {
		least = max(least, int(n))
	}
	for _, n := range denied[size](c) {
		most = min(most, int(n)-1)
	}
	return least, min(most, MaxSize)
}
