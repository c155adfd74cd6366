package source

import (
	"fmt"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// FoldRepeats places findings that have one cause, and lets the first in the
// file stand for all of them.
func (d *Document) FoldRepeats(findings []diag.Finding) []diag.Finding {
	d.Place(findings)
	for i := 1; i < len(findings); i++ {
		findings[i].Folded = true
	}
	switch others := len(findings) - 1; {
	case others == 1:
		findings[0].Message += " (here and in 1 other place)"
	case others > 1:
		findings[0].Message += fmt.Sprintf(" (here and in %d other places)", others)
	}
	return findings
}
