package source

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// Text that comes along when a manifest is copied from a page or piped from a tool.
var (
	markdownFence = regexp.MustCompile("(?m)^(?:```|~~~)")
	helmLog       = regexp.MustCompile(`(?m)^(?:Pulled: \S+\s*$|Digest: sha256:|Hang tight while we grab |Getting updates for unmanaged Helm |` +
		`Saving \d+ charts|Downloading \S+ from repo |Deleting outdated charts)`)
	// oddSpace matches a key or a list's dash, and then a space that YAML takes for a letter.
	oddSpace = regexp.MustCompile(`^[ -]*?(?:[^\s#]+:|-)([^\P{Zs} ])`)
	// oddSpaceAtEnd matches such a space where an ordinary one would be dropped.
	oddSpaceAtEnd = regexp.MustCompile(`^[^\P{Zs} ]|[^\P{Zs} ]$`)
)

const (
	helmLogMessage = "this is the log that helm prints when it pulls a chart, and kubectl takes it for part of the manifests"
	helmLogRepair  = "remove these lines, or run helm pull or helm dependency build first and render the local chart"
)

// explainStray names stray text as the cause of a parser's error at an offset.
func (c *Chunk) explainStray(offset int) (fault diag.Finding, found bool) {
	text := c.withLineFeeds()
	if fence := markdownFence.FindIndex(text); fence != nil {
		return c.fenceAt(fence[0]), true
	}
	if bytes.HasPrefix(text[offset:], []byte("```")) {
		return c.fenceAt(offset), true
	}
	if log := helmLog.FindIndex(text); log != nil {
		return c.faultAt(log[0], helmLogMessage, helmLogRepair), true
	}
	// The parser reads the line with the space as text, and may stop only at the next key.
	start := bytes.LastIndexByte(text[:offset], '\n') + 1
	before := offsetOfLine(text, bytes.Count(text[:start], []byte("\n")))
	for _, at := range []int{before, offset} {
		if space := oddSpace.FindSubmatchIndex(text[at:]); space != nil {
			message := "invalid YAML: " + describeOddSpace(string(text[at+space[2]:at+space[3]]))
			return c.faultAt(at+space[2], message, "replace it with an ordinary space"), true
		}
	}
	return fault, false
}

func (c *Chunk) fenceAt(offset int) diag.Finding {
	return c.faultAt(offset, "this line is a Markdown code fence, which is not YAML", "remove the fences, and any text outside them")
}

func (c *Chunk) faultAt(offset int, message, repair string) diag.Finding {
	fault := diag.Errorf(diag.Syntax, nil, "%s", message).WithRepair("%s", repair)
	line, column := advance(c.Line, c.Column, c.Content()[:offset])
	fault.Position = c.position(line, column, 1)
	return fault
}

func nameOddSpace(space string) string {
	if strings.ContainsAny(space, "\u00a0\u2007\u202f") {
		return "non-breaking space"
	}
	return "Unicode space"
}

func describeOddSpace(space string) string {
	return "a " + nameOddSpace(space) + " follows the colon or dash, so YAML reads the line as plain text"
}

// blameStray names stray text that parses as the cause of the errors that follow from it.
func (d *Document) blameStray(findings []diag.Finding) []diag.Finding {
	first := diag.FirstError(findings)
	if first == nil || d.Root == nil {
		return findings
	}
	hasNoType := d.APIVersion() == "" && d.Kind() == "" && len(d.prefix) == 0
	if hasNoType && first.Rule == diag.Syntax {
		start := offsetOfLine(d.Chunk.withLineFeeds(), d.Line()-d.Chunk.Line+1)
		if fault, found := d.Chunk.explainStray(start); found {
			return []diag.Finding{fault}
		}
	}
	for i, f := range findings {
		if f.Severity != diag.Error || len(f.Path) == 0 {
			continue
		}
		written := f.Path.Text(d.Object)
		if f.Anchor == diag.AtKey {
			written = f.Path.Last()
		}
		isHelmKey := len(f.Path) == 1 && f.Anchor == diag.AtKey && slices.Contains([]string{"Pulled", "Digest"}, written)
		if isHelmKey {
			findings[i].Repair = helmLogMessage + "; " + helmLogRepair
		} else if space := oddSpace.FindStringSubmatch(written); space != nil && d.isUnquoted(f) {
			findings[i].Repair = describeOddSpace(space[1]) + "; replace it with an ordinary space"
			findings[i].Replacement = ""
		} else if space := oddSpaceAtEnd.FindString(written); space != "" && d.isUnquoted(f) {
			findings[i].Repair = "remove the " + nameOddSpace(space) + " at its start or end, which YAML reads as part of the text"
		}
	}
	return findings
}

func (d *Document) isUnquoted(f diag.Finding) bool {
	_, unquoted := d.Unquoted(f.Path, f.Anchor)
	return unquoted
}
