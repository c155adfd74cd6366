package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/resource"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// Fetched holds the CRDs of downloads.
type Fetched struct {
	CRDs []*source.Document
	// Cluster has those of a saved cluster, which come last.
	Cluster []*source.Document
	// Families, if set, says where a file goes, for an object that was not rendered with the whole repository.
	Families func(file string) []*diag.Family
}

// fetchedCRDs holds them by group and kind.
type fetchedCRDs struct {
	Fetched
	byKind map[[2]string][]*crd.Definition
}

func (r *run) readFetched(define func(*source.Document) *crd.Definition) fetchedCRDs {
	f := fetchedCRDs{r.options.Fetched(), map[[2]string][]*crd.Definition{}}
	for i, doc := range slices.Concat(f.CRDs, f.Cluster) {
		definitions := crd.FromXRD(doc, define)
		if crd.Is(doc) {
			definitions = []*crd.Definition{define(doc)}
			// Helm and Flux do not refuse a key that the server lacks.
			definitions[0].Strictness = diag.Ignore
		}
		for _, d := range definitions {
			if key := [2]string{d.Group(), d.Kind()}; i < len(f.CRDs) || f.byKind[key] == nil {
				f.byKind[key] = append(f.byKind[key], d)
			}
		}
	}
	return f
}

func familyOf(doc *source.Document) *diag.Family {
	if doc.Rendered == nil || doc.Rendered.Render == nil {
		return nil
	}
	return doc.Rendered.Render.Family
}

// find returns the CRDs that go to the object's own cluster, or else all of its kind. It has one for each download.
func (f fetchedCRDs) find(doc *source.Document) (found []*crd.Definition) {
	group, _ := doc.GroupVersion()
	candidates := f.byKind[[2]string{group, doc.Kind()}]
	if len(candidates) < 2 {
		return candidates
	}
	families := []*diag.Family{familyOf(doc)}
	if f.Families != nil {
		families = f.Families(doc.Origin())
	}
	isOwn := func(d *crd.Definition) bool { return slices.Contains(families, familyOf(d.Doc)) }
	hasOwn, seen := slices.ContainsFunc(candidates, isOwn), map[string]bool{}
	for _, d := range candidates {
		if owner, _ := remote.OwnerOf(d.Doc.Origin()); !seen[owner] && (isOwn(d) || !hasOwn) {
			seen[owner], found = true, append(found, d)
		}
	}
	return found
}

// answerFetched rejects an object only if each CRD that may be its cluster's does. What the others refuse is a warning.
func (r *run) answerFetched(ctx context.Context, b *release.Behavior, candidates []*crd.Definition, doc *source.Document, s sending) *answer {
	answers := make([]*answer, len(candidates))
	for i, definition := range candidates {
		answers[i] = r.answerCustom(ctx, b, definition, doc, s)
	}
	accepting := slices.IndexFunc(answers, func(a *answer) bool { return diag.FirstError(a.findings) == nil })
	if accepting < 0 {
		return answers[0]
	}
	for i, a := range answers {
		if refusal := diag.FirstError(a.findings); refusal != nil {
			owner, _ := remote.OwnerOf(candidates[i].Doc.Origin())
			refusal.Severity, refusal.Replacement = diag.Warning, ""
			refusal.Message += "; that is so with the CRD of " + owner + ", and another version of it accepts this"
			answers[accepting].findings = append(answers[accepting].findings, *refusal)
		}
	}
	return answers[accepting]
}

// foldFetched replaces the findings that lie in downloads by one warning for each download, at the line that asks for it.
func foldFetched(results []diag.Result, askedAt map[string]diag.Related) {
	type tally struct {
		result *diag.Result
		first  diag.Finding
		count  int
	}
	var names []string
	tallies := map[string]*tally{}
	for i := range results {
		result := &results[i]
		for j := range result.Findings {
			f := &result.Findings[j]
			name, isFetched := remote.OwnerOf(result.FileOf(f))
			if !isFetched || !f.IsShown() && f.Severity != diag.Error || f.CountedByKind {
				continue
			}
			if tallies[name] == nil {
				names, tallies[name] = append(names, name), &tally{result: result, first: *f}
			}
			if t := tallies[name]; f.IsShown() {
				t.count++
				if f.Severity == diag.Error && t.first.Severity != diag.Error {
					t.result, t.first = result, *f
				}
			}
			f.Severity, f.Folded = diag.Warning, true
		}
		if result.Verdict == diag.Rejected && diag.FirstError(result.Findings) == nil {
			result.Verdict = diag.Skipped
		}
	}
	for _, name := range names {
		t := tallies[name]
		if t.count == 0 {
			continue
		}
		finding := diag.Warningf(diag.FetchedFault, nil, "%s has %s in its own files, such as: %s", name, prose.Count(t.count, "finding"), t.first.Message)
		at, first := askedAt[name], diag.Related{File: t.first.File, Position: t.first.Position, Message: "that one"}
		finding.File, finding.Position, finding.Related = cmp.Or(at.File, first.File), at.Position, []diag.Related{first}
		t.result.Findings = append(t.result.Findings, finding)
	}
}

// keptByRatcheting warns of what an accepted update keeps and a create would be refused for. That is how a newer chart's tighter CRD shows.
func keptByRatcheting(ctx context.Context, b *release.Behavior, update resource.Request, known []diag.Finding) (warnings []diag.Finding) {
	update.Old, update.Admission, update.WantStored = nil, nil, false
	for _, f := range resource.Write(ctx, b, update).Findings {
		isKnown := slices.ContainsFunc(known, func(other diag.Finding) bool { return other.Rule == diag.Ratcheted && slices.Equal(other.Path, f.Path) })
		if f.Severity == diag.Error && !f.Folded && !isKnown {
			f.Severity, f.Rule = diag.Warning, diag.Ratcheted
			f.Message += "; an update may keep it, and a new object would be refused"
			warnings = append(warnings, f)
		}
	}
	return warnings
}
