// Package fix makes CRDs structural, and fit for a range of releases, without
// losing what users store in them.
//
// Repairs change a CRD's decoded value in place, in this order (repairer.go):
//
//  1. the layout of its API version (layout.go)
//  2. references (refs.go)
//  3. keywords that CRDs spell differently (keywords.go)
//  4. junctors: allOf, anyOf, oneOf and not (junctor.go)
//  5. types, and keeping unknown fields (structure.go)
//  6. what a release of the target refuses (target.go)
//  7. pruning, on request (prune.go)
//
// A schema is open if it keeps unknown fields, and closed if it prunes them.
// What fix opens is marked (marks.go), so that step 7 can close it again.
// Package edit then carries the changes over to the text.
package fix

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/edit"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// Options say what the CRDs are to become.
type Options struct {
	Target release.Target
	// Prune tightens what an earlier or the same run has opened.
	Prune bool
	// Examples are objects whose fields Prune keeps.
	Examples []*source.Document
}

// Validate fails for a target that no CRD can satisfy.
func (o Options) Validate() error {
	if o.Target.Lacks(release.V1) && o.Target.Has(release.V1beta1Removed) {
		return errors.New("no API version of CRDs is served by both " + release.Minors()[0] + " and " + release.V1beta1Removed.Since() + ": fix a copy for each part of the range")
	}
	return nil
}

// An Outcome is what became of one file.
type Outcome struct {
	Before *source.Whole
	Text   []byte // as UTF-8
	Raw    []byte // in the file's own encoding

	Definitions int // how many CRDs the file has
	Repairs     []diag.Repair
	// Remaining holds the results that are still rejected, at their lines in Text.
	Remaining []diag.Result
}

// Changed reports whether the file has a new text.
func (o *Outcome) Changed() bool { return !bytes.Equal(o.Raw, o.Before.Raw) }

// File repairs the CRDs in a file, and checks the result.
func File(ctx context.Context, file *source.File, options Options) (*Outcome, error) {
	whole, err := file.ReadWhole()
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{Before: whole}
	var refusals []diag.Result
	copied := 0
	inMemory := source.Bytes(file.Name, whole.Raw)
	inMemory.KeepsLists = true
	for chunk := range inMemory.Chunks() {
		if !load.MayContain(chunk, crd.Kind) {
			continue
		}
		text, repairs, err := outcome.repairChunk(chunk, options)
		if err != nil {
			refusals = append(refusals, uneditable(file.Name, chunk.Line, err.Error()))
		} else if text != nil {
			end := chunk.Offset + len(chunk.Text)
			if end > len(whole.Text) { // the reader added a final line break that the file lacks
				end = len(whole.Text)
				text = bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r"))
			}
			outcome.Text = append(outcome.Text, whole.Text[copied:chunk.Offset]...)
			outcome.Text = append(outcome.Text, text...)
			copied = end
			outcome.Repairs = append(outcome.Repairs, repairs...)
		}
	}
	outcome.Text = append(outcome.Text, whole.Text[copied:]...)

	raw, lossless := whole.Encode(outcome.Text)
	outcome.Raw = raw
	edited := copied > 0
	if !lossless || !edited {
		if edited {
			refusals = append(refusals, uneditable(file.Name, 1, "the file has bytes that are not valid UTF-8, and writing it would lose them"))
		}
		outcome.Raw = whole.Raw
		outcome.Text = whole.Text
		outcome.Repairs = nil
	}
	_, rejected, err := check.DefinitionsOn(ctx, []*source.File{source.Bytes(file.Name, outcome.Raw)}, options.Target)
	outcome.Remaining = slices.Concat(refusals, rejected)
	return outcome, err
}

func uneditable(file string, line int, reason string) diag.Result {
	finding := diag.Errorf(diag.Uneditable, nil, "this CRD was not repaired: %s", reason).WithRepair("save it as plain UTF-8 YAML or JSON, and run fix again")
	finding.Line, finding.Column = line, 1
	return diag.Result{File: file, Line: line, Verdict: diag.Rejected, Findings: []diag.Finding{finding}}
}

// repairChunk returns no text if there is nothing to change.
func (o *Outcome) repairChunk(chunk *source.Chunk, options Options) ([]byte, []diag.Repair, error) {
	var editor *edit.Editor
	var repairs []diag.Repair
	for _, doc := range chunk.Decode() {
		if !crd.Is(doc) {
			continue
		}
		o.Definitions++
		broken := needsRepair(doc.Object, options.Target)
		mayPrune := options.Prune && mayHaveMarks(chunk)
		if !broken && !mayPrune {
			continue
		}
		if editor == nil {
			var err error
			editor, err = edit.Open(chunk, doc.Root)
			if err != nil {
				return nil, nil, err
			}
		}
		r := &repairer{Options: options, editor: editor, crd: doc.Object, doc: doc, closed: map[edit.Identity]bool{}}
		r.run(broken)
		repairs = append(repairs, r.repairs...)
	}
	if len(repairs) == 0 {
		return nil, nil, nil
	}
	text, err := editor.Text()
	return text, repairs, err
}
