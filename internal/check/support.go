package check

import (
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// supportOf says how well a CRD works on the release that gave the answer.
func supportOf(a *answer) diag.Support {
	support := diag.Whole
	for _, f := range a.findings {
		switch rule := string(f.Rule); {
		case f.Severity == diag.Error:
			return diag.Refused
		case strings.HasPrefix(rule, "crash-"):
			support = diag.Crashes
		case support == diag.Whole && (f.Rule == diag.DroppedByRelease || f.Rule == diag.CRDPreserveUnknownFields || strings.HasPrefix(rule, "structural-")):
			support = diag.Partly
		}
	}
	return support
}
