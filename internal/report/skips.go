package report

import (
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
	byGroup  map[string]map[string]int // the kinds that no CRD defines, by API group
}

var skipWords = map[diag.Rule]string{
	diag.NotAManifest:    "without any Kubernetes object",
	diag.Template:        "to be rendered first: helm template CHART | crdsmith check -",
	diag.KustomizeInput:  "for kustomize to build first: kustomize build DIR | crdsmith check -",
	diag.Encrypted:       "encrypted with SOPS",
	diag.UnrenderedInput: "of roots that were not rendered",
}

func (s *skips) add(result *diag.Result) {
	if result.Verdict != diag.Skipped {
		return
	}
	if s.byReason == nil {
		s.byReason, s.byGroup = map[diag.Rule]int{}, map[string]map[string]int{}
	}
	for _, f := range result.Findings {
		s.byReason[f.Rule]++
		if f.Rule == diag.NoSchema {
			group, _, _ := strings.Cut(result.APIVersion, "/")
			if s.byGroup[group] == nil {
				s.byGroup[group] = map[string]int{}
			}
			s.byGroup[group][result.Kind]++
		}
	}
}

func (s *skips) String() string {
	var text strings.Builder
	for _, rule := range diag.SkipReasons {
		if count := s.byReason[rule]; count > 0 {
			fmt.Fprintf(&text, "%5d %s [%s]\n", count, skipWords[rule], rule)
		}
	}
	for _, group := range slices.Sorted(maps.Keys(s.byGroup)) {
		total := 0
		for _, count := range s.byGroup[group] {
			total += count
		}
		kinds := strings.Join(slices.Sorted(maps.Keys(s.byGroup[group])), ", ")
		fmt.Fprintf(&text, "%5d %s [%s]\n", total, prose.Printable(kinds+" in "+group), diag.NoSchema)
	}
	if len(s.byGroup) > 0 {
		text.WriteString("  help: name their CRDs with --crds PATH, or take a cluster's: --crds <(kubectl get crd -o yaml)\n")
	}
	if text.Len() == 0 {
		return ""
	}
	return "Skipped (-o json names each file):\n" + text.String() + "\n"
}
