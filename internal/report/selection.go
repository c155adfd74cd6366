package report

import (
	"fmt"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// GitHub's limits.
const (
	maxAnnotations = 10    // that it shows of one level, for each step
	maxResults     = 25000 // that code scanning takes in one run
)

// A selection holds findings for GitHub, which drops what is past its limits:
// errors come first, and a kind without a schema comes once.
type selection struct {
	kept   map[diag.Severity][]*selected
	counts map[diag.Severity]int // also of those that were not kept
	byKind map[unknownKind]*selected
}

type selected struct {
	result  diag.Result // only what names the document
	finding diag.Finding
	repeats int // in other documents of the kind
}

type unknownKind struct {
	apiVersion, kind string
	severity         diag.Severity
}

func newSelection() selection {
	return selection{map[diag.Severity][]*selected{}, map[diag.Severity]int{}, map[unknownKind]*selected{}}
}

func (s *selection) Write(result *diag.Result) error {
	for _, f := range result.Findings {
		if f.IsShown() && !result.Folds(&f) {
			s.add(result, f)
		}
	}
	return nil
}

func (s *selection) add(result *diag.Result, f diag.Finding) {
	entry := &selected{finding: f, result: diag.Result{
		File: result.File, Template: result.Template, Render: result.Render, Kind: result.Kind, Namespace: result.Namespace, Name: result.Name,
	}}
	// A kind that is certainly misspelt needs its repair in each place.
	if f.Rule == diag.NoSchema && f.Replacement == "" {
		kind := unknownKind{result.APIVersion, result.Kind, f.Severity}
		if first := s.byKind[kind]; first != nil {
			first.repeats++
			return
		}
		s.byKind[kind] = entry
	}
	s.counts[f.Severity]++
	if s.counts[f.Severity] <= maxResults {
		s.kept[f.Severity] = append(s.kept[f.Severity], entry)
	}
}

// entries returns at most maxResults findings, and a sentence on the others if there are any.
func (s *selection) entries() (entries []*selected, omitted string) {
	entries = slices.Concat(s.kept[diag.Error], s.kept[diag.Warning])
	for _, entry := range entries {
		if entry.repeats > 0 {
			entry.finding.Message += fmt.Sprintf(" (and %s of this kind)", prose.Count(entry.repeats, "more document"))
		}
	}
	total := s.counts[diag.Error] + s.counts[diag.Warning]
	if total <= maxResults {
		return entries, ""
	}
	return entries[:maxResults], fmt.Sprintf("GitHub takes at most 25,000 results, so this report leaves out %s of %d; -o json has them all",
		prose.Count(total-maxResults, "finding"), total)
}
