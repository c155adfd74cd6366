package report

import (
	"fmt"
	"regexp"
	"slices"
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

func changesMarkdown(text *strings.Builder, c *diag.Comparison, options ChangeOptions) {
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
	open, accepted, compatible := sections(c)
	for _, group := range open {
		if part := detailedMarkdown(group); fits(part) {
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
	list := func(opening string, lines []string, closing string) {
		lines = slices.DeleteFunc(lines, func(line string) bool { return !fits(line + "\n") })
		if len(lines) > 0 {
			text.WriteString(opening + "\n\n" + block("text", lines...) + closing)
		}
	}
	list("### Accepted", acceptedLines(accepted), "")
	list("### Stale entries", staleLines(c.Stale), "")
	if options.ShowCompatible {
		count := prose.Count(c.Count(diag.Compatible), "compatible change")
		list("<details><summary>"+count+"</summary>", compatibleLines(compatible), "</details>\n\n")
	}
	if leftOut > 0 {
		fmt.Fprintf(text, "%d more did not fit into a comment. The text and JSON formats have them all.\n", leftOut)
	}
}

func acceptedLines(groups []diag.ChangeGroup) (lines []string) {
	for _, group := range groups {
		c := group[0]
		change := prose.Printable(subjectOf(c) + ": " + aboutField(c, c.Message) + otherPlaces(group))
		lines = append(lines, change+"\n  reason: "+prose.Printable(reasonOf(c.Review)))
	}
	return lines
}

func staleLines(entries []diag.StaleReview) (lines []string) {
	for _, stale := range entries {
		lines = append(lines, place(stale.File, stale.Position)+": "+prose.Printable(stale.Message))
	}
	return lines
}

func compatibleLines(groups []diag.ChangeGroup) (lines []string) {
	for _, group := range groups {
		c := group[0]
		lines = append(lines, prose.Printable(subjectOf(c)+": "+aboutField(c, c.Sentence())+otherPlaces(group)))
	}
	return lines
}

func detailedMarkdown(group diag.ChangeGroup) string {
	c := group[0]
	var text strings.Builder
	subject := code(subjectOf(c))
	if c.Field != "" {
		subject = code(c.Field) + " in " + subject
	}
	fmt.Fprintf(&text, "### %s: %s\n\n%s at %s\n\n", capitalized(verdictOf(c)), subject, code(c.Rule), code(place(c.File, c.Position)))
	text.WriteString(block("text", prose.Printable(c.Message), prose.Printable(c.Why())))
	for _, e := range witnessListings(c) {
		text.WriteString(e.title + ":\n\n" + block("yaml", e.lines...))
	}
	if len(group) > 1 {
		text.WriteString(repeatsTitle(group) + "\n\n" + block("text", repeatLines(group)...))
	}
	if c.Review != nil {
		fmt.Fprintf(&text, "Not accepted: the entry at %s has no reason.\n\n", code(place(c.Review.File, c.Review.Position)))
	}
	return text.String()
}

func capitalized(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
