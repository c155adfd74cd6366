package logic

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/solver/automaton"
)

// A taste makes the solver choose at random, at one place of a value. It is nil where the plainest choice will do.
type taste struct {
	*dice
	*focus
}

// dice are shared by all places of one try.
type dice struct {
	*rand.Rand
	pool  []any
	sizes []int
}

// A focus is the tree of places that tests read.
type focus struct {
	children map[string]*focus
	depth    int // how many levels below it are varied too
}

const (
	wholeDepth  = 3
	largestNear = 300 // of the constants that are also tried as sizes
)

// ordinary values are of the sorts that CEL's libraries read.
var ordinary = []any{
	int64(-1), int64(0), int64(1), int64(2), int64(3), int64(100), 0.5, 1.5,
	"", "a", "b", "A", "0", "1", "-", " ", "a.b", "a/b", "/", "*", "50%", "0s", "1s", "1h", "1000h", "1Mi", "1Gi", "1.2.3",
	"192.0.2.1", "2001:db8::1", "10.0.0.0/16", "2001:db8::/32", "https://example.com/", "http://example.com:8080/a?b",
	"2020-01-01", "2030-01-01", "2020-01-01T00:00:00Z", "2030-01-01T00:00:00Z",
}

func (s *Solver) newTaste(l *level, seed int, varyAll bool) *taste {
	t := &taste{&dice{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), sizes: []int{0, 1, 1, 2, 2, 3}}, &focus{}}
	if varyAll {
		t.depth = wholeDepth
	}
	var near []any
	for i, test := range l.tests {
		// Varying less makes it likelier that the other tests still pass.
		if i > 0 && seed%3 > 0 && t.IntN(len(l.tests)) > 1 {
			continue
		}
		for _, path := range test.Reads {
			t.mark(path)
		}
		for _, constant := range test.Constants {
			near = append(near, t.around(constant)...)
		}
		for _, pattern := range test.Patterns {
			near = append(near, s.someText(t, []automaton.Condition{{Pattern: pattern, Matches: t.IntN(3) > 0}}, t.IntN(4), largestNear))
		}
	}
	// A small pool makes fields equal now and then.
	t.pool = shuffled(t, near)[:min(len(near), 2+t.IntN(12))]
	t.pool = append(t.pool, shuffled(t, ordinary)[:t.IntN(len(ordinary)/(1+seed%4))]...)
	return t
}

func (f *focus) mark(path []string) {
	for _, step := range path {
		if step == NoFurther {
			return
		}
		if f.children[step] == nil {
			if f.children == nil {
				f.children = map[string]*focus{}
			}
			f.children[step] = &focus{}
		}
		f = f.children[step]
	}
	f.depth = wholeDepth
}

func (d *dice) around(constant any) []any {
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

func (d *dice) values() []any { return slices.Clone(d.pool) }

func (d *dice) size() int { return d.sizes[d.IntN(len(d.sizes))] }

// below returns the taste for a field, or for Each item.
func (t *taste) below(name string) *taste {
	if t == nil {
		return nil
	}
	child := t.children[name]
	if child == nil {
		child = t.children[Each]
	}
	if child == nil && t.depth > 0 {
		child = &focus{depth: t.depth - 1}
	}
	if child == nil {
		return nil
	}
	return &taste{t.dice, child}
}

// optionalFields chooses fields to add to an object.
func (t *taste) optionalFields(l *level) (names []string) {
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

// shuffled leaves the order alone without a taste.
func shuffled[T any](t *taste, values []T) []T {
	if t != nil {
		values = slices.Clone(values)
		t.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	}
	return values
}
