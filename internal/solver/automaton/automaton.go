// Package automaton finds the strings that match some patterns and not others.
// One pattern includes another exactly if no string matches the second alone.
//
// The steps, in order:
//
//  1. divide the characters into classes that no pattern tells apart (alphabet.go)
//  2. turn each pattern into a deterministic automaton (machine.go)
//  3. build the product of those automata (automaton.go)
//  4. find its shortest strings, list them or pick one at random (strings.go)
package automaton

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
)

// These bound the search, since a short pattern can have very many states.
const (
	maxStates = 30_000
	maxWork   = 10_000_000
)

// A Condition is a pattern in Go's syntax, which may match anywhere in a string.
type Condition struct {
	Pattern string
	Matches bool
}

// A Language holds the strings that meet some conditions.
type Language struct {
	classes []class
	next    [][]int // by state and class; nil past the bound
	// isComplete is false if the bound was met, so that strings may be missing.
	isComplete bool

	// layers[n] marks the states from which exactly n more characters lead to an
	// accepting state. Once a layer repeats, the sequence cycles from index loop.
	layers       [][]bool
	layerNumbers map[string]int
	loop         int
}

const nowhere = -1

// New returns the language of the conditions. A pattern that does not parse matches nothing.
func New(conditions []Condition) *Language {
	programs := make([]*syntax.Prog, len(conditions))
	for i, c := range conditions {
		parsed, err := syntax.Parse(c.Pattern, syntax.Perl)
		if err != nil {
			parsed = &syntax.Regexp{Op: syntax.OpNoMatch}
		}
		programs[i], _ = syntax.Compile(parsed.Simplify()) // it has no errors
	}
	l := &Language{classes: alphabet(programs), layerNumbers: map[string]int{}, loop: nowhere}
	p := product{conditions: conditions, numbers: map[string]int{}}
	for _, program := range programs {
		p.machines = append(p.machines, newMachine(program, l.classes, &p.work))
	}
	p.add(slices.Repeat([]int{initial}, len(conditions)))
	for len(l.next) < len(p.states) && len(p.states) < maxStates && p.work < maxWork {
		l.next = append(l.next, p.successors(p.states[len(l.next)], len(l.classes)))
	}
	l.isComplete = len(l.next) == len(p.states)
	l.addLayer(p.accepting)
	return l
}

// A product runs the machines of all conditions side by side.
type product struct {
	conditions []Condition
	machines   []*machine
	states     [][]int
	accepting  []bool
	numbers    map[string]int
	work       int
}

func (p *product) successors(from []int, classes int) []int {
	next, to := make([]int, classes), make([]int, len(from))
	for c := range next {
		for i, m := range p.machines {
			to[i] = m.successors(from[i])[c]
		}
		next[c] = p.add(to)
	}
	return next
}

// add returns the number of the product's state for the machines' states, or nowhere if it can never accept.
func (p *product) add(states []int) int {
	var key []byte
	for i, s := range states {
		wanted := p.conditions[i].Matches
		canNeverAccept := !wanted && s == matched || wanted && p.machines[i].isStuck(s)
		if canNeverAccept {
			return nowhere
		}
		key = binary.AppendUvarint(key, uint64(s))
	}
	number, known := p.numbers[string(key)]
	if known {
		return number
	}
	accepts := true
	for i, s := range states {
		accepts = accepts && p.machines[i].accepts(s) == p.conditions[i].Matches
	}
	p.numbers[string(key)] = len(p.states)
	p.states = append(p.states, slices.Clone(states))
	p.accepting = append(p.accepting, accepts)
	return len(p.states) - 1
}
