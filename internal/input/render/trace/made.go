package trace

import "github.com/crdsmith/crdsmith/internal/input/source"

// List returns a list of values, each of which keeps its origin.
func List(items []Value) Value {
	data := make([]any, len(items))
	for i, item := range items {
		data[i] = item.Data
	}
	return New(data, list(items))
}

type list []Value

func (l list) Trace(q source.Query) source.Trail {
	if len(q.Path) == 0 || q.Path[0].Index >= len(l) {
		return source.Trail{}
	}
	item := l[q.Path[0].Index]
	q.Path = q.Path[1:]
	return item.Trace(q)
}

// Made returns a value that is made of another, and has that one's place for all its parts.
func Made(data any, of source.Origin) Value {
	return New(data, Fixed(func() source.Trail {
		trail := of.Trace(source.Query{})
		trail.Doc, trail.IsVerbatim = nil, false
		return trail
	}))
}
