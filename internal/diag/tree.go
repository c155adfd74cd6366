package diag

import (
	"maps"
	"slices"
)

// With returns a JSON value that has another value at p, which must exist. It shares all else with root.
func (p Path) With(root, value any) any {
	if len(p) == 0 {
		return value
	}
	switch root := root.(type) {
	case map[string]any:
		copied := maps.Clone(root)
		copied[p[0].Key] = p[1:].With(root[p[0].Key], value)
		return copied
	case []any:
		copied := slices.Clone(root)
		copied[p[0].Index] = p[1:].With(root[p[0].Index], value)
		return copied
	}
	return root
}

// Without returns a JSON value that lacks the entry or item at p, which must exist. It shares all else with root.
func (p Path) Without(root any) any {
	parent, _ := p.Parent().In(root)
	switch holder := parent.(type) {
	case map[string]any:
		holder = maps.Clone(holder)
		delete(holder, p.Last())
		parent = holder
	case []any:
		i := p[len(p)-1].Index
		parent = slices.Delete(slices.Clone(holder), i, i+1)
	}
	return p.Parent().With(root, parent)
}

// Exists reports whether p leads to a value from root.
func (p Path) Exists(root any) bool {
	_, found := p.In(root)
	return found
}

// Walk visits all that lies in a JSON value: parents first, and keys in order.
func Walk(root any, visit func(Path, any)) { Path(nil).walk(root, visit) }

func (p Path) walk(value any, visit func(Path, any)) {
	enter := func(path Path, child any) {
		visit(path, child)
		path.walk(child, visit)
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			enter(p.Key(key), value[key])
		}
	case []any:
		for i, item := range value {
			enter(p.Index(i), item)
		}
	}
}
