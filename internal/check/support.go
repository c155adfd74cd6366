package check

import (
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
)

var (
	crashRules = []diag.Rule{diag.CrashIntOrString, diag.CrashOneLetterKind}
	// lossRules warn that a key is dropped, or that the schema is not published.
	lossRules = []diag.Rule{
		diag.DroppedByRelease, diag.CRDPreserveUnknownFields,
		diag.StructuralAdditional, diag.StructuralEmbedded, diag.StructuralIntOrString, diag.StructuralItems,
		diag.StructuralJunctor, diag.StructuralKeyword, diag.StructuralMetadata, diag.StructuralPreserve,
		diag.StructuralType, diag.StructuralUndeclared,
	}
)

// supportOf says how well a CRD works on the release that gave the answer.
func supportOf(a *answer) diag.Support {
	hasAny := func(rules []diag.Rule) bool {
		return slices.ContainsFunc(a.findings, func(f diag.Finding) bool { return slices.Contains(rules, f.Rule) })
	}
	switch {
	case diag.FirstError(a.findings) != nil:
		return diag.Refused
	case hasAny(crashRules):
		return diag.Crashes
	case hasAny(lossRules):
		return diag.Partly
	}
	return diag.Whole
}
