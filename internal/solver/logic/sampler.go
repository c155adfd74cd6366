package logic

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/solver/automaton"
)

// A sampler picks random values for one field. A nil sampler picks the simplest value.
type sampler struct {
	*randomSource
	*fieldTree
}

// A randomSource is shared by the samplers of all fields of one sample.
type randomSource struct {
	*rand.Rand
	pool  []any // scalars to pick from
	sizes []int // lengths to pick from
}

// A fieldTree holds the fields to vary: those that predicates read.
type fieldTree struct {
	children map[string]*fieldTree
	depth    int // how many levels below it are varied too
}

const (
	wholeDepth  = 3   // levels that are varied below a value that is read as a whole
	largestNear = 300 // constants below this are also used as lengths
)

// commonValues has examples of what CEL's libraries parse: durations, quantities, addresses, URLs and dates.
var commonValues = []any{
	int64(-1), int64(0), int64(1), int64(2), int64(3), int64(100), 0.5, 1.5,
	"", "a", "b", "A", "0", "1", "-", " ", "a.b", "a/b", "/", "*", "50%", "0s", "1s", "1h", "1000h", "1Mi", "1Gi", "1.2.3",
	"192.0.2.1", "2001:db8::1", "10.0.0.0/16", "2001:db8::/32", "https://example.com/", "http://example.com:8080/a?b",
	"2020-01-01", "2030-01-01", "2020-01-01T00:00:00Z", "2030-01-01T00:00:00Z",
}

// A variation says which parts of a value a sampler varies.
type variation int

const (
	varyReads variation = iota // only the fields that predicates read
	varyAll
)

func (s *Solver) newSampler(l *summary, seed int, vary variation) *sampler {
	t := &sampler{
		randomSource: &randomSource{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), sizes: []int{0, 1, 1, 2, 2, 3}},
		fieldTree:    &fieldTree{},
	}
	if vary == varyAll {
		t.depth = wholeDepth
	}
	var near []any
	for i, predicate := range l.predicates {
		// Varying less makes it likelier that the other predicates still pass.
		if i > 0 && seed%3 > 0 && t.IntN(len(l.predicates)) > 1 {
			continue
		}
		for _, path := range predicate.Reads {
			t.mark(path)
		}
		for _, constant := range predicate.Constants {
			near = append(near, t.around(constant)...)
		}
		for _, pattern := range predicate.Patterns {
			condition := automaton.Condition{Pattern: pattern, Matches: t.IntN(3) > 0}
			near = append(near, s.randomText(t, []automaton.Condition{condition}, t.IntN(4), largestNear))
		}
	}
	// A small pool makes fields equal now and then.
	t.pool = shuffled(t, near)[:min(len(near), 2+t.IntN(12))]
	t.pool = append(t.pool, shuffled(t, commonValues)[:t.IntN(len(commonValues)/(1+seed%4))]...)
	return t
}

// mark adds the field at a path to the tree.
func (f *fieldTree) mark(path []string) {
	for _, step := range path {
		if step == NoFurther {
			return
		}
		if f.children[step] == nil {
			if f.children == nil {
				f.children = map[string]*fieldTree{}
			}
			f.children[step] = &fieldTree{}
		}
		f = f.children[step]
	}
	f.depth = wholeDepth
}

// around returns a constant and values near it.
func (d *randomSource) around(constant any) []any {
	switch c := constant.(type) {
	case int64:
		if c > 2 && c < largestNear {
			size := int(c) + d.IntN(3) - 1
			d.sizes = append(d.sizes, size)
			return []any{c, c + 1, c - 1, strings.Repeat("a", size)}
		}
		return []any{c, c + 1, c - 1}
	case float64:
		return []any{fromFloat(c), fromFloat(c + 0.5), fromFloat(c - 0.5)}
	case string:
		return []any{c, c, c + "a", "a" + c, "a" + c + "b", "1" + c, c + c, strings.ToUpper(c)}
	}
	return nil
}

func (d *randomSource) values() []any { return slices.Clone(d.pool) }

func (d *randomSource) size() int { return d.sizes[d.IntN(len(d.sizes))] }

// below returns the sampler for a field, or for Each item. It is nil if that is not varied.
func (t *sampler) below(name string) *sampler {
	if t == nil {
		return nil
	}
	child := t.children[name]
	if child == nil {
		child = t.children[Each]
	}
	if child == nil && t.depth > 0 {
		child = &fieldTree{depth: t.depth - 1}
	}
	if child == nil {
		return nil
	}
	return &sampler{t.randomSource, child}
}

// optionalFields chooses fields to add to an object.
func (t *sampler) optionalFields(l *summary) (names []string) {
	if t == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(t.children)) {
		if name != Each && t.IntN(4) > 0 {
			names = append(names, name)
		}
	}
	if t.depth == 0 && t.children[Each] == nil {
		return names
	}
	for _, name := range l.names {
		if t.IntN(max(2, len(l.names)/2)) == 0 {
			names = append(names, name)
		}
	}
	var keys []string
	for _, value := range shuffled(t, t.pool) {
		if key, isText := value.(string); isText {
			keys = append(keys, key)
		}
	}
	count := t.size()
	return append(names, append(keys, l.freshNames(count)...)[:count]...)
}

// shuffled returns the values in random order, or as they are if the sampler is nil.
func shuffled[T any](t *sampler, values []T) []T {
	if t != nil {
		values = slices.Clone(values)
		t.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	}
	return values
}
