// Package trace carries JSON values together with the places that wrote them,
// and words the faults of a rendering.
package trace

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A Value is a JSON value that knows where its parts were written. Its Data
// must not be changed. A key that is missing gives a Value without Data.
type Value struct {
	Data   any
	origin source.Origin
	path   diag.Path
}

// What is added to a Trail's Rank by each later step, so that it outranks all before it.
const (
	RankOfPatches   = 1_000
	RankOfVariables = 1_000_000
)

// New returns a value with its origin.
func New(data any, origin source.Origin) Value { return Value{Data: data, origin: origin} }

// Of returns a document's object.
func Of(doc *source.Document) Value { return New(doc.Object, doc) }

// Fixed is the origin of a value that has one place for all its parts.
type Fixed func() source.Trail

// Trace returns that place.
func (f Fixed) Trace(source.Query) source.Trail { return f() }

// At returns the part at a path.
func (v Value) At(path diag.Path) Value {
	data, _ := path.In(v.Data)
	return Value{data, v.origin, v.path.Join(path)}
}

// Get returns the part below some keys.
func (v Value) Get(keys ...string) Value { return v.At(diag.Keys(keys...)) }

// Item returns an item of a list.
func (v Value) Item(index int) Value { return v.At(diag.Path{}.Index(index)) }

// Items returns the items of a list, or none.
func (v Value) Items() []Value {
	list, _ := v.Data.([]any)
	items := make([]Value, len(list))
	for i := range list {
		items[i] = v.Item(i)
	}
	return items
}

// Map returns an object's data, or nil.
func (v Value) Map() map[string]any {
	object, _ := v.Data.(map[string]any)
	return object
}

// Keys returns an object's keys, sorted.
func (v Value) Keys() []string { return slices.Sorted(maps.Keys(v.Map())) }

// Exists reports whether the value is there and not null.
func (v Value) Exists() bool { return v.Data != nil }

// IsTrue reports whether the value is the boolean true.
func (v Value) IsTrue() bool { return v.Data == true }

// Text returns a string, a number or boolean as it is spelt, or "".
func (v Value) Text() string { return Spell(v.Data) }

// Spell returns a string, a number or boolean as it is spelt, or "".
func Spell(data any) string {
	switch data := data.(type) {
	case string:
		return data
	case nil, map[string]any, []any:
		return ""
	}
	text, _ := json.Marshal(data) // numbers and booleans always encode
	return string(text)
}

// Decode fills a struct from the value, as far as the types fit.
func Decode[T any](v Value) (decoded T) {
	text, _ := json.Marshal(v.Data)
	_ = json.Unmarshal(text, &decoded) // the object's own check reports a wrong type
	return decoded
}

// Trace returns the place of a part of the value.
func (v Value) Trace(q source.Query) source.Trail {
	if v.origin == nil {
		return source.Trail{}
	}
	q.Path = v.path.Join(q.Path)
	return v.origin.Trace(q)
}

// Trail returns the place of the value itself.
func (v Value) Trail() source.Trail { return v.Trace(source.Query{}) }

// Embedded returns the origin of one of the YAML documents in a string. Empty documents do not count.
func (v Value) Embedded(index int) source.Origin {
	return embedded(sync.OnceValues(func() (source.Trail, *source.Document) {
		trail := v.Trail()
		var chunks []*source.Chunk
		if trail.Doc != nil {
			chunks = trail.Doc.Embedded(trail.Path)
		} else if trail.Whole != nil {
			for chunk, err := range trail.Whole.Chunks() {
				if err == nil {
					chunks = append(chunks, chunk)
				}
			}
		}
		chunks = slices.DeleteFunc(chunks, IsEmpty)
		if index >= len(chunks) {
			return trail, nil
		}
		return trail, &source.Document{Chunk: chunks[index]}
	}))
}

// IsEmpty reports whether a chunk holds no value, or does not parse.
func IsEmpty(chunk *source.Chunk) bool {
	root := chunk.Syntax()
	return root == nil || root.Tag == "!!null"
}

// An embedded origin finds the string, and the document in it if its lines are those of a file.
type embedded func() (source.Trail, *source.Document)

func (e embedded) Trace(q source.Query) source.Trail {
	outer, doc := e()
	if doc != nil {
		trail := doc.Trace(q)
		trail.Rank, trail.Via = outer.Rank, outer.Via
		return trail
	}
	if outer.EndLine > outer.Line || outer.Whole != nil {
		return outer.WithoutLine()
	}
	outer.Doc, outer.IsVerbatim = nil, false
	return outer
}

// MapStrings returns a copy of a JSON value in which a function has replaced each string.
func MapStrings(data any, replace func(string) string) any {
	switch data := data.(type) {
	case string:
		return replace(data)
	case []any:
		items := make([]any, len(data))
		for i, item := range data {
			items[i] = MapStrings(item, replace)
		}
		return items
	case map[string]any:
		object := make(map[string]any, len(data))
		for key, child := range data {
			object[key] = MapStrings(child, replace)
		}
		return object
	}
	return data
}
