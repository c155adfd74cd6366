package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// A supportRow says how one CRD fares on each release of the target.
type supportRow struct {
	name    string
	support []diag.Support
}

var supportStyles = map[diag.Support]style{diag.Whole: green, diag.Partly: yellow, diag.Crashes: red, diag.Refused: red}

// supportTable sets CRDs against releases. Neighbouring releases that treat
// all of them alike share a column, whose heading has its first and last.
func (t *Text) supportTable() string {
	if len(t.rows) == 0 {
		return ""
	}
	firsts, lasts := []string{""}, []string{"CRD"}
	var columns []int
	for i := range t.target {
		if i == 0 || slices.ContainsFunc(t.rows, func(row supportRow) bool { return row.support[i] != row.support[i-1] }) {
			columns, firsts, lasts = append(columns, i), append(firsts, t.target.First(i)), append(lasts, "")
		} else {
			lasts[len(lasts)-1] = ".." + t.target[i].String()
		}
	}
	nameWidth := 0
	for _, row := range t.rows {
		nameWidth = max(nameWidth, cells(row.name), len("CRD"))
	}
	var text strings.Builder
	line := func(name string, cell func(column int) (string, style), last string) {
		row := name + strings.Repeat(" ", nameWidth-cells(name))
		for column := range columns {
			content, color := cell(column)
			row += "  " + t.paint(color, content) + strings.Repeat(" ", max(len("..1.16.1")-len(content), 0))
		}
		text.WriteString(strings.TrimRight(row+"  "+last, " ") + "\n")
	}
	line("", func(column int) (string, style) { return firsts[column+1], bold }, "")
	line("CRD", func(column int) (string, style) { return lasts[column+1], bold }, t.paint(bold, "works whole"))
	for _, row := range t.rows {
		whole := "on none of these"
		if from := wholeFrom(t.target, row.support); from != "" {
			whole = "from " + from
			for i := len(row.support) - 1; row.support[i] != diag.Whole; i-- {
				whole = "from " + from + " to " + t.target[i-1].String()
			}
		}
		line(row.name, func(column int) (string, style) {
			support := row.support[columns[column]]
			return string(support), supportStyles[support]
		}, whole)
	}
	return text.String() + "\n"
}

// wholeFrom names the oldest release on which a CRD works whole, or "".
func wholeFrom(target release.Target, support []diag.Support) string {
	if i := slices.Index(support, diag.Whole); i >= 0 {
		return target.First(i)
	}
	return ""
}

// releasesTable returns the manual's table of what changes with each release.
func releasesTable() string {
	var table strings.Builder
	table.WriteString("| From | Change | Evidence |\n| --- | --- | --- |\n")
	for _, change := range release.Changes() {
		evidence := "source"
		if before, after, seen := strings.Cut(change.Seen, ", "); seen {
			evidence = "servers " + before + " and " + after
		}
		fmt.Fprintf(&table, "| %s | %s | %s |\n", change.Since, change.Description, evidence)
	}
	return table.String()
}

// ReleasesPage returns the manual's page of that table.
func ReleasesPage() string {
	return "# Changes by release\n\n<!-- Generated from internal/kube/release by `go test ./internal/report -update`. -->\n\n" +
		"What [`--kubernetes`](releases.md) knows, for default feature gates. Where the evidence names two\n" +
		"servers, a real kube-apiserver of the first lacks the change and one of the second has it; if releases\n" +
		"lie between them, the exact one is taken from source. A CEL entry gives the first release that accepts\n" +
		"the library in a new rule.\n\n" + releasesTable()
}
