package fastpath

import (
	"reflect"
	"sync"
)

// A ByMap keeps a value for each map of a schema's fields, which many places
// in many CRDs may share. It is safe for concurrent use.
type ByMap[Field, Value any] struct{ values sync.Map }

// Get calls compute once for a map, or a few times if goroutines ask together.
func (b *ByMap[Field, Value]) Get(fields map[string]Field, compute func() Value) Value {
	identity := reflect.ValueOf(fields).UnsafePointer()
	value, isKnown := b.values.Load(identity)
	if !isKnown {
		value, _ = b.values.LoadOrStore(identity, compute())
	}
	return value.(Value)
}
