package gen

import (
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// ignoreMarker is a marker, and no plain comment, so that it stays out of the field's description.
const ignoreMarker = "crdsmith:ignore"

var ignoreComment = regexp.MustCompile(`//\s*\+?crdsmith:ignore[ :=]+[{"]*([a-z0-9*-]+(?:"?[,;] *"?[a-z0-9*-]+)*)`)

// ignoredIn returns the rules that a line of Go silences.
func ignoredIn(line string) []string {
	if match := ignoreComment.FindStringSubmatch(line); match != nil {
		return strings.FieldsFunc(match[1], func(r rune) bool { return strings.ContainsRune(`,; "`, r) })
	}
	return nil
}

// A silencer knows which rules the comments of a Go file silence at each line. A comment counts
// for a line of code together with the comments above it. Above a struct it counts for its fields
// too, and above the package clause for the file.
type silencer struct {
	everywhere []string
	at         [][]string
}

func newSilencer(text string) (s silencer) {
	if !strings.Contains(text, ignoreMarker) {
		return s
	}
	lines := strings.Split(text, "\n")
	var rules, ofStruct []string
	for i, line := range lines {
		rules = append(rules, ignoredIn(line)...)
		code := strings.TrimSpace(line)
		if (code == "" || strings.HasPrefix(code, "//")) && i < len(lines)-1 {
			continue
		}
		if strings.HasPrefix(line, "package ") && s.everywhere == nil {
			s.everywhere = rules
		}
		s.at = append(s.at, slices.Repeat([][]string{slices.Concat(rules, ofStruct)}, i+1-len(s.at))...)
		if strings.HasSuffix(code, " struct {") {
			ofStruct = rules
		} else if code == "}" {
			ofStruct = nil
		}
		rules = nil
	}
	return s
}

func (s silencer) silences(rule diag.Rule, line int) bool {
	return rule.MatchesAny(s.everywhere) || line >= 1 && line <= len(s.at) && rule.MatchesAny(s.at[line-1])
}

// checkIgnored reports a name in a comment that silences nothing, since no rule has it.
func checkIgnored(comment string) (finding diag.Finding, found bool) {
	names := ignoredIn(comment)
	if names == nil {
		return diag.Warningf(diag.GoMarker, nil, "+%s names no rule", ignoreMarker).WithRepair("write +%s=RULE", ignoreMarker), true
	}
	for _, name := range names {
		if !slices.ContainsFunc(diag.Catalogue(), func(e diag.Entry) bool { return e.Rule.MatchesAny([]string{name}) }) {
			return diag.Warningf(diag.GoMarker, nil, "there is no rule %q", name).WithRepair(`"crdsmith rules" lists them`), true
		}
	}
	return finding, false
}
