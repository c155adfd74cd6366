package source

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
)

var (
	helmSource    = regexp.MustCompile(`\A(?:---.*\n|\s)*# Source: (\S[^\r\n]*)`)
	ignoreComment = regexp.MustCompile(`(?:^|\s)#\s*crdsmith:\s*ignore[ =]+([a-z0-9*-]+(?:, *[a-z0-9*-]+)*)`)
)

// Template returns the template that Helm says it rendered the chunk from, or "".
func (c *Chunk) Template() string {
	if !bytes.Contains(c.Content(), []byte("# Source: ")) {
		return ""
	}
	if match := helmSource.FindSubmatch(c.Content()); match != nil {
		return string(match[1])
	}
	return ""
}

// Silencer returns a test of whether a comment silences a located warning: on
// its line, alone on the line above it, or above the whole document.
func (c *Chunk) Silencer() func(diag.Finding) bool {
	const everywhere = 0
	rulesAt := map[int][]string{}
	if bytes.Contains(c.Content(), []byte("crdsmith:")) {
		number, inHeader := c.Line, true
		for line := range strings.Lines(string(c.Content())) {
			trimmed := strings.TrimSpace(line)
			alone := strings.HasPrefix(trimmed, "#")
			inHeader = inHeader && (alone || trimmed == "" || strings.HasPrefix(line, "---"))
			if match := ignoreComment.FindStringSubmatch(line); match != nil {
				at := number
				if inHeader {
					at = everywhere
				} else if alone {
					at++
				}
				rulesAt[at] = append(rulesAt[at], strings.Split(strings.ReplaceAll(match[1], " ", ""), ",")...)
			}
			number++
		}
	}
	return func(f diag.Finding) bool {
		return f.Severity == diag.Warning && (f.Rule.MatchesAny(rulesAt[f.Line]) || f.Rule.MatchesAny(rulesAt[everywhere]))
	}
}

// hasMeaningfulComment reports whether Template or Silencer may find anything.
func (c *Chunk) hasMeaningfulComment() bool {
	return c.Template() != "" || bytes.Contains(c.Content(), []byte("crdsmith:"))
}
