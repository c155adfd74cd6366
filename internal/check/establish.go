package check

import (
	"maps"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// This file tells resources and CRDs what keeps a stored CRD from being served as written.

// keptCRDs returns the CRDs under Old that no input replaces. They keep their names.
func (r *run) keptCRDs(inputs []*crd.Definition) *crd.Set {
	replaced := map[string]bool{}
	for _, input := range inputs {
		replaced[input.Doc.Name()] = true
	}
	var kept []*crd.Definition
	for doc := range maps.Values(r.old) {
		if crd.Is(doc) && !replaced[doc.Name()] {
			replaced[doc.Name()] = true // an old object is filed twice
			kept = append(kept, &crd.Definition{Doc: r.old.findByName(doc)})
		}
	}
	return crd.NewSet(kept)
}

func conflictFinding(conflict *crd.Conflict) diag.Finding {
	finding := diag.Warningf(diag.DefinitionConflict, conflict.Path, "a different CRD also claims %s, and a cluster can serve only one of them", conflict.What)
	finding.Related = []diag.Related{conflict.Rival.Doc.Relate(conflict.RivalPath, diag.AtValue, "the other CRD")}
	return finding
}

// conflictOfResource warns a resource that a cluster may not serve its kind.
func (r *run) conflictOfResource(definition *crd.Definition) []diag.Finding {
	conflict := r.conflict(definition)
	if conflict == nil {
		return nil
	}
	// Of two editions of one CRD either serves the kind, and an input has the warning itself.
	if conflict.Rival.Doc.Name() == definition.Doc.Name() && (r.definition[definition.Doc] != nil || r.crds.IsIndexed(definition)) {
		return nil
	}
	used, other := "this one was used", "this one was not"
	if conflict.Rival.Kind() != definition.Kind() {
		used, other = "the CRD of this kind", "the other CRD"
	}
	finding := diag.Warningf(diag.DefinitionConflict, kindPath, "two different CRDs claim %s, and a cluster can serve only one of them", conflict.What)
	finding.Related = []diag.Related{
		definition.Doc.Relate(conflict.Path, diag.AtValue, used),
		conflict.Rival.Doc.Relate(conflict.RivalPath, diag.AtValue, other),
	}
	return []diag.Finding{finding}
}

// conditionsOfResource passes on to a resource the conditions that its accepted CRD fails by itself.
func conditionsOfResource(b *release.Behavior, definition *crd.Definition) (findings []diag.Finding) {
	if bad := definition.BadCABundle(b); bad != nil {
		finding := diag.Errorf(diag.NotEstablished, kindPath, "the CRD of %s is never established, because its caBundle holds no certificate, so kubectl does not find this kind", definition.Kind())
		if bad.Injector != "" {
			finding = diag.Warningf(diag.NotEstablished, kindPath, "the CRD of %s is not established until a certificate is injected into its caBundle", definition.Kind())
		}
		finding.Related = []diag.Related{definition.Doc.Relate(bad.Path, diag.AtValue, "the caBundle")}
		findings = append(findings, finding.WithRepair("remove the caBundle from the CRD, or put a certificate in it"))
	}
	if unaccepted := definition.UnacceptedName(); unaccepted != nil {
		finding := diag.Warningf(diag.NamesNotAccepted, kindPath, "the server does not accept the name %q in the update of this kind's CRD", unaccepted.Name)
		finding.Related = []diag.Related{definition.Doc.Relate(unaccepted.Path, diag.AtValue, "the name")}
		findings = append(findings, finding.WithRepair("repair the CRD"))
	}
	return findings
}

// faultsOfXRD warns of what the server would refuse in the CRDs that Crossplane makes of the document.
func (r *run) faultsOfXRD(b *release.Behavior, doc *source.Document) (findings []diag.Finding) {
	if r.derived[doc] == nil {
		return nil
	}
	// The run's own would keep their judgements, which only a kind that has resources needs.
	for _, definition := range crd.FromXRD(doc, load.DefineApart()) {
		for _, fault := range definition.Judge(b).Findings {
			if fault.Severity == diag.Error && !fault.Folded {
				fault.Severity, fault.Fixable = diag.Warning, false
				fault.Message = "Crossplane cannot install the CRD of " + definition.Kind() + ": " + fault.Message
				findings = append(findings, fault)
			}
		}
		if findings != nil {
			break // the claim has the composite's schema, and would repeat its faults
		}
	}
	return findings
}
