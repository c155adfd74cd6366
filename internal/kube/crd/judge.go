package crd

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

type internalCRD = apiextensions.CustomResourceDefinition

func (d *Definition) judge(b *release.Behavior) (*internalCRD, []diag.Finding) {
	if d.Inherited && d.IsV1beta1() && b.Has(release.V1beta1Removed) {
		b = release.V1beta1Removed.LastWithout().Behavior()
	}
	if unserved := d.checkAPIVersion(b); unserved != nil {
		return nil, unserved
	}
	decoded := d.decode()
	if decoded.tooLarge != nil {
		return nil, slices.Clone(decoded.tooLarge)
	}
	findings, meant := d.keyFindings(b, &decoded.faults)
	late, lost := d.lateKeyFindings(b)
	findings = slices.Concat(findings, late, decoded.faults.Undecodable)
	if decoded.crd == nil {
		return nil, findings
	}
	var old *internalCRD
	if d.Old != nil {
		old = d.Old.established()
		if old == nil {
			unusable := diag.Errorf(diag.DefinitionRefused, nil, "the old CRD that this one updates cannot be decoded").At(diag.AtDocument)
			unusable.Related = []diag.Related{d.Old.Doc.Relate(nil, diag.AtValue, "the old CRD")}
			return nil, append(findings, unusable)
		}
	}
	whole := prepare(decoded.crd, old)
	stored := d.without(whole, lost)
	faults := d.validateOn(b, whole, stored, old, lost)
	faults = append(faults, d.hiddenFaults(b, stored, old, faults)...)
	for _, finding := range d.explainAll(b, stored, faults) {
		finding.Folded = finding.Folded || meant[finding.Path.String()]
		findings = append(findings, finding)
	}
	if len(faults) == 0 {
		findings = append(findings, d.nonStructural(b, stored)...)
	}
	return stored, append(findings, d.serverWarnings(b, stored)...)
}

func (d *Definition) checkAPIVersion(b *release.Behavior) []diag.Finding {
	_, version := d.Doc.GroupVersion()
	finding := diag.Errorf(diag.VersionNotServed, diag.Keys("apiVersion"), "%s/%s is not served", Group, version).WithRepair("use %s/v1", Group)
	switch {
	case version == "v1" && b.Has(release.V1), version == "v1beta1" && !b.Has(release.V1beta1Removed):
		return nil
	case version == "v1":
		finding.Message += " before Kubernetes " + release.V1.Since()
		finding.Repair = "ship a v1beta1 CRD to older clusters"
	case version == "v1beta1":
		finding.Message += " from Kubernetes " + release.V1beta1Removed.Since() + " on"
		finding.Repair = "migrate the CRD to v1"
	}
	return []diag.Finding{finding}
}

// prepare does what the server does between decoding and validation. The
// result shares its spec with the argument.
func prepare(decoded, old *internalCRD) *internalCRD {
	crd := *decoded
	crd.Status = apiextensions.CustomResourceDefinitionStatus{}
	if old == nil {
		write.PrepareCreate(&crd.ObjectMeta, false)
	} else {
		write.PrepareUpdate(&crd.ObjectMeta, &old.ObjectMeta, false)
		crd.Status = *old.Status.DeepCopy()
	}
	if storage, err := apiextensions.GetCRDStorageVersion(&crd); err == nil && !apiextensions.IsStoredVersion(&crd, storage) {
		crd.Status.StoredVersions = append(crd.Status.StoredVersions, storage)
	}
	return &crd
}

// established returns the CRD as a cluster holds it, or nil.
func (d *Definition) established() *internalCRD {
	if d.decode().crd == nil {
		return nil
	}
	crd := *d.decode().crd
	crd.Status = *crd.Status.DeepCopy()
	write.PrepareStored(&crd.ObjectMeta, false)
	if apiextensions.FindCRDCondition(&crd, apiextensions.Established) == nil {
		crd.Status.Conditions = append(crd.Status.Conditions, apiextensions.CustomResourceDefinitionCondition{
			Type: apiextensions.Established, Status: apiextensions.ConditionTrue,
		})
	}
	return &crd
}

// edited returns a copy of the CRD in which edit has visited every schema node.
func (d *Definition) edited(crd *internalCRD, edit func(Schema, *schema.Node)) *internalCRD {
	crd = crd.DeepCopy()
	for _, s := range d.Schemas(crd) {
		schema.Edit(s.Root, func(n *schema.Node) { edit(s, n) })
	}
	return crd
}
