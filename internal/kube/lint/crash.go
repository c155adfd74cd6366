package lint

import (
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// IntOrStringCrashes reports whether x-kubernetes-int-or-string may crash the release.
func IntOrStringCrashes(b *release.Behavior) bool {
	return !b.Has(release.IntOrStringFix) && (b.Has(release.V1) || !b.Has(release.IntOrStringBackport))
}

func (l *Linter) intOrStringCrash(b *release.Behavior) []diag.Finding {
	if len(l.crashes) == 0 || !IntOrStringCrashes(b) {
		return nil
	}
	message := "on Kubernetes 1.16.0 and 1.16.1, %s makes every request for the resource panic, and deleting the CRD kills the API server"
	fixed := release.IntOrStringFix
	if !b.Has(release.V1) {
		message = "Kubernetes 1.15.0 to 1.15.4 may be affected by the bug in which %s makes requests panic, and deleting the CRD kills the API server"
		fixed = release.IntOrStringBackport
	}
	findings := make([]diag.Finding, len(l.crashes))
	for i, path := range l.crashes {
		findings[i] = diag.Warningf(diag.CrashIntOrString, path, message, schema.IntOrString).At(diag.AtKey).
			WithRepair("require Kubernetes %s, or write %s: true with no type in its place", fixed.Since(), schema.PreserveUnknown)
		findings[i].Fixable = true
	}
	return l.Definition.Doc.FoldRepeats(findings)
}

func oneLetterKind(b *release.Behavior, stored *apiextensions.CustomResourceDefinition) []diag.Finding {
	if len(stored.Spec.Names.Kind) != 1 || b.Has(release.OneLetterKinds) {
		return nil
	}
	return []diag.Finding{diag.Warningf(diag.CrashOneLetterKind, diag.Keys("spec", "names", "kind"),
		"before Kubernetes %s, a kind of one letter crashes the API server as soon as it publishes OpenAPI", release.OneLetterKinds.Since()).
		WithRepair("give the kind a longer name")}
}
