package gen

import (
	"go/ast"
	"regexp"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
)

var (
	quotedPattern = regexp.MustCompile(`^(//\s*\+kubebuilder:validation:(?:items:)?Pattern:?=\s*)'(.*)'(\s*)$`)
	quotedValues  = regexp.MustCompile(`^//\s*\+(kubebuilder:validation:(?:items:)?Enum|kubebuilder:default):?=\s*(\{?'[^']*'(?:[;,]\s*'[^']*')*\}?)\s*$`)
)

// checkQuotes finds single quotes around an argument, which controller-tools keeps as part of the value.
// It must run before the markers are collected, since it may rewrite the comment.
func (g *generator) checkQuotes(comment *ast.Comment) {
	if match := quotedValues.FindStringSubmatch(comment.Text); match != nil {
		g.report(comment.Pos(), diag.Warningf(diag.GoQuotes, nil, "the single quotes become part of the value of +%s", match[1]).
			WithRepair("write %s", strings.ReplaceAll(match[2], "'", `"`)))
	}
	match := quotedPattern.FindStringSubmatch(comment.Text)
	if match == nil {
		return
	}
	pattern := match[2]
	// Nothing matches an anchor inside the quotes, so they cannot be meant.
	isAnchored := strings.HasPrefix(strings.TrimLeft(pattern, "("), "^") || strings.HasSuffix(pattern, "$") && !strings.HasSuffix(pattern, `\$`)
	isRefused := strings.ContainsAny(pattern, ",;}") // the parser of markers stops there
	if (g.Short && isAnchored || isRefused) && !strings.Contains(pattern, "`") {
		comment.Text = match[1] + "`" + pattern + "`" + match[3]
		return
	}
	consequence := "only a string with such quotes in it matches"
	if isAnchored {
		consequence = "no string matches"
	}
	g.report(comment.Pos(), diag.Warningf(diag.GoQuotes, nil, "the single quotes become part of the pattern, so %s", consequence).
		WithRepair("write `%s`", pattern))
}
