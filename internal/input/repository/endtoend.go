package repository

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

var (
	chainsawNames = []string{"chainsaw-test.yaml", "chainsaw-test.yml"}
	// The files of these Chainsaw operations hold parts of objects.
	partialOperations = []string{"assert", "error", "patch", "delete"}
	// Chainsaw evaluates a value in parentheses before it applies a file.
	chainsawExpression = regexp.MustCompile(`(?m)(?:[:-] |^)\s*["']?\(.*\)["']?\s*(?:#.*)?$`)
	// kuttlAssertion matches the files that KUTTL compares with the cluster, and never applies.
	kuttlAssertion = regexp.MustCompile(`^\d+-(assert|errors)(-[^.]+)?\.ya?ml$`)

	testInput = reason(diag.TestInput, "a Chainsaw or KUTTL test compares objects with this file, fills it in, or expects it to fail")
)

// markTestInputs skips the files that end-to-end tests do not apply as they are.
func markTestInputs(files []*source.File, absolutes []string) {
	isTest, isNamed, isPartial := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for i, file := range files {
		dir, name := filepath.Dir(absolutes[i]), filepath.Base(absolutes[i])
		// An "errors" file alone may well be a manifest, such as one of error pages.
		if step := kuttlAssertion.FindStringSubmatch(name); step != nil && step[1] == "assert" {
			isTest[dir] = true
		}
		if file.Skip != nil || !slices.Contains(chainsawNames, name) {
			continue
		}
		isTest[dir] = true
		for chunk := range file.Chunks() {
			test, _ := source.DecodeValue(chunk.Text, source.YAML) // the check of this file reports a fault
			for _, op := range operationsIn("", test) {
				pattern := filepath.Join(dir, op.file)
				matches, _ := filepath.Glob(pattern) // dir may have brackets, so the plain path counts too
				for _, path := range append(matches, pattern) {
					isNamed[path], isPartial[path] = true, isPartial[path] || op.isPartial
				}
			}
		}
	}
	for i, file := range files {
		path := absolutes[i]
		inTest := isTest[filepath.Dir(path)]
		if file.Skip == nil && (isPartial[path] || isNamed[path] && hasExpression(file) || inTest && kuttlAssertion.MatchString(filepath.Base(path))) {
			file.Skip = testInput
		}
		// Both tools apply a file as a patch if its object exists.
		file.MayBePatch = file.MayBePatch || inTest || isNamed[path]
	}
}

func hasExpression(file *source.File) bool {
	text, _ := file.ReadText()
	return chainsawExpression.MatchString(text)
}

// An operation of a Chainsaw test names files by a pattern.
type operation struct {
	file string
	// isPartial says that the files need not hold whole, valid objects.
	isPartial bool
}

// operationsIn returns the operations in a value that stands under key.
func operationsIn(key string, value any) (operations []operation) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			operations = append(operations, operationsIn(key, item)...)
		}
	case map[string]any:
		if file, ok := value["file"].(string); ok {
			return []operation{{file, slices.Contains(partialOperations, key) || value["expect"] != nil}}
		}
		for key, child := range value {
			operations = append(operations, operationsIn(key, child)...)
		}
	}
	return operations
}
