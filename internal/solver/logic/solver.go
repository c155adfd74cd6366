package logic

import (
	"encoding/binary"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/solver/automaton"
)

// These bound one question. They count steps and not time, so that the answer
// is the same on every machine.
const (
	maxSteps      = 150_000
	maxRetries    = 400 // random tries at a value whose tests fail
	maxVariations = 24  // values offered to a caller that refuses them
	maxDeadEnds   = 8   // branches on which only tests fail

	// MaxSize is the API server's limit on a request. No value is larger.
	MaxSize = 3 << 20
)

// A Solver answers questions about formulas, and remembers what it can use
// again. The same questions get the same answers. It is not safe for concurrent use.
//
// It builds the plainest value that meets all but the alternatives (Or), and
// splits into cases only at an alternative which that value fails. Where a
// Test is in the way, it tries seeded random values near the test's constants.
type Solver struct {
	room      int
	steps     int
	searching bool // and not just proving
	// Obstacle names a limit that was in the way since it was last cleared, or is "".
	Obstacle string

	numbers   map[*Formula]uint64
	known     map[string]result
	languages map[string]*automaton.Language
}

// NewSolver returns a solver whose values take about room bytes of JSON at most.
func NewSolver(room int) *Solver {
	return &Solver{room: room, numbers: map[*Formula]uint64{}, known: map[string]result{}, languages: map[string]*automaton.Language{}}
}

type status int

const (
	none    status = iota // proved
	unknown               // the value, if there is one, is the nearest
	found
)

type result struct {
	status status
	value  any
	size   int
	// chancy says that other values at this level may well do.
	chancy bool
}

// Refutes reports whether it can show that no value meets all the formulas.
func (s *Solver) Refutes(all ...*Formula) bool {
	s.steps, s.searching = maxSteps, false
	return s.solve(nil, all).status == none
}

// Find offers values that meet all the formulas, the plainest first, until
// accept takes one. If it takes none, the nearest value is returned, or nil.
func (s *Solver) Find(accept func(value any) bool, all ...*Formula) (value any, accepted bool) {
	s.steps, s.searching = maxSteps, true
	plain := s.solve(nil, all)
	if plain.status == found {
		l := survey(all)
		for try, r := 0, plain; try <= maxVariations && s.steps > 0; try++ {
			if try > 0 {
				r = s.attempt(s.newTaste(l, try, try%2 == 0), l, all)
			}
			if value := runtime.DeepCopyJSONValue(r.value); r.status == found && accept(value) {
				return value, true
			}
		}
	}
	return runtime.DeepCopyJSONValue(plain.value), false
}

// solve finds a value for one place: the plainest one without a taste.
func (s *Solver) solve(t *taste, all []*Formula) result {
	if t != nil {
		l := survey(all)
		for range 3 {
			if r := s.attempt(t, l, all); r.status != unknown {
				return r
			} else if !r.chancy {
				break
			}
		}
	}
	key := s.key(all)
	r, known := s.known[key]
	if known {
		return r
	}
	l := survey(all)
	r = s.attempt(nil, l, all)
	for try := 1; s.searching && r.chancy && try <= maxRetries && s.steps > 0; try++ {
		if again := s.attempt(s.newTaste(l, try, len(l.tests) == 0), l, all); again.status == found {
			r = again
		}
	}
	if s.steps > 0 {
		s.known[key] = r
	}
	return r
}

func (s *Solver) key(all []*Formula) string {
	key := []byte{0}
	if s.searching {
		key[0] = 1
	}
	for _, f := range all {
		if s.numbers[f] == 0 {
			s.numbers[f] = uint64(len(s.numbers) + 1)
		}
		key = binary.AppendUvarint(key, s.numbers[f])
	}
	return string(key)
}

// attempt tries each kind of value.
func (s *Solver) attempt(t *taste, l *level, all []*Formula) (best result) {
	whole := And(all...)
	if t == nil && !l.avoidsPattern { // there, the shortest string says most
		for _, value := range l.suggested(0) {
			if whole.Holds(value) {
				return sized(value)
			}
		}
	}
	kinds := []Kind{Integer, String, Object, List, Boolean, Fraction, Null}
	for _, kind := range shuffled(t, kinds) {
		c := &conjunction{level: l, taste: t, kind: kind, deadEnds: new(1)}
		if t == nil && s.searching {
			*c.deadEnds = maxDeadEnds
		}
		if c.assume(whole) {
			best = better(best, s.split(c))
		}
		if best.status == found || best.status == unknown && !s.searching {
			break
		}
	}
	return best
}

func better(a, b result) result {
	if b.status > a.status {
		return b
	}
	a.chancy = a.chancy || b.chancy
	return a
}

// split builds a value for the literals, and goes into the cases of an alternative that it fails.
func (s *Solver) split(c *conjunction) (best result) {
	if s.steps--; s.steps <= 0 {
		return result{status: unknown}
	}
	if !c.propagate() {
		return result{}
	}
	r := s.build(c)
	if r.status == none {
		return r
	}
	failed := -1
	if KindOf(r.value) == c.kind {
		failed = slices.IndexFunc(c.alternatives, func(f *Formula) bool { return !f.Holds(r.value) })
	}
	if failed < 0 && r.status == unknown && !s.searching && len(c.alternatives) > 0 {
		failed = 0 // all its cases may yet turn out impossible
	}
	if failed < 0 {
		*c.deadEnds--
		return better(r, s.followHint(c, r))
	}
	for _, option := range shuffled(c.taste, c.alternatives[failed].parts) {
		if next := c.without(failed); next.assume(option) {
			best = better(best, s.split(next))
		}
		if best.status == found || best.status == unknown && (*c.deadEnds <= 0 || s.steps <= 0) {
			break
		}
	}
	return best
}

// followHint tries again with what a test that fails says it needs.
func (s *Solver) followHint(c *conjunction, r result) result {
	for i := c.hinted; s.searching && r.status == unknown && KindOf(r.value) == c.kind && i < len(c.literals); i++ {
		if test, isTest := c.literals[i].atom.(*Test); isTest && test.Hint != nil && !c.literals[i].negated && !test.Holds(r.value) {
			next := *c
			next.hinted, next.literals, next.alternatives = i+1, slices.Clip(c.literals), slices.Clip(c.alternatives)
			if next.assume(test.Hint(r.value)) {
				return s.split(&next)
			}
		}
	}
	return result{}
}

// build finds a value for the literals alone.
func (s *Solver) build(c *conjunction) (r result) {
	if listed := atoms[*among](c, true); len(listed) > 0 {
		return c.firstOf(shuffled(c.taste, listed[0].values))
	}
	switch c.kind {
	case Null:
		return c.firstOf([]any{nil})
	case Boolean:
		return c.firstOf(shuffled(c.taste, []any{false, true}))
	case Integer:
		return s.integer(c)
	case Fraction:
		return s.fraction(c)
	case String:
		return s.text(c)
	case List:
		r = s.list(c)
	default:
		r = s.object(c)
	}
	if r.status != none && r.size > s.room {
		return s.tooLarge()
	}
	if r.status == found && !c.admits(r.value) {
		r.status, r.chancy = unknown, true
	}
	return r
}

func (s *Solver) tooLarge() result {
	s.Obstacle = "the object would be too large"
	return result{status: unknown}
}

func sized(value any) result {
	text, _ := json.Marshal(value) // JSON values always encode
	return result{status: found, value: value, size: len(text)}
}
