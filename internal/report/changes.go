package report

import (
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// ChangeFormats lists the formats of a comparison.
var ChangeFormats = []string{"text", "json", "markdown"}

// ChangeOptions say how text and Markdown show a comparison. JSON always has every change.
type ChangeOptions struct {
	Color          bool
	ShowCompatible bool
}

// Changes writes a comparison in one of ChangeFormats.
func Changes(out io.Writer, format string, c *diag.Comparison, options ChangeOptions) error {
	var text strings.Builder
	switch format {
	case "json":
		return changesJSON(out, c)
	case "markdown":
		changesMarkdown(&text, c, options)
	default:
		NewText(out, Options{Color: options.Color}).changes(&text, c, options)
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func changeCounts(c *diag.Comparison) string {
	if len(c.Changes) == 0 {
		return prose.Count(c.CRDs, "CRD") + ": no changes"
	}
	counts := make([]string, len(diag.Impacts))
	for i, impact := range diag.Impacts {
		counts[i] = fmt.Sprint(c.Count(impact), " ", impact)
		if accepted := c.CountAccepted(impact); accepted > 0 {
			counts[i] += fmt.Sprintf(" (%d accepted)", accepted)
		}
	}
	return fmt.Sprintf("%s in %s: %s", prose.Count(len(c.Changes), "change"), prose.Count(c.CRDs, "CRD"), strings.Join(counts, ", "))
}

func objectCounts(t *diag.ObjectResults) string {
	return fmt.Sprintf("%s: %d broken, %d unaffected, %d already invalid, %d of other kinds",
		prose.Count(len(t.Broken)+t.Unaffected+len(t.Invalid)+t.Skipped, "object"), len(t.Broken), t.Unaffected, len(t.Invalid), t.Skipped)
}

func subjectOf(c *diag.Change) string {
	return strings.Join(strings.Fields(c.CRD+" "+c.Version), " ")
}

func verdictOf(c *diag.Change) string {
	if c.HurtsClients {
		return string(c.Impact) + " for clients"
	}
	return string(c.Impact)
}

// reasonOf puts a reason on one line.
func reasonOf(r *diag.Review) string { return strings.Join(strings.Fields(r.Reason), " ") }

func nameOf(o *diag.BrokenObject) string {
	return strings.TrimSpace(o.Kind + " " + path.Join(o.Namespace, o.Name))
}

// consequenceFor says what a cluster with the new CRD does with a broken object.
func consequenceFor(o *diag.BrokenObject) string {
	switch {
	case o.Ratcheted:
		return "a cluster that holds it still lets it be updated while that value stays as it is (ratcheting), but not created again"
	case o.Rejected:
		return "it can be neither created nor updated as it is"
	}
	return "it is still accepted"
}

// A listing is a witness as lines of YAML, under a title.
type listing struct {
	title string
	lines []string
}

// A witness for a large limit is shown in part.
const longestWitness, widestWitness = 60, 300

func witnessListings(c *diag.Change) (all []listing) {
	add := func(title string, object map[string]any) {
		text, _ := source.EncodeYAML(object) // JSON values always encode
		lines := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
		isCut := false
		if len(lines) > longestWitness {
			lines, isCut = lines[:longestWitness], true
		}
		for i, line := range lines {
			short := prose.Shorten(line, widestWitness)
			lines[i] = prose.Printable(short)
			isCut = isCut || short != line
		}
		if isCut {
			lines = append(lines, "# cut short: -o json has all of it")
		}
		all = append(all, listing{title, lines})
	}
	through := ""
	if c.Subresource != "" {
		through = " through the " + c.Subresource + " subresource"
	}
	accepting := "the old CRD"
	if c.HurtsClients {
		accepting = "the new CRD"
	}
	if c.Kubernetes != "" {
		accepting = "up to Kubernetes " + c.Kubernetes + ", " + accepting
	}
	switch {
	case c.OldWitness != nil:
		add(accepting+" lets this object", c.OldWitness)
		add("be updated"+through+" to", c.Witness)
	case c.Witness != nil:
		add(accepting+" accepts"+through, c.Witness)
	}
	return all
}

func (t *Text) changes(text *strings.Builder, c *diag.Comparison, options ChangeOptions) {
	colors := map[diag.Impact]style{diag.Breaking: red, diag.Undecided: yellow}
	open, accepted, compatible := sections(c)
	for _, group := range open {
		t.detailedChange(text, group, colors[group[0].Impact])
	}
	for i := 0; c.Objects != nil && i < len(c.Objects.Broken); i++ {
		o := &c.Objects.Broken[i]
		fmt.Fprintf(text, "%s %s %s\n", t.paint(bold, place(o.File, o.Position)+":"), t.paint(red, "broken:"), prose.Printable(nameOf(o)+": "+o.Message))
		t.excerpt(text, o.Position, red)
		fmt.Fprintf(text, "  %s %s\n\n", t.paint(cyan, "note:"), consequenceFor(o))
	}
	for i := 0; c.Objects != nil && i < len(c.Objects.Invalid); i++ {
		o := &c.Objects.Invalid[i]
		fmt.Fprintf(text, "%s %s %s\n\n", t.paint(bold, place(o.File, o.Position)+":"), t.paint(yellow, "already invalid:"), prose.Printable(nameOf(o)+": "+o.Message))
	}
	for _, group := range accepted {
		change := group[0]
		fmt.Fprintf(text, "%s %s %s %s\n", t.paint(bold, place(change.File, change.Position)+":"), t.paint(green, "accepted:"),
			prose.Printable(aboutField(change, change.Message)+otherPlaces(group)), t.paint(faint, "["+change.Rule+"]"))
		fmt.Fprintf(text, "  %s %s\n\n", t.paint(cyan, "reason:"), prose.Printable(reasonOf(change.Review)))
	}
	for _, stale := range c.Stale {
		fmt.Fprintf(text, "%s %s %s\n\n", t.paint(bold, place(stale.File, stale.Position)+":"), t.paint(yellow, "stale:"), prose.Printable(stale.Message))
	}
	if options.ShowCompatible {
		t.compatibleChanges(text, compatible)
	}
	text.WriteString(changeCounts(c) + "\n")
	if c.Objects != nil {
		text.WriteString(objectCounts(c.Objects) + "\n")
	}
}

func (t *Text) compatibleChanges(text *strings.Builder, groups []diag.ChangeGroup) {
	heading := ""
	for _, group := range groups {
		change := group[0]
		if next := subjectOf(change) + ", in " + change.File; next != heading {
			heading = next
			fmt.Fprintf(text, "%s %s\n", t.paint(green, "compatible:"), prose.Printable(heading))
		}
		fmt.Fprintf(text, "%s %s %s\n", t.paint(faint, fmt.Sprintf("%5d |", change.Line)), prose.Printable(aboutField(change, change.Sentence())+otherPlaces(group)), t.paint(faint, "["+change.Rule+"]"))
	}
	if heading != "" {
		text.WriteByte('\n')
	}
}

func aboutField(c *diag.Change, text string) string {
	if c.Field == "" {
		return text
	}
	return c.Field + ": " + text
}

func (t *Text) detailedChange(text *strings.Builder, group diag.ChangeGroup, color style) {
	c := group[0]
	fmt.Fprintf(text, "%s %s %s %s\n", t.paint(bold, place(c.File, c.Position)+":"), t.paint(color, verdictOf(c)+":"),
		prose.Printable(aboutField(c, c.Message)), t.paint(faint, "["+c.Rule+"]"))
	t.excerpt(text, c.Position, color)
	fmt.Fprintf(text, "  %s %s\n", t.paint(cyan, "in:"), prose.Printable(subjectOf(c)))
	if c.Before != nil {
		fmt.Fprintf(text, "  %s %s\n", t.paint(cyan, "was at:"), place(c.Before.File, c.Before.Position))
	}
	for _, e := range witnessListings(c) {
		fmt.Fprintf(text, "  %s\n    %s\n", t.paint(cyan, e.title+":"), strings.Join(e.lines, "\n    "))
	}
	line := func(label, words string) {
		fmt.Fprintf(text, "  %s %s\n", t.paint(cyan, label), prose.Printable(words))
	}
	switch {
	case c.Effect == "":
		line("why:", c.Reason)
	case c.HurtsClients:
		line("but before:", c.Effect)
		line("why:", c.Reason)
	default:
		line("but now:", c.Effect)
	}
	if len(group) > 1 {
		fmt.Fprintf(text, "  %s\n    %s\n", t.paint(cyan, repeatsTitle(group)), strings.Join(repeatLines(group), "\n    "))
	}
	if c.Review != nil {
		line("not accepted:", "the entry at "+place(c.Review.File, c.Review.Position)+" has no reason")
	}
	text.WriteByte('\n')
}
