package diag

import (
	"regexp"
	"slices"
	"strings"
)

// A FailedRule is a CEL rule and the value that it ran on.
type FailedRule struct {
	Self Path
	Text string
}

var identifier = regexp.MustCompile(`\w+`)

// MayRead reports whether the rule may depend on the value at a path. It
// does not if it names the path's first key nowhere, and never uses self whole.
func (r *FailedRule) MayRead(path Path) bool {
	if !path.HasPrefix(r.Self) {
		return false
	}
	if len(path) == len(r.Self) || !strings.Contains(r.Text, "self.") {
		return true
	}
	first := path[len(r.Self)]
	words := identifier.FindAllString(r.Text, -1)
	isEscaped := identifier.FindString(first.Key) != first.Key || slices.Contains(words, "__"+first.Key+"__")
	iterates := selfAsCollection.MatchString(r.Text)
	return first.IsIndex || isEscaped || iterates || slices.Contains(words, first.Key)
}

var selfAsCollection = regexp.MustCompile(`\bself(\.\w+\(|[^.\w]|$)`)
