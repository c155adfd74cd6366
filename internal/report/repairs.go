package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// Repairs writes repairs in the order of their lines. One that was
// made in several versions' copies of a schema is written once.
func (t *Text) Repairs(repairs []diag.Repair) (written []diag.Repair, err error) {
	written = slices.Compact(slices.SortedFunc(slices.Values(repairs), func(a, b diag.Repair) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	}))
	var text strings.Builder
	for _, repair := range written {
		color := yellow
		if repair.Effect == diag.Same {
			color = green
		}
		at := place(repair.File, diag.Position{Line: repair.Line, Column: repair.Column})
		fmt.Fprintf(&text, "%s %s %s\n", t.paint(bold, at+":"), t.paint(color, string(repair.Effect)+":"), prose.Printable(repair.Message))
	}
	_, err = io.WriteString(t.out, text.String())
	return written, err
}
