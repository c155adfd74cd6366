package diff

import (
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
)

// An effect is what the new CRD does to an object that the old one accepts.
type effect struct {
	was         map[string]any // as the old one stores it
	errors      []diag.Finding
	differences []difference
}

// A difference is a value that the two CRDs store differently.
type difference struct {
	path            diag.Path
	was, is         any
	existed, exists bool
}

func (e effect) breaks() bool { return len(e.errors)+len(e.differences) > 0 }

// near sorts the errors and differences so that those nearest to a path come first.
func (e effect) near(path diag.Path) effect {
	closeness := func(other diag.Path) (steps int) {
		for steps < min(len(path), len(other)) && path[steps] == other[steps] {
			steps++
		}
		// Of two paths with the same common prefix, one that ends there is nearer.
		return 2*steps - min(len(other)-steps, 1)
	}
	slices.SortStableFunc(e.errors, func(a, b diag.Finding) int { return closeness(b.Path) - closeness(a.Path) })
	slices.SortStableFunc(e.differences, func(a, b difference) int { return closeness(b.path) - closeness(a.path) })
	return e
}

// String describes the first error or difference.
func (e effect) String() string {
	if len(e.errors) > 0 {
		return e.errors[0].Message
	}
	switch d := e.differences[0]; {
	case !d.exists:
		return d.path.String() + " is not stored, where it was " + valueText(d.was)
	case !d.existed:
		return d.path.String() + " is stored as " + valueText(d.is) + ", where it was absent"
	default:
		return d.path.String() + " is stored as " + valueText(d.is) + ", where it was " + valueText(d.was)
	}
}

// differences compares two stored values at the paths that a schema declares or preserves.
func differences(n *encode.Node, was, is any) []difference {
	var w differenceWalk
	w.compare(n, was, is)
	return w.found
}

// A differenceWalk copies its path only for a difference, since a copy at each level is quadratic in the depth.
type differenceWalk struct {
	path  diag.Path
	found []difference
}

func (w *differenceWalk) compare(n *encode.Node, was, is any) {
	wasFields, wasObject := was.(map[string]any)
	fields, isObject := is.(map[string]any)
	wasItems, wasList := was.([]any)
	items, isList := is.([]any)
	switch {
	case wasObject && isObject:
		w.compareFields(n, wasFields, fields)
	case wasList && isList && len(wasItems) == len(items):
		for i := range items {
			w.below(diag.Step{Index: i, IsIndex: true}, n.Items(), wasItems[i], items[i])
		}
	case wasObject || wasList || was != is:
		w.found = append(w.found, difference{path: slices.Clone(w.path), was: was, is: is, existed: true, exists: true})
	}
}

func (w *differenceWalk) compareFields(n *encode.Node, was, is map[string]any) {
	both := maps.Clone(was)
	maps.Copy(both, is)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		a, existed := was[name]
		b, exists := is[name]
		switch child := n.Field(name); {
		case child == nil:
		case existed != exists:
			w.found = append(w.found, difference{w.path.Key(name), a, b, existed, exists})
		default:
			w.below(diag.Step{Key: name}, child, a, b)
		}
	}
}

func (w *differenceWalk) below(step diag.Step, n *encode.Node, was, is any) {
	w.path = append(w.path, step)
	w.compare(n, was, is)
	w.path = w.path[:len(w.path)-1]
}
