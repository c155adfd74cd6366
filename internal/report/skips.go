package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// skips counts what was not checked, for the summary.
type skips struct {
	byReason map[diag.Rule]int
	kinds    map[skipLine]map[string]int // that no CRD defines
}

type skipLine struct{ kind, group string }

var skipWords = map[diag.Rule]string{
	diag.NotAManifest:    "without any Kubernetes object",
	diag.Template:        "to be rendered first: helm template CHART | crdsmith check -",
	diag.KustomizeInput:  "for kustomize, and in no rendered root",
	diag.Encrypted:       "encrypted with SOPS",
	diag.ComponentConfig: "for a component such as the kubelet, and not for the API server",
	diag.TestInput:       "for Chainsaw or KUTTL tests",
	diag.TestSuite:       "with test suites, which crdsmith test runs",
	diag.UnrenderedInput: "of roots that were not rendered",
}

// add counts a result. A repository has too many kinds to give each a line.
func (s *skips) add(result *diag.Result, isRepository bool) {
	if result.Verdict != diag.Skipped {
		return
	}
	if s.byReason == nil {
		s.byReason, s.kinds = map[diag.Rule]int{}, map[skipLine]map[string]int{}
	}
	for _, f := range result.Findings {
		s.byReason[f.Rule]++
		if f.Rule == diag.NoSchema {
			group, _, _ := strings.Cut(result.APIVersion, "/")
			line := skipLine{group: group}
			if !isRepository {
				line = skipLine{result.Kind, result.APIVersion}
			}
			if s.kinds[line] == nil {
				s.kinds[line] = map[string]int{}
			}
			s.kinds[line][result.Kind]++
		}
	}
}

func (s *skips) text(summary diag.Summary) string {
	var text strings.Builder
	for _, rule := range diag.SkipReasons {
		if count := s.byReason[rule]; count > 0 {
			fmt.Fprintf(&text, "%5d %s [%s]\n", count, skipWords[rule], rule)
		}
	}
	byName := func(a, b skipLine) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.group, b.group)) }
	for _, line := range slices.SortedFunc(maps.Keys(s.kinds), byName) {
		total := 0
		for _, count := range s.kinds[line] {
			total += count
		}
		kinds := strings.Join(slices.Sorted(maps.Keys(s.kinds[line])), ", ")
		fmt.Fprintf(&text, "%5d %s [%s]\n", total, prose.Printable(kinds+" in "+line.group), diag.NoSchema)
	}
	if len(s.kinds) > 0 {
		text.WriteString("  help: " + s.advice(summary) + "\n")
	}
	if text.Len() == 0 {
		return ""
	}
	return "Skipped (-o json names each file):\n" + text.String() + "\n"
}

// advice names the one command that would supply the missing CRDs.
func (s *skips) advice(summary diag.Summary) string {
	if summary.Unfetched > 0 {
		return "run crdsmith fetch, which downloads the " + prose.Count(summary.Unfetched, "source") + " that this repository names"
	}
	var projects []string
	for line := range s.kinds {
		if group, _, _ := strings.Cut(line.group, "/"); summary.ProjectOf != nil && summary.ProjectOf(group) != "" {
			projects = append(projects, summary.ProjectOf(group)+"@VERSION")
		}
	}
	const others = "name their CRDs with --crds PATH, or save a cluster's: crdsmith fetch --from-cluster"
	if projects == nil {
		return others
	}
	slices.Sort(projects)
	return "write sources: [" + strings.Join(slices.Compact(projects), ", ") + "] in .crdsmith.yaml, and run crdsmith fetch\n        or " + others
}
