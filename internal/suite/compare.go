package suite

import (
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// generatedMetadata is what the server or the runner sets, and a test cannot know.
var generatedMetadata = []string{
	"name", "generateName", "namespace", "uid", "resourceVersion", "generation", "selfLink",
	"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields",
}

// Compare returns a diff of two objects as YAML, and the first place where they differ. The diff is nil for equal objects.
func Compare(expected, actual map[string]any) (lines []diag.DiffLine, first diag.Path) {
	expected, actual = withoutGenerated(expected), withoutGenerated(actual)
	first, differs := firstDifference(nil, expected, actual)
	if !differs {
		return nil, nil
	}
	before, _ := source.EncodeYAML(expected) // decoded JSON values always encode
	after, _ := source.EncodeYAML(actual)
	const contextLines = 3
	unified, _ := udiff.ToUnifiedDiff("", "", string(before), udiff.Lines(string(before), string(after)), contextLines) // the edits are its own
	sides := map[udiff.OpKind]diag.DiffSide{udiff.Delete: diag.Expected, udiff.Insert: diag.Actual, udiff.Equal: diag.InBoth}
	for i, hunk := range unified.Hunks {
		if i > 0 {
			lines = append(lines, diag.DiffLine{Side: diag.InBoth, Text: "..."})
		}
		for _, line := range hunk.Lines {
			lines = append(lines, diag.DiffLine{Side: sides[line.Kind], Text: strings.TrimSuffix(line.Content, "\n")})
		}
	}
	return lines, first
}

func withoutGenerated(object map[string]any) map[string]any {
	object = maps.Clone(object)
	metadata, isMap := object["metadata"].(map[string]any)
	if isMap {
		metadata = maps.Clone(metadata)
		maps.DeleteFunc(metadata, func(key string, _ any) bool { return slices.Contains(generatedMetadata, key) })
		object["metadata"] = metadata
	}
	if isMap && len(metadata) == 0 || object["metadata"] == nil {
		delete(object, "metadata")
	}
	return object
}

func firstDifference(at diag.Path, a, b any) (_ diag.Path, differs bool) {
	switch a := a.(type) {
	case map[string]any:
		other, isMap := b.(map[string]any)
		if !isMap {
			return at, true
		}
		for _, key := range slices.Sorted(maps.Keys(a)) {
			if _, exists := other[key]; !exists {
				return at.Key(key), true
			}
			if path, differs := firstDifference(at.Key(key), a[key], other[key]); differs {
				return path, true
			}
		}
		for _, key := range slices.Sorted(maps.Keys(other)) {
			if _, exists := a[key]; !exists {
				return at.Key(key), true
			}
		}
		return nil, false
	case []any:
		other, isList := b.([]any)
		if !isList || len(a) != len(other) {
			return at, true
		}
		for i := range a {
			if path, differs := firstDifference(at.Index(i), a[i], other[i]); differs {
				return path, true
			}
		}
		return nil, false
	}
	return at, a != b
}
