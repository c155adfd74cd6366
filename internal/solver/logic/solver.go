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
	maxRetries    = 400 // random samples for a value that fails a predicate
	maxVariations = 24  // further values offered to a caller that refuses the first
	maxDeadEnds   = 8   // cases in which only predicates fail
	maxResamples  = 3   // random samples for a child, before its simplest value is taken

	// MaxSize is the API server's limit on a request. No value is larger.
	MaxSize = 3 << 20
)

// A Solver answers questions about formulas, and remembers what it can use
// again. The same questions get the same answers. It is not safe for concurrent use.
//
// It builds the simplest value that meets all but the alternatives (Or), and
// splits into cases only at an alternative which that value fails. If the value
// fails a Predicate, it samples seeded random values near the predicate's constants.
type Solver struct {
	maxBytes  int
	steps     int  // left for the current question
	spent     int  // on all questions
	searching bool // for a value, in Find; Refutes needs none
	// Obstacle names a limit that the solver has hit since the caller cleared it, or is "".
	Obstacle string

	ids       map[*Formula]uint64
	cache     map[string]result
	languages map[string]*automaton.Language
}

// NewSolver returns a solver whose values take about maxBytes bytes of JSON at most.
func NewSolver(maxBytes int) *Solver {
	return &Solver{
		maxBytes:  maxBytes,
		ids:       map[*Formula]uint64{},
		cache:     map[string]result{},
		languages: map[string]*automaton.Language{},
	}
}

// A status says how a search ended. A greater one is a better one.
type status int

const (
	none    status = iota // it is proved that no value exists
	unknown               // the result's value, if any, is the nearest miss
	found
)

type result struct {
	status status
	value  any
	size   int // in bytes of JSON
	// retryable says that another random sample at this level may succeed.
	retryable bool
}

// Spent returns the steps that all questions so far have taken.
func (s *Solver) Spent() int { return s.spent }

func (s *Solver) account() { s.spent += maxSteps - s.steps }

// Refutes reports whether it can show that no value meets all the formulas.
func (s *Solver) Refutes(all ...*Formula) bool {
	s.steps, s.searching = maxSteps, false
	defer s.account()
	return s.solve(nil, all).status == none
}

// Find offers values that meet all the formulas, the simplest first, until
// accept takes one. If it takes none, the nearest value is returned, or nil.
func (s *Solver) Find(accept func(value any) bool, all ...*Formula) (value any, accepted bool) {
	s.steps, s.searching = maxSteps, true
	defer s.account()
	simplest := s.solve(nil, all)
	if simplest.status != found {
		return runtime.DeepCopyJSONValue(simplest.value), false
	}
	l := summarize(all)
	for try := 0; try <= maxVariations && s.steps > 0; try++ {
		r := simplest
		if try > 0 {
			variation := varyReads
			if try%2 == 0 {
				variation = varyAll
			}
			r = s.attempt(s.newSampler(l, try, variation), l, all)
		}
		offer := runtime.DeepCopyJSONValue(r.value)
		if r.status == found && accept(offer) {
			return offer, true
		}
	}
	return runtime.DeepCopyJSONValue(simplest.value), false
}

// solve finds a value that meets the formulas: a random one, or the simplest if the sampler is nil.
func (s *Solver) solve(t *sampler, all []*Formula) result {
	if t != nil {
		l := summarize(all)
		for range maxResamples {
			r := s.attempt(t, l, all)
			if r.status != unknown {
				return r
			}
			if !r.retryable {
				break
			}
		}
	}
	key := s.key(all)
	r, known := s.cache[key]
	if known {
		return r
	}
	l := summarize(all)
	r = s.attempt(nil, l, all)
	variation := varyReads
	if len(l.predicates) == 0 {
		variation = varyAll
	}
	for try := 1; s.searching && r.retryable && try <= maxRetries && s.steps > 0; try++ {
		if again := s.attempt(s.newSampler(l, try, variation), l, all); again.status == found {
			r = again
		}
	}
	if s.steps > 0 {
		s.cache[key] = r
	}
	return r
}

func (s *Solver) key(all []*Formula) string {
	key := []byte{0}
	if s.searching {
		key[0] = 1
	}
	for _, f := range all {
		if s.ids[f] == 0 {
			s.ids[f] = uint64(len(s.ids) + 1)
		}
		key = binary.AppendUvarint(key, s.ids[f])
	}
	return string(key)
}

// attempt tries each kind of value.
func (s *Solver) attempt(t *sampler, l *summary, all []*Formula) (best result) {
	whole := And(all...)
	// If a pattern must not match, the shortest string shows the cause better than a suggestion does.
	if t == nil && !l.avoidsPattern {
		for _, value := range l.suggested(0) {
			if whole.Holds(value) {
				return foundValue(value)
			}
		}
	}
	if s.searching {
		s.mentionAllowedName(l)
	}
	kinds := []Kind{Integer, String, Object, List, Boolean, Fraction, Null}
	for _, kind := range shuffled(t, kinds) {
		c := &conjunction{summary: l, sampler: t, kind: kind, deadEnds: new(1)}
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
	a.retryable = a.retryable || b.retryable
	return a
}

// split builds a value for the literals. If that fails an alternative, it tries each case of the alternative.
func (s *Solver) split(c *conjunction) (best result) {
	s.steps--
	if s.steps <= 0 {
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
	for _, option := range shuffled(c.sampler, c.alternatives[failed].parts) {
		if next := c.without(failed); next.assume(option) {
			best = better(best, s.split(next))
		}
		isExhausted := *c.deadEnds <= 0 || s.steps <= 0
		if best.status == found || best.status == unknown && isExhausted {
			break
		}
	}
	return best
}

// followHint searches again, with the hint of a predicate that the nearest miss fails.
func (s *Solver) followHint(c *conjunction, r result) result {
	hasNearMiss := r.status == unknown && KindOf(r.value) == c.kind
	if !s.searching || !hasNearMiss {
		return result{}
	}
	for i := c.hinted; i < len(c.literals); i++ {
		predicate, isPredicate := c.literals[i].atom.(*Predicate)
		if !isPredicate || c.literals[i].Holds(r.value) {
			continue
		}
		hint := False
		switch {
		case predicate.Source != nil:
			if wanted := s.solve(c.sampler, c.resultsOf(predicate.Name)); wanted.status == found {
				hint = predicate.Source(wanted.value.(string))
			}
		case predicate.Hint != nil && !c.literals[i].negated:
			hint = predicate.Hint(r.value)
		}
		next := *c
		next.hinted = i + 1
		next.literals = slices.Clip(c.literals)
		next.alternatives = slices.Clip(c.alternatives)
		if next.assume(hint) {
			return s.split(&next)
		}
	}
	return result{}
}

// build finds a value for the literals alone.
func (s *Solver) build(c *conjunction) (r result) {
	for _, predicate := range asserted[*Predicate](c) {
		if predicate.Result != nil && s.solve(nil, c.resultsOf(predicate.Name)).status == none {
			return result{}
		}
	}
	if listed := asserted[*among](c); len(listed) > 0 {
		return c.firstOf(shuffled(c.sampler, listed[0].values))
	}
	switch c.kind {
	case Null:
		return c.firstOf([]any{nil})
	case Boolean:
		return c.firstOf(shuffled(c.sampler, []any{false, true}))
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
	if r.status != none && r.size > s.maxBytes {
		return s.tooLarge()
	}
	if r.status == found && !c.admits(r.value) {
		r.status, r.retryable = unknown, true
	}
	return r
}

func (s *Solver) tooLarge() result {
	s.Obstacle = "the object would be too large"
	return result{status: unknown}
}

// foundValue returns the result of a search that found the value.
func foundValue(value any) result {
	text, _ := json.Marshal(value) // JSON values always encode
	return result{status: found, value: value, size: len(text)}
}
