package repository

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

func reason(rule diag.Rule, message string) *source.Reason {
	return &source.Reason{Rule: rule, Message: message}
}

var (
	brokenLink    = reason(diag.NotAManifest, "this link leads to no file")
	stray         = reason(diag.NotAManifest, "this file holds no Kubernetes object")
	helmTemplate  = reason(diag.Template, "this is a Helm template")
	otherTemplate = reason(diag.Template, "this is a template, and no YAML until it is rendered")
)

var (
	// typeKey matches apiVersion or kind as the key of a manifest that does not parse.
	typeKey = regexp.MustCompile(`(?im)^\W?(apiVersion|kind)\W?\s*:|^\s{0,2}(apiVersion)\s*:|"(apiVersion)"\s*:`)
	// action matches an action of Go templates or Jinja, and leadingAction one that leaves no doubt.
	action        = regexp.MustCompile(`\{[{%]`)
	leadingAction = regexp.MustCompile(`(?m)^\{[{%]|\{\{-? *\.(Values|Release|Chart)\b`)
)

// excuse says why a file that kubectl would refuse was never meant for it. A
// file with any object, or anything near one, has no excuse.
func excuse(path string) *source.Reason {
	parses, hasObject := true, false
	var guess *source.Reason
	for chunk, err := range (&source.File{Name: path}).Chunks() {
		if err != nil {
			return nil
		}
		for _, doc := range chunk.Decode() {
			if parses && doc.EndsFile {
				if line := doc.Findings[0].Excerpt; action.MatchString(line.Before+line.Marked+line.After) && !chunk.IsJSON {
					guess = reason(diag.Guessed, fmt.Sprintf("line %d is no YAML, and looks like part of a template", doc.Findings[0].Line))
				}
			}
			_, isText := doc.Root.(string) // as "kind:Pod" is, without its space
			parses = parses && !isText
			parses, hasObject = parses && !doc.EndsFile, hasObject || isNearlyAnObject(doc.Root)
		}
	}
	if !parses {
		text, _ := source.ReadText(path)
		// UTF-16 without a byte order mark would hide the keys.
		if text = strings.ReplaceAll(text, "\x00", ""); leadingAction.MatchString(text) {
			return otherTemplate
		}
		hasObject = hasObject || typeKey.MatchString(text)
	}
	if hasObject {
		return guess
	}
	return stray
}

// isNearlyAnObject reports whether a value has two of apiVersion, kind and a
// name in metadata, in any case of letters, or is a list of such values.
func isNearlyAnObject(value any) bool {
	if items, isList := value.([]any); isList && len(items) > 0 {
		first, _ := items[0].(map[string]any)
		return first["apiVersion"] != nil && first["kind"] != nil && first["metadata"] != nil
	}
	object, _ := value.(map[string]any)
	marks := 0
	for key, child := range object {
		switch strings.Trim(strings.ToLower(key), "\ufeff\u200b\u00a0") {
		case "apiversion", "kind":
			marks++
		case "metadata":
			if metadata, _ := child.(map[string]any); metadata["name"] != nil || metadata["generateName"] != nil {
				marks++
			}
		}
	}
	return marks >= 2
}
