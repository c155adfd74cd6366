package shape

import (
	"reflect"
	"slices"
)

// Holds reports whether a Go value has something for each part of a JSON value that was decoded into it,
// and that is not empty. It passes over the given keys of the top level, and errs only towards no.
func Holds(decoded reflect.Value, sent map[string]any, passedOver []string) bool {
	decoded = reflect.Indirect(decoded)
	indexes := Type{decoded.Type()}.details().indexes
	for key, value := range sent {
		if index, isField := indexes[key]; !slices.Contains(passedOver, key) && (!isField || !holds(decoded.FieldByIndex(index), value)) {
			return false
		}
	}
	return true
}

func holds(decoded reflect.Value, sent any) bool {
	isPointer := decoded.Kind() == reflect.Pointer
	if sent == nil || isPointer && decoded.IsNil() {
		return sent == nil
	}
	decoded = reflect.Indirect(decoded)
	switch sent := sent.(type) {
	case map[string]any:
		if decoded.Kind() == reflect.Struct {
			return Holds(decoded, sent, nil)
		}
		return decoded.Kind() == reflect.Map && holdsEntries(decoded, sent)
	case []any:
		isWhole := decoded.Kind() == reflect.Slice && decoded.Len() == len(sent)
		for i := 0; isWhole && i < len(sent); i++ {
			isWhole = holds(decoded.Index(i), sent[i])
		}
		return isWhole
	}
	return isPointer || !decoded.IsZero() || reflect.ValueOf(sent).IsZero()
}

func holdsEntries(decoded reflect.Value, sent map[string]any) bool {
	key := reflect.New(decoded.Type().Key()).Elem()
	for name, value := range sent {
		key.SetString(name)
		if entry := decoded.MapIndex(key); !entry.IsValid() || !holds(entry, value) {
			return false
		}
	}
	return true
}
