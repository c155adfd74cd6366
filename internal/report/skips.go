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
	byKind   map[string]int // that no CRD defines
}

var skipWords = map[diag.Rule]string{
	diag.NotAManifest:   "without any Kubernetes object",
	diag.Template:       "to be rendered first: helm template CHART | crdsmith check -",
	diag.KustomizeInput: "for kustomize to build first: kustomize build DIR | crdsmith check -",
	diag.Encrypted:      "encrypted with SOPS",
}

func (s *skips) add(result *diag.Result) {
	if result.Verdict != diag.Skipped {
		return
	}
	if s.byReason == nil {
		s.byReason, s.byKind = map[diag.Rule]int{}, map[string]int{}
	}
	for _, f := range result.Findings {
		s.byReason[f.Rule]++
		if f.Rule == diag.NoSchema {
			s.byKind[result.Kind+" in "+result.APIVersion]++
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
	for _, kind := range slices.Sorted(maps.Keys(s.byKind)) {
		fmt.Fprintf(&text, "%5d %s [%s]\n", s.byKind[kind], prose.Printable(kind), diag.NoSchema)
	}
	if len(s.byKind) > 0 {
		text.WriteString("  help: name their CRDs with --crds PATH, or take a cluster's: --crds <(kubectl get crd -o yaml)\n")
	}
	if text.Len() == 0 {
		return ""
	}
	return "Skipped (-o json names each file):\n" + text.String() + "\n"
}
