package lsp

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/fix"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/lsp/outline"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// CodeAction offers the repairs of the findings on the lines of a range.
func (s *server) CodeAction(ctx context.Context, params *protocol.CodeActionParams) ([]protocol.CommandOrCodeAction, error) {
	d := s.document(params.TextDocument.URI)
	letOthersRun(ctx)
	actions := []protocol.CommandOrCodeAction{}
	if only := params.Context.Only; d == nil || len(only) > 0 && !slices.Contains(only, protocol.CodeActionKindQuickFix) {
		return actions, nil
	}
	view, err := s.await(ctx, func(r *rounds) bool { return r.judged == r.asked })
	if err != nil {
		return nil, err
	}
	s.published.Lock()
	shown := s.published.ofCheck[d.path]
	if d.isGo() {
		shown = s.published.ofGen[d.path]
	}
	s.published.Unlock()
	if shown.document != d { // the findings are those of another text
		return actions, nil
	}
	offer := func(title string, isCertain bool, diagnostics []protocol.Diagnostic, edits ...protocol.TextEdit) {
		actions = append(actions, &protocol.CodeAction{
			Title: prose.Printable(title), Kind: new(protocol.CodeActionKindQuickFix), IsPreferred: &isCertain, Diagnostics: diagnostics,
			Edit: &protocol.WorkspaceEdit{Changes: map[uri.URI][]protocol.TextEdit{d.uri: edits}},
		})
	}
	var fixable []protocol.Diagnostic
	for i, f := range shown.findings {
		diagnostic := shown.diagnostics[i : i+1]
		if at := diagnostic[0].Range; at.End.Line < params.Range.Start.Line || at.Start.Line > params.Range.End.Line {
			continue
		}
		if len(f.Edits) > 0 && !d.isGo() {
			offer("Change to "+f.Edits[0].Text, true, diagnostic, d.editsOf(f.Edits)...)
		}
		if f.Fixable && !d.isGo() {
			fixable = append(fixable, diagnostic...)
		}
		if edit, canSilence := d.silence(&f); canSilence {
			offer(fmt.Sprintf("Silence %s here", f.Rule), false, diagnostic, edit)
		}
	}
	if fixable != nil {
		if outcome := d.repairCRDs(ctx, view.Target()); outcome != nil {
			title := "Repair the CRD, as crdsmith fix does"
			if outcome.ChangesBehavior() {
				title += " (changes what is accepted or stored)"
			}
			offer(title, false, fixable, d.editTo(outcome.Raw))
		}
	}
	return actions, nil
}

func (t *text) editsOf(edits []diag.Edit) (converted []protocol.TextEdit) {
	for _, e := range edits {
		converted = append(converted, protocol.TextEdit{Range: t.between(t.lines.Offset(e.Line, e.Column), t.lines.Offset(e.EndLine, e.EndColumn)), NewText: e.Text})
	}
	return converted
}

// repairCRDs returns nil if fix changes nothing.
func (d *document) repairCRDs(ctx context.Context, target release.Target) *fix.Outcome {
	options := fix.Options{Target: target}
	if options.Validate() != nil {
		return nil
	}
	outcome, err := fix.File(ctx, source.Bytes(d.path, d.bytes), options)
	if err != nil || !outcome.Changed() {
		return nil
	}
	return outcome
}

var ignoreLine = regexp.MustCompile(`^\s*#\s*crdsmith:\s*ignore[ =]+[a-z0-9*-]+(, *[a-z0-9*-]+)*`)

// silence returns the edit that adds a comment for a warning, where a comment can stand.
func (d *document) silence(f *diag.Finding) (edit protocol.TextEdit, canSilence bool) {
	if f.Severity != diag.Warning || f.Line == 0 || strings.EqualFold(filepath.Ext(d.path), ".json") {
		return edit, false
	}
	start, _ := d.lines.Bounds(f.Line)
	indent := d.indentOf(f.Line)
	edit = protocol.TextEdit{Range: d.between(start, start), NewText: indent + "// +crdsmith:ignore=" + string(f.Rule) + d.lineBreak()}
	if d.isGo() {
		return edit, true
	}
	edit.NewText = indent + "# crdsmith:ignore " + string(f.Rule) + d.lineBreak()
	// A comment counts only for the next line, so one that is there already gets the rule.
	if above, end := d.lines.Bounds(f.Line - 1); f.Line > 1 {
		if match := ignoreLine.Find(d.bytes[above:end]); match != nil {
			edit = protocol.TextEdit{Range: d.between(above+len(match), above+len(match)), NewText: ", " + string(f.Rule)}
		}
	}
	return edit, outline.At(d.bytes, start+len(indent)).Place != outline.InText
}
