package repository

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/input/testsuite"
)

func reason(rule diag.Rule, message string) *source.Reason {
	return &source.Reason{Rule: rule, Message: message}
}

var (
	brokenLink    = reason(diag.NotAManifest, "this link leads to no file")
	noObject      = reason(diag.NotAManifest, "this file holds no Kubernetes object")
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

// whyNotAManifest says why a file that kubectl would refuse was never meant
// for it. It returns nil for a file with an object, or with anything near one.
func whyNotAManifest(file *source.File) *source.Reason {
	text, err := file.ReadText()
	if err != nil {
		return nil
	}
	parses, hasObject, hasSuite := true, false, false
	var guess *source.Reason
	for chunk, err := range source.Bytes(file.Name, []byte(text)).Chunks() {
		if err != nil {
			return nil
		}
		for _, doc := range chunk.Decode() {
			if parses && doc.EndsFile && !chunk.IsJSON {
				guess = guessTemplate(doc.Findings[0].Position)
			}
			hasSuite = hasSuite || testsuite.Is(doc)
			_, isText := doc.Root.(string) // as "kind:Pod" is, without its space
			parses = parses && !isText && !doc.EndsFile
			hasObject = hasObject || chunk.IsListItem() || isNearlyAnObject(doc.Root)
		}
	}
	if !parses {
		// UTF-16 without a byte order mark would hide the keys.
		text = strings.ReplaceAll(text, "\x00", "")
		if leadingAction.MatchString(text) {
			return otherTemplate
		}
		hasObject = hasObject || typeKey.MatchString(text)
	}
	if hasObject {
		return guess
	}
	if hasSuite {
		return testsuite.Reason
	}
	return noObject
}

// guessTemplate returns a reason to skip a file whose syntax error is on a line with a template action.
func guessTemplate(fault diag.Position) *source.Reason {
	if !action.MatchString(fault.Excerpt.Before + fault.Excerpt.Marked + fault.Excerpt.After) {
		return nil
	}
	return reason(diag.Guessed, fmt.Sprintf("line %d is no YAML, and looks like part of a template", fault.Line))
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
