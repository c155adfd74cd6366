package automaton

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
)

// A machine is the deterministic form of one pattern, built as far as it is run.
type machine struct {
	program *syntax.Prog
	classes []class
	states  []*state
	numbers map[string]int
	work    *int
}

// A state is where a search for the pattern stands between two characters.
type state struct {
	waiting  []uint32 // instructions, not yet followed past assertions
	previous rune
	next     []int // by class; nil until needed
}

const (
	matched = 0 // a pattern matches anywhere, so this state is never left
	initial = 1
	noRune  = -1 // before the start and after the end
)

func newMachine(program *syntax.Prog, classes []class, work *int) *machine {
	return &machine{
		program: program, classes: classes, work: work, numbers: map[string]int{},
		states: []*state{matched: {next: make([]int, len(classes))}, initial: {previous: noRune}},
	}
}

// follow returns the instructions that can read the next character, or that the pattern has matched.
func (m *machine) follow(s *state, next rune) (readers []*syntax.Inst, matches bool) {
	context := syntax.EmptyOpContext(s.previous, next)
	seen := map[uint32]bool{}
	for stack := append(slices.Clone(s.waiting), uint32(m.program.Start)); len(stack) > 0; {
		at := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if seen[at] {
			continue
		}
		seen[at] = true
		*m.work++
		switch inst := &m.program.Inst[at]; inst.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				stack = append(stack, inst.Out)
			}
		case syntax.InstFail:
		default:
			readers = append(readers, inst)
		}
	}
	return readers, false
}

func (m *machine) accepts(number int) bool {
	if number == matched {
		return true
	}
	_, matches := m.follow(m.states[number], noRune)
	return matches
}

// isStuck reports whether no text that goes on from here can match.
func (m *machine) isStuck(number int) bool {
	return number > initial && len(m.states[number].waiting) == 0 && m.program.StartCond()&syntax.EmptyBeginText != 0
}

// successors returns the state after each class of characters.
func (m *machine) successors(number int) []int {
	s := m.states[number]
	if s.next != nil {
		return s.next
	}
	s.next = make([]int, len(m.classes))
	for _, like := range "a \n" {
		readers, matches := m.follow(s, like)
		for i, c := range m.classes {
			if r := c[0].first; representative(r) == like && !matches {
				s.next[i] = m.read(readers, r)
			}
		}
	}
	return s.next
}

func (m *machine) read(readers []*syntax.Inst, r rune) int {
	next := state{previous: representative(r)}
	for _, inst := range readers {
		if inst.MatchRune(r) {
			next.waiting = append(next.waiting, inst.Out)
		}
	}
	*m.work += len(readers)
	slices.Sort(next.waiting)
	next.waiting = slices.Compact(next.waiting)
	key := []byte{byte(next.previous)}
	for _, at := range next.waiting {
		key = binary.AppendUvarint(key, uint64(at))
	}
	number, known := m.numbers[string(key)]
	if !known {
		number = len(m.states)
		m.states = append(m.states, &next)
		m.numbers[string(key)] = number
	}
	return number
}
