package lint

import (
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// failedConditions warns of a CRD that is stored, and then not established or denied a name.
func failedConditions(b *release.Behavior, d *crd.Definition) (findings []diag.Finding) {
	if bad := d.BadCABundle(b); bad != nil {
		outcome := "never establishes it"
		if bad.Injector != "" {
			outcome = "does not establish it until " + bad.Injector + " has taken effect"
		}
		finding := diag.Warningf(diag.NotEstablished, bad.Path, "the caBundle holds no certificate, so from Kubernetes %s on the server stores the CRD but %s", release.ValidCABundles.Since(), outcome)
		findings = append(findings, finding.WithRepair("remove the caBundle, or put a certificate in it"))
	}
	if unaccepted := d.UnacceptedName(); unaccepted != nil {
		finding := diag.Warningf(diag.NamesNotAccepted, unaccepted.Path, "the old CRD has %q as another of its names, so the server takes the update and then sets NamesAccepted to False", unaccepted.Name)
		findings = append(findings, finding.WithRepair("remove the name, or choose another"))
	}
	return findings
}
