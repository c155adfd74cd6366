// Package logic states conditions on JSON values, and either finds a value
// that meets them or shows that there is none. It knows nothing of schemas.
//
// Its parts:
//
//   - formulas (formula.go), built from atoms that the solver reasons about
//     (atoms.go) and predicates that it can only evaluate (predicate.go)
//   - the search, which splits a formula into cases (solver.go, conjunction.go)
//   - a builder for each kind of value (number.go, text.go, list.go, object.go)
//   - seeded random choices, for when a predicate fails (sampler.go)
package logic

import "slices"

// A Formula is a condition on a JSON value: an atom, its negation, or all or
// any of several formulas. It is not safe for concurrent use.
type Formula struct {
	atom    atom
	negated bool

	parts []*Formula
	isAny bool

	opposite *Formula // the negation, kept so that Not(Not(f)) is f itself
}

// The formulas that hold for every value, and for none.
var True, False = constants()

func constants() (always, never *Formula) {
	always, never = &Formula{}, &Formula{isAny: true}
	always.opposite, never.opposite = never, always
	return always, never
}

// If returns True or False.
func If(condition bool) *Formula {
	if condition {
		return True
	}
	return False
}

// And holds if all parts do.
func And(parts ...*Formula) *Formula { return join(parts, True) }

// Or holds if any part does.
func Or(parts ...*Formula) *Formula { return join(parts, False) }

// join builds an And if neutral is True, and an Or if it is False. It flattens
// nested formulas of the same sort and folds constants.
func join(parts []*Formula, neutral *Formula) *Formula {
	f := &Formula{isAny: neutral.isAny}
	for _, part := range parts {
		switch {
		case part == neutral.opposite:
			return part
		case part.atom == nil && part.isAny == f.isAny:
			f.parts = append(f.parts, part.parts...)
		default:
			f.parts = append(f.parts, part)
		}
	}
	switch len(f.parts) {
	case 0:
		return neutral
	case 1:
		return f.parts[0]
	}
	return f
}

// Not holds if f does not.
func Not(f *Formula) *Formula {
	if f.opposite == nil {
		f.opposite = &Formula{atom: f.atom, opposite: f}
		if f.atom != nil {
			f.opposite.negated = !f.negated
		} else {
			f.opposite.isAny = !f.isAny // De Morgan's laws
		}
		for _, part := range f.parts {
			f.opposite.parts = append(f.opposite.parts, Not(part))
		}
	}
	return f.opposite
}

// When holds for values of other kinds, and for those of these kinds that meet f.
func When(kinds Kind, f *Formula) *Formula { return Or(Not(Is(kinds)), f) }

// ExactlyOne holds if one part does, and no other.
func ExactlyOne(parts ...*Formula) *Formula {
	options := make([]*Formula, len(parts))
	for i, part := range parts {
		options[i] = And(part, Not(Or(slices.Concat(parts[:i], parts[i+1:])...)))
	}
	return Or(options...)
}

// Holds reports whether a JSON value meets the formula.
func (f *Formula) Holds(value any) bool {
	if f.atom != nil {
		atomHolds := f.atom.kinds()&KindOf(value) != 0 && f.atom.holds(value)
		return atomHolds != f.negated
	}
	for _, part := range f.parts {
		if part.Holds(value) == f.isAny {
			return f.isAny
		}
	}
	return !f.isAny
}

// A Kind is a set of kinds of JSON values.
type Kind uint8

// The kinds, in the order in which the solver tries them. A fraction is any
// number that is no int64.
const (
	Integer Kind = 1 << iota
	String
	Object
	List
	Boolean
	Fraction
	Null

	Number  = Integer | Fraction
	AnyKind = Null<<1 - 1
)

// KindOf returns the kind of a JSON value.
func KindOf(value any) Kind {
	switch value.(type) {
	case int64:
		return Integer
	case string:
		return String
	case map[string]any:
		return Object
	case []any:
		return List
	case bool:
		return Boolean
	case float64:
		return Fraction
	}
	return Null
}
