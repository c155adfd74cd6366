package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// ErrNotText says that a file cannot be written without loss.
var ErrNotText = errors.New("it has bytes that are not valid UTF-8, and writing it would lose them")

// Certain returns a file's new content after the repairs that leave no choice, and those repairs.
// They are the edits of its findings or, if there are none, the repairs of its CRDs where all keep what is accepted and stored.
func Certain(ctx context.Context, file *source.File, findings []diag.Finding, target release.Target) (raw []byte, repairs []diag.Repair, err error) {
	whole, err := file.ReadWhole()
	if err != nil {
		return nil, nil, err
	}
	var edits []diag.Edit
	for _, finding := range findings {
		edits = append(edits, finding.Edits...)
	}
	if text, made := source.ApplyEdits(whole.Text, edits); made != nil {
		raw, isFaithful := whole.Encode(text)
		if !isFaithful {
			return nil, nil, ErrNotText
		}
		lines := source.LinesOf(whole.Text)
		for _, edit := range made {
			old := whole.Text[lines.Offset(edit.Line, edit.Column):lines.Offset(edit.EndLine, edit.EndColumn)]
			message := fmt.Sprintf("replaced %s with %s", old, edit.Text)
			repairs = append(repairs, diag.Repair{File: file.Name, Line: edit.Line, Column: edit.Column, Effect: diag.Same, Message: message})
		}
		return raw, repairs, nil
	}
	options := Options{Target: target}
	if !slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Fixable }) || options.Validate() != nil {
		return nil, nil, nil
	}
	outcome, err := File(ctx, file, options)
	if err != nil || !outcome.Changed() || outcome.ChangesBehavior() {
		return nil, nil, err
	}
	return outcome.Raw, outcome.Repairs, nil
}

// ChangesBehavior reports whether a repair changes what is accepted or stored.
func (o *Outcome) ChangesBehavior() bool {
	return slices.ContainsFunc(o.Repairs, func(r diag.Repair) bool { return r.Effect != diag.Same && r.Effect != diag.Kept })
}
