package repository

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A role is what kustomizations do with a path. The greater one wins.
type role int

const (
	commentedOut role = iota + 1 // named only in a comment
	setting
	patch
	resource
	broken // a kustomization that does not parse
	base   // a directory with a kustomization
)

// kustomizations holds the role of each absolute path that one names.
type kustomizations map[string]role

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

var roleOfKey = map[string]role{
	"resources": resource, "bases": resource,
	"patches": patch, "patchesStrategicMerge": patch, "patchesJson6902": patch,
	"configurations": setting, "transformers": setting, "generators": setting, "validators": setting, "replacements": setting,
	"openapi": setting, "configMapGenerator": setting, "secretGenerator": setting, "helmCharts": setting,
}

var (
	topKey        = regexp.MustCompile(`^[#\s]{0,2}(\w+):`)
	commentedPath = regexp.MustCompile(`^\s*#[#\s]*-\s*(?:path:\s*)?([^\s#]+\.(?:ya?ml|json))\b`)
)

func (k kustomizations) read(snapshot *source.Snapshot, dir string) {
	for _, name := range kustomizationNames {
		text, err := snapshot.File(filepath.Join(dir, name)).ReadText()
		if err != nil {
			continue
		}
		value, err := source.DecodeValue([]byte(text), source.YAML)
		fields, _ := value.(map[string]any)
		if apiVersion, _ := fields["apiVersion"].(string); apiVersion != "" && !strings.HasPrefix(apiVersion, "kustomize.config.k8s.io/") {
			continue // such as Flux's kind of the same name
		}
		k[dir] = base
		k[filepath.Join(dir, name)] = setting
		if err != nil && !leadingAction.MatchString(text) {
			k[filepath.Join(dir, name)] = broken
		}
		for key, r := range roleOfKey {
			k.assign(dir, fields[key], r)
		}
		// Scaffolds ship their optional patches commented out.
		var section role
		for line := range strings.Lines(text) {
			if match := topKey.FindStringSubmatch(line); match != nil && roleOfKey[match[1]] != 0 {
				section = roleOfKey[match[1]]
			} else if match := commentedPath.FindStringSubmatch(line); match != nil && section == patch {
				k.assign(dir, match[1], commentedOut)
			}
		}
	}
}

func (k kustomizations) assign(dir string, value any, r role) {
	switch value := value.(type) {
	case string:
		path := filepath.Join(dir, value[strings.IndexByte(value, '=')+1:]) // generators take KEY=FILE
		k[path] = max(k[path], r)
	case []any:
		for _, item := range value {
			k.assign(dir, item, r)
		}
	case map[string]any:
		for _, key := range []string{"path", "files", "valuesFile", "additionalValuesFiles"} {
			k.assign(dir, value[key], r)
		}
	}
}

// mark gives the file at an absolute path the reason to skip it, if there is one.
func (k kustomizations) mark(file *source.File, path string) {
	switch r := k[path]; {
	case r == broken:
		file.SkipIfRefused = nil
	case r == setting:
		file.Skip = reason(diag.KustomizeInput, "this file configures kustomize")
	case r == patch:
		file.Skip = reason(diag.KustomizeInput, "a kustomization names this file as a patch")
	case r == commentedOut:
		file.Skip = reason(diag.KustomizeInput, "a kustomization names this patch in a comment")
	case r == 0 && k.isNamedLikeAPatch(path):
		file.Skip = reason(diag.Guessed, "no kustomization uses this file, and it is named like a patch")
	case r == 0:
		file.MayBePatch = hasPatchInName(path) || hasPatchInName(filepath.Dir(path))
	}
}

// isNamedLikeAPatch reports whether "patch" is a word in the name of a file
// beside a kustomization, or names its directory there.
func (k kustomizations) isNamedLikeAPatch(path string) bool {
	dir := filepath.Dir(path)
	return k[dir] == base && slices.Contains(wordsOf(path), "patch") || k[filepath.Dir(dir)] == base && filepath.Base(dir) == "patches"
}

func wordsOf(path string) []string {
	return strings.FieldsFunc(filepath.Base(path), func(r rune) bool { return strings.ContainsRune("-_.", r) })
}

func hasPatchInName(path string) bool {
	return slices.ContainsFunc(wordsOf(path), func(word string) bool { return word == "patch" || word == "patches" })
}
