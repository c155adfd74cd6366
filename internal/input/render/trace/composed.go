package trace

import (
	"strings"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// harmlessParts fit most names, numbers and quantities.
var harmlessParts = []string{"a", "1"}

// IsToBlame reports whether a fault in a composed string goes away with another text for one of its parts.
func IsToBlame(q source.Query, composed, part string) bool {
	if q.IsRepairedBy == nil || part == "" || !strings.Contains(composed, part) {
		return false
	}
	for _, harmless := range harmlessParts {
		if q.IsRepairedBy(strings.ReplaceAll(composed, part, harmless)) {
			return true
		}
	}
	return false
}

// SameType reports whether two JSON values have one type. All numbers do.
func SameType(a, b any) bool { return typeOf(a) == typeOf(b) }

func typeOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case string:
		return "string"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "number"
}

// IsScalar reports whether a JSON value is neither an object nor a list.
func IsScalar(value any) bool { return typeOf(value) != "object" && typeOf(value) != "array" }
