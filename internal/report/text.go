package report

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// Text writes findings for people, one for each cause.
type Text struct {
	palette
	out      io.Writer
	target   release.Target
	afterFix bool
	fixable  int
	rows     []supportRow
	skips    skips

	// In a repository the errors come last, so that they stay on the screen.
	isRepository, isPinned bool
	errors                 strings.Builder
}

// maxHeld bounds the text of the errors that wait. More than that fits no screen.
const maxHeld = 1 << 20

func init() {
	register(format{name: "text", rank: 1, new: func(out io.Writer, options Options) Writer { return NewText(out, options) }})
}

// NewText returns a writer of the text format.
func NewText(out io.Writer, options Options) *Text {
	return &Text{palette: palette(options.Color), out: out, target: options.Target, afterFix: options.AfterFix,
		isRepository: options.IsRepository, isPinned: options.IsPinned}
}

func (t *Text) Write(result *diag.Result) error {
	var text strings.Builder
	for i := range result.Findings {
		switch f := &result.Findings[i]; {
		case !f.IsShown() || f.CountedByKind || result.Folds(f):
		case t.isRepository && f.Severity == diag.Error:
			t.finding(&t.errors, result, f)
		default:
			t.finding(&text, result, f)
		}
	}
	if t.errors.Len() > maxHeld {
		text.WriteString(t.errors.String())
		t.errors.Reset()
	}
	t.skips.add(result, t.isRepository)
	if result.Support != nil {
		t.rows = append(t.rows, supportRow{prose.Printable(result.Name), result.Support})
	}
	if text.Len() == 0 {
		return nil
	}
	_, err := io.WriteString(t.out, text.String())
	return err
}

func (t *Text) finding(text *strings.Builder, result *diag.Result, f *diag.Finding) {
	color := yellow
	if f.Severity == diag.Error {
		color = red
	}
	tag := "[" + string(f.Rule) + "]"
	if f.Releases != nil && !slices.Equal(f.Releases, t.target.Names()) {
		tag = "(on " + release.Span(f.Releases) + ") " + tag
	}
	if f.Fixable && !t.afterFix {
		tag += " (fixable)"
		t.fixable++
	}
	fmt.Fprintf(text, "%s %s %s %s\n", t.paint(bold, place(result.FileOf(f), f.Position)+":"),
		t.paint(color, string(f.Severity)+":"), prose.Printable(f.Message), t.paint(faint, tag))
	t.excerpt(text, f.Position, color)
	// A line in a rendered stream is of little use by itself.
	if object := strings.TrimSpace(result.Kind + " " + path.Join(result.Namespace, result.Name)); result.Render != nil {
		fmt.Fprintf(text, "  %s %s\n", t.paint(cyan, "in:"), renderedName(result, f))
	} else if result.Template != "" {
		fmt.Fprintf(text, "  %s %s\n", t.paint(cyan, "in:"), prose.Printable(strings.TrimPrefix(object+", from "+result.Template, ", from ")))
	} else if result.File == "-" && result.Name != "" {
		fmt.Fprintf(text, "  %s %s\n", t.paint(cyan, "in:"), prose.Printable(object))
	}
	if f.Repair != "" {
		fmt.Fprintf(text, "  %s %s\n", t.paint(green, "help:"), prose.Printable(f.Repair))
	}
	for _, related := range f.Related {
		fmt.Fprintf(text, "  %s %s %s\n", t.paint(bold, place(related.File, related.Position)+":"), t.paint(cyan, "note:"), prose.Printable(related.Message))
		t.excerpt(text, related.Position, cyan)
	}
	text.WriteByte('\n')
}

func place(file string, position diag.Position) string {
	if file == "-" {
		file = "<stdin>"
	}
	if position.Line == 0 {
		return prose.Printable(file)
	}
	return fmt.Sprintf("%s:%d:%d", prose.Printable(file), position.Line, position.Column)
}

func (t *Text) excerpt(text *strings.Builder, position diag.Position, color style) {
	if position.Excerpt == (diag.Excerpt{}) {
		return
	}
	show := func(part string) string { return prose.Printable(strings.ReplaceAll(part, "\t", "    ")) }
	before, marked, after := show(position.Excerpt.Before), show(position.Excerpt.Marked), show(position.Excerpt.After)
	number := fmt.Sprintf("%5s", strconv.Itoa(position.Line))
	fmt.Fprintf(text, "%s %s\n%s %s%s\n",
		t.paint(faint, number+" |"), before+marked+after,
		t.paint(faint, strings.Repeat(" ", len(number))+" |"), strings.Repeat(" ", cells(before)),
		t.paint(color, strings.Repeat("^", max(cells(marked), 1))))
}

// Close writes the table of releases, over a range, and the summary line.
func (t *Text) Close(summary diag.Summary) error {
	line := t.counts(summary, t.target)
	if summary.Warnings > 0 {
		line += ", " + t.paint(yellow, prose.Count(summary.Warnings, "warning"))
	}
	if t.fixable > 0 {
		line += "; crdsmith fix can repair " + prose.Count(t.fixable, "finding")
	}
	var hint string
	if t.isRepository && !t.isPinned && summary.Roots > 0 {
		hint = "To check against your cluster's release, write kubernetes: \"1.NN\" in .crdsmith.yaml, or pass --kubernetes.\n"
	}
	_, err := fmt.Fprintln(t.out, t.supportTable()+t.skips.text(summary)+t.errors.String()+hint+leftOut(summary)+coverage(summary, t.isRepository)+line)
	return err
}
