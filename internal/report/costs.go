package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// CostFormats lists the formats of costs.
var CostFormats = []string{"text", "json"}

// CostOptions say how costs are written.
type CostOptions struct {
	Options
	Format string // one of CostFormats
	// All makes the text show every expression, and not only the costliest.
	All bool
}

// How much of a version the text shows, unless it is asked for all.
const (
	shownWithinLimit = 3
	shownOverLimit   = 5
	shownTotalBounds = 5
	// Among several CRDs, an expression is shown from this share of its limit on.
	notableShare = 0.5
	// Beyond this share, the digits of an estimate tell nothing.
	hugeShare  = 1e6
	widestRule = 100
)

// Costs writes the costs of CEL rules.
func Costs(out io.Writer, c *diag.Costs, options CostOptions) error {
	if options.Format == "json" {
		return costsJSON(out, c)
	}
	t := &costText{Text: NewText(out, options.Options), costs: c, all: options.All}
	// What needs repair comes last, so that it stays on the screen.
	for _, isOver := range []bool{false, true} {
		for i := range c.Versions {
			if v := &c.Versions[i]; v.IsOverLimit() == isOver {
				t.version(v)
			}
		}
	}
	t.endBlock()
	for i := range c.Faults {
		for _, f := range c.Faults[i].Findings {
			if f.IsShown() {
				t.finding(&t.text, &c.Faults[i], &f)
			}
		}
	}
	t.summary()
	_, err := io.WriteString(out, t.text.String())
	return err
}

type costText struct {
	*Text
	text   strings.Builder
	costs  *diag.Costs
	all    bool
	hidden int // expressions
}

func (t *costText) line(format string, args ...any) { fmt.Fprintf(&t.text, format+"\n", args...) }

// endBlock leaves one empty line after what has been written.
func (t *costText) endBlock() {
	if t.text.Len() > 0 && !strings.HasSuffix(t.text.String(), "\n\n") {
		t.text.WriteByte('\n')
	}
}

func (t *costText) version(v *diag.VersionCost) {
	heading := t.paint(bold, place(v.File, v.Position)+":") + " " + prose.Printable(v.CRD+" "+v.Version)
	if v.SameAs != "" && !t.all {
		t.line("%s: the same schema as %s", heading, prose.Printable(v.SameAs))
		return
	}
	shown := t.shown(v)
	t.hidden += len(v.Expressions) - len(shown)
	if len(shown) > 0 {
		t.endBlock()
	}
	total := fmt.Sprintf("%s: the total is %s", heading, t.estimate(v.Total))
	if len(shown) == 0 {
		if costliest := v.Expressions[0]; costliest.Share() >= 0.01 {
			total += fmt.Sprintf("; the costliest rule is at %s (line %d)", shareText(costliest.Estimate), costliest.Line)
		}
		t.line("%s", total)
		return
	}
	t.line("%s", total)
	if v.Total.IsOver() && !v.Expressions[0].IsOver() {
		var rows [][]string
		for i := range v.Bounds[:min(len(v.Bounds), shownTotalBounds)] {
			b := &v.Bounds[i]
			rows = append(rows, boundRow(b, largestText(b.Largest)))
		}
		t.table(rows)
	}
	for i := range shown {
		t.expression(v.File, &shown[i])
	}
	if rest := v.Expressions[len(shown):]; len(rest) > 0 {
		t.line("\n  %s", t.paint(faint, fmt.Sprintf("and %d more; the next is at %s", len(rest), shareText(rest[0].Estimate))))
	}
	t.proposal(v)
	t.endBlock()
}

// shown returns the expressions that the text details.
func (t *costText) shown(v *diag.VersionCost) []diag.ExpressionCost {
	if t.all {
		return v.Expressions
	}
	isAlone := t.costs.CRDs-t.costs.WithoutRules == 1
	for i, e := range v.Expressions {
		isShown := i < shownOverLimit && e.IsOver()
		if !v.Expressions[0].IsOver() {
			isShown = i < shownWithinLimit && (isAlone || v.Total.IsOver() || e.Share() >= notableShare)
		}
		if !isShown {
			return v.Expressions[:i]
		}
	}
	return v.Expressions
}

func (t *costText) expression(file string, e *diag.ExpressionCost) {
	subject := fmt.Sprintf("%s the %s on %s", t.paint(bold, place(file, e.Position)+":"), e.Path.Last(), prose.Printable(e.Field))
	if !e.IsPriced {
		t.line("\n  %s has no estimate, because of an error below", subject)
		return
	}
	t.line("\n  %s costs %s", subject, t.estimate(e.Estimate))
	t.line("    %s", t.paint(faint, prose.Printable(prose.Shorten(strings.Join(strings.Fields(e.Text), " "), widestRule))))
	if e.Runs > 1 && e.Share() <= hugeShare {
		t.line("    it is charged %s times, at %s each", grouped(e.Runs), grouped(e.Cost/e.Runs))
	}
	var rows [][]string
	for _, f := range e.Factors {
		rows = append(rows, boundRow(f.CostBound, factorText(f)))
	}
	t.table(rows)
	if help := e.Help(); help != "" {
		t.line("    %s %s", t.paint(green, "help:"), prose.Printable(help))
	}
}

func (t *costText) proposal(v *diag.VersionCost) {
	needsRewriting := slices.ContainsFunc(v.Expressions, func(e diag.ExpressionCost) bool { return e.Repair != "" })
	help := t.paint(green, "help:")
	switch {
	case len(v.Proposal) > 0 && needsRewriting:
		t.line("\n  %s the other expressions fit with these bounds, for example:", help)
	case len(v.Proposal) > 0:
		t.line("\n  %s everything fits with these bounds, for example:", help)
	case v.IsOverLimit() && !needsRewriting:
		t.line("\n  %s no bounds make the total fit, so remove or simplify rules", help)
	}
	var rows [][]string
	for _, p := range v.Proposal {
		rows = append(rows, []string{fmt.Sprint("line ", p.Line), prose.Printable(p.Field), fmt.Sprintf("%s: %d", p.Keyword, p.Proposed)})
	}
	t.table(rows)
}

func (t *costText) table(rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], cells(cell))
		}
	}
	for _, row := range rows {
		line := "    "
		for i, cell := range row {
			line += cell + strings.Repeat(" ", widths[i]-cells(cell)+2)
		}
		t.line("%s", strings.TrimRight(line, " "))
	}
}

func (t *costText) estimate(e diag.Estimate) string {
	text := shareText(e)
	if e.IsOver() {
		text = t.paint(red, text)
	}
	if e.Releases != nil && !slices.Equal(e.Releases, t.target.Names()) {
		text += " on " + release.Span(e.Releases)
	}
	if e.Share() > hugeShare {
		return text
	}
	return grouped(e.Cost) + " (" + text + ")"
}

func (t *costText) summary() {
	c := t.costs
	if t.hidden > 0 {
		t.line("Pass --all to see %s.", prose.Count(t.hidden, "more expression"))
	}
	if len(c.Unpriced) > 0 {
		t.line("Not priced, because of the errors above: %s", prose.Printable(prose.List(c.Unpriced, "and")))
	}
	over := fmt.Sprint(c.OverLimit(), " over a limit")
	if c.OverLimit() > 0 {
		over = t.paint(red, over)
	}
	line := fmt.Sprintf("%s on Kubernetes %s: %s priced, %s", prose.Count(c.CRDs, "CRD"), t.target, prose.Count(len(c.Versions), "version"), over)
	if c.WithoutRules > 0 {
		line += "; " + prose.Count(c.WithoutRules, "CRD") + " without rules"
	}
	if len(c.Faults) > 0 {
		line += "; " + t.paint(red, prose.Count(len(c.Faults), "document")+" with other errors")
	}
	t.line("%s", line)
}

func boundRow(b *diag.CostBound, fits string) []string {
	state := "no " + b.Keyword
	if b.Value != nil {
		state = fmt.Sprintf("%s: %d", b.Keyword, *b.Value)
	}
	switch b.State {
	case diag.BoundImplied:
		state += ", but limited"
	case diag.BoundIgnored:
		fits = "the estimate ignores " + b.Keyword + " here"
	}
	return []string{fmt.Sprint("line ", b.Line), prose.Printable(b.Field), state, fits}
}

func largestText(largest diag.Largest) string {
	switch largest {
	case diag.AnyFits:
		return "any value fits"
	case diag.NoneFits, 0:
		return "not enough by itself"
	}
	return fmt.Sprintf("up to %d fits", largest)
}

// factorText says how large a bound may be, and what other limit holds it down.
func factorText(f diag.CostFactor) string {
	other := "the total"
	if e := f.LimitedBy; e != nil {
		other = fmt.Sprintf("the %s at line %d", e.Path.Last(), e.Line)
	}
	switch {
	case f.Largest == f.LargestForRule || f.LargestForRule <= 0:
		return largestText(f.Largest)
	case f.Largest <= 0:
		return fmt.Sprintf("%s here, but %s stays over its limit", largestText(f.LargestForRule), other)
	}
	return fmt.Sprintf("%s, because of %s", largestText(f.Largest), other)
}

// shareText rounds away from the limit, so that nothing over it reads as 100%.
func shareText(e diag.Estimate) string {
	switch {
	case e.Share() > hugeShare:
		return "over a million times the limit"
	case e.Share() >= 10:
		return grouped(e.Cost/e.Limit) + " times the limit"
	case e.IsOver():
		return fmt.Sprintf("%d%% of the limit", (100*e.Cost+e.Limit-1)/e.Limit)
	case 100*e.Cost < e.Limit:
		return "less than 1% of the limit"
	}
	return fmt.Sprintf("%d%% of the limit", 100*e.Cost/e.Limit)
}

// grouped writes a number with commas: 10,000,000.
func grouped(number uint64) string {
	digits := strconv.FormatUint(number, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
