package check

import (
	"fmt"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// merge joins the equal findings of several releases, and notes on each the
// releases that it holds for.
func merge(target release.Target, answers []*answer) []diag.Finding {
	if len(target) == 1 {
		return slices.Clone(answers[0].findings)
	}
	type identity struct {
		severity            diag.Severity
		rule                diag.Rule
		field, path, says   string
		line, column, count int
	}
	var merged []diag.Finding
	var holdsFor []release.Target
	indexOf := map[identity]int{}
	for i, a := range answers {
		repeats := map[identity]int{}
		for _, f := range a.findings {
			id := identity{f.Severity, f.Rule, f.Field, f.Path.String(), f.Sentence(), f.Line, f.Column, 0}
			repeats[id]++
			id.count = repeats[id]
			index, known := indexOf[id]
			if !known {
				index, indexOf[id] = len(merged), len(merged)
				merged, holdsFor = append(merged, f), append(holdsFor, nil)
			}
			merged[index].Server = f.Server // the newest release's words
			merged[index].Folded = merged[index].Folded && f.Folded
			holdsFor[index] = append(holdsFor[index], target[i])
		}
	}
	for i := range merged {
		merged[i].Releases = holdsFor[i].Names()
	}
	return merged
}

// noteUpgrade says of each error on a CRD that it comes with an upgrade, if
// an earlier release of the target accepts the CRD.
func noteUpgrade(target release.Target, answers []*answer, findings []diag.Finding) {
	isRefused := func(a *answer) bool { return diag.FirstError(a.findings) != nil }
	first := slices.IndexFunc(answers, func(a *answer) bool { return !isRefused(a) })
	if first < 0 {
		return
	}
	count := slices.IndexFunc(answers[first:], isRefused)
	if count < 0 {
		return
	}
	installsOn, refusedOn := target[first:first+count], target[first+count]
	for i, f := range findings {
		if f.Severity == diag.Error && slices.Contains(f.Releases, refusedOn.String()) {
			findings[i].Message += fmt.Sprintf("; the CRD installs on %s, and is refused after an upgrade to %s", installsOn, refusedOn)
		}
	}
}
