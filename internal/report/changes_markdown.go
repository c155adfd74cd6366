package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// maxMarkdownSize keeps the report inside GitHub's 65,536 characters for a comment.
const maxMarkdownSize = 60_000

var backticks = regexp.MustCompile("`+")

// fence returns a run of at least so many backticks that the text cannot close.
func fence(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// code returns a code span. Users' text goes into one so that Markdown makes no links, mentions or HTML of it.
func code(text string) string {
	text = prose.Printable(text)
	if mark := fence(text, 1); len(mark) > 1 {
		return mark + " " + text + " " + mark
	}
	return "`" + text + "`"
}

func block(language string, lines ...string) string {
	text := strings.Join(lines, "\n")
	return fence(text, 3) + language + "\n" + text + "\n" + fence(text, 3) + "\n\n"
}

func changesMarkdown(text *strings.Builder, c *diag.Comparison) {
	fmt.Fprintf(text, "## CRD changes\n\n**%s**\n\n", changeCounts(c))
	if c.Objects != nil {
		fmt.Fprintf(text, "**%s**\n\n", objectCounts(c.Objects))
	}
	room, leftOut := maxMarkdownSize, 0
	fits := func(part string) bool {
		room -= len(part)
		if room < 0 {
			leftOut++
		}
		return room >= 0
	}
	var compatible []string
	for _, change := range c.Changes {
		if change.Impact == diag.Compatible {
			compatible = append(compatible, prose.Printable(subjectOf(&change)+": "+aboutField(&change, change.Sentence())))
		} else if part := detailedMarkdown(&change); fits(part) {
			text.WriteString(part)
		}
	}
	for i := 0; c.Objects != nil && i < len(c.Objects.Broken); i++ {
		o := &c.Objects.Broken[i]
		part := fmt.Sprintf("### Broken object: %s\n\nAt %s; %s.\n\n%s",
			code(nameOf(o)), code(place(o.File, o.Position)), consequenceFor(o), block("text", prose.Printable(o.Message)))
		if fits(part) {
			text.WriteString(part)
		}
	}
	var shown []string
	for _, line := range compatible {
		if fits(line + "\n") {
			shown = append(shown, line)
		}
	}
	if len(shown) > 0 {
		fmt.Fprintf(text, "<details><summary>%s</summary>\n\n%s</details>\n\n", prose.Count(len(compatible), "compatible change"), block("text", shown...))
	}
	if leftOut > 0 {
		fmt.Fprintf(text, "%d more did not fit into a comment. The text and JSON formats have them all.\n", leftOut)
	}
}

func detailedMarkdown(c *diag.Change) string {
	var text strings.Builder
	subject := code(subjectOf(c))
	if c.Field != "" {
		subject = code(c.Field) + " in " + subject
	}
	fmt.Fprintf(&text, "### %s: %s\n\n%s at %s\n\n", capitalized(string(c.Impact)), subject, code(c.Rule), code(place(c.File, c.Position)))
	text.WriteString(block("text", prose.Printable(c.Message), prose.Printable(c.Why())))
	for _, e := range witnessListings(c) {
		text.WriteString(e.title + ":\n\n" + block("yaml", e.lines...))
	}
	return text.String()
}

func capitalized(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
