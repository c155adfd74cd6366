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
	// kuttlStep matches the files that KUTTL compares with the cluster, and never applies.
	kuttlStep = regexp.MustCompile(`(?i)^\d+-(assert|errors)(-[^.]+)?\.ya?ml$`)
	// The files of these Chainsaw operations hold parts of objects.
	partialOperations = []string{"assert", "error", "patch", "delete"}

	assertion = reason(diag.TestAssertion, "a Chainsaw or KUTTL test matches objects against this file, or expects it to fail")
)

// markAssertions skips what the end-to-end tests of Chainsaw and KUTTL do not apply as whole, valid objects.
func markAssertions(files []*source.File, absolutes []string) {
	isTest, isAssertion := map[string]bool{}, map[string]bool{}
	for i, file := range files {
		dir, name := filepath.Dir(absolutes[i]), filepath.Base(absolutes[i])
		// An "errors" file alone may well be a manifest, such as one of error pages.
		if step := kuttlStep.FindStringSubmatch(name); step != nil && step[1] == "assert" {
			isTest[dir] = true
		}
		if file.Skip != nil || !slices.Contains(chainsawNames, name) {
			continue
		}
		isTest[dir] = true
		for chunk := range file.Chunks() {
			test, _ := source.DecodeValue(chunk.Text, source.YAML) // the check of this file reports a fault
			for _, pattern := range assertedFiles("", test) {
				matches, _ := filepath.Glob(filepath.Join(dir, pattern))
				for _, path := range append(matches, filepath.Join(dir, pattern)) {
					isAssertion[path] = true
				}
			}
		}
	}
	for i, file := range files {
		path := absolutes[i]
		inTest := isTest[filepath.Dir(path)]
		if file.Skip == nil && (isAssertion[path] || inTest && kuttlStep.MatchString(filepath.Base(path))) {
			file.Skip = assertion
		}
		// Both tools apply a file as a patch if its object exists.
		file.MayBePatch = file.MayBePatch || inTest
	}
}

// assertedFiles returns the patterns of such files in a value of a Chainsaw test, which stands under key.
func assertedFiles(key string, value any) (patterns []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			patterns = append(patterns, assertedFiles(key, item)...)
		}
	case map[string]any:
		if file, ok := value["file"].(string); ok && (slices.Contains(partialOperations, key) || value["expect"] != nil) {
			return []string{file}
		}
		for key, child := range value {
			patterns = append(patterns, assertedFiles(key, child)...)
		}
	}
	return patterns
}
