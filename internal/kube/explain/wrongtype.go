package explain

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

var typeNames = map[string]string{
	"string": "a string", "integer": "an integer", "number": "a number",
	"boolean": "a boolean", "array": "a list", "object": "an object",
}

// WrongType describes a value that has none of the wanted OpenAPI types.
func WrongType(doc *source.Document, path diag.Path, value any, wanted ...string) diag.Finding {
	return WrongTypeOf(prose.Subject(path), doc, path, value, wanted...)
}

// WrongTypeOf is WrongType for a value that the message calls subject.
func WrongTypeOf(subject string, doc *source.Document, path diag.Path, value any, wanted ...string) diag.Finding {
	wanted = slices.Compact(wanted)
	names := make([]string, len(wanted))
	for i, name := range wanted {
		names[i] = typeNames[name]
		if names[i] == "" {
			names[i] = "of type " + name
		}
	}
	finding := diag.Errorf(diag.WrongType, path, "%s must be %s, but it is %s", subject, prose.List(names, "or"), prose.Describe(value))
	typed, unquoted := doc.Unquoted(path, diag.AtValue)
	_, isText := value.(string)
	if unquoted && !doc.Chunk.IsJSON && value != nil && !isText {
		if typed != prose.Value(value) {
			finding.Message = fmt.Sprintf("%s must be %s, but YAML reads %s as %s", subject, prose.List(names, "or"), prose.Shorten(typed, prose.LongestValue), prose.Describe(value))
		}
		if slices.Contains(wanted, "string") {
			finding.Replacement = typed
			return finding.WithRepair("quote it: %q", typed)
		}
	}
	if unquoted && doc.Chunk.IsJSON && value != nil && slices.Contains(wanted, "string") {
		finding.Replacement = typed
	}
	finding.Repair = typeRepair(value, wanted)
	return finding
}

func typeRepair(value any, wanted []string) string {
	wants := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(wanted, name) })
	}
	switch value := value.(type) {
	case nil:
		return "give it a value, or remove it"
	case string:
		_, notInteger := strconv.ParseInt(value, 10, 64)
		_, notNumber := strconv.ParseFloat(value, 64)
		isBoolean := value == "true" || value == "false"
		switch {
		case wants("integer") && notInteger == nil, wants("number") && notNumber == nil, wants("boolean") && isBoolean:
			return "remove the quotes"
		case wants("boolean"):
			return "write true or false"
		case wants("integer", "number") && strings.Contains(value, ","):
			return "write the number without commas, and with a dot before any decimals"
		case wants("object") && strings.Contains(value, ":") && !strings.Contains(value, ": "):
			return "to make it a key and a value, put a space after the colon"
		}
	case float64:
		if wants("integer") && value == math.Trunc(value) {
			return "an integer must fit in 64 bits"
		}
	case []any:
		if wants("object") && len(value) > 0 {
			return `remove the "- " before its fields`
		}
		return ""
	}
	if wants("array") {
		return `start each item with "- ", or put it in [brackets]`
	}
	if _, isObject := value.(map[string]any); wants("string") && !isObject {
		return "quote it"
	}
	return ""
}
