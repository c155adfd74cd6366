package crd

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/release"
	"github.com/crdsmith/crdsmith/internal/schema"
	"github.com/crdsmith/crdsmith/internal/write"
)

type internalCRD = apiextensions.CustomResourceDefinition

func (d *Definition) judge(b *release.Behavior) (*internalCRD, []diag.Finding) {
	if _, version := d.Doc.GroupVersion(); version != "v1" {
		return nil, []diag.Finding{notServed(version)}
	}
	if tooLarge := write.CheckSize(d.Doc.Object); tooLarge != nil {
		return nil, tooLarge
	}
	decoded := d.decode()
	findings, meant := d.keyFindings(&decoded.faults)
	findings = append(findings, decoded.faults.Undecodable...)
	if decoded.crd == nil {
		return nil, findings
	}
	var old *internalCRD
	if d.Old != nil {
		if old = d.Old.established(); old == nil {
			unusable := diag.Errorf(diag.DefinitionRefused, nil, "the old CRD that this one updates cannot be decoded").At(diag.AtDocument)
			unusable.Related = []diag.Related{d.Old.Doc.Relate(nil, diag.AtValue, "the old CRD")}
			return nil, append(findings, unusable)
		}
	}
	crd := prepare(decoded.crd, old)
	errs := d.validate(b, crd, old)
	errs = append(errs, d.hiddenFaults(b, crd, old, errs)...)
	for _, finding := range d.explainAll(b, crd, errs) {
		finding.Folded = finding.Folded || meant[finding.Path.String()]
		findings = append(findings, finding)
	}
	return crd, append(findings, d.serverWarnings(b, crd)...)
}

func notServed(version string) diag.Finding {
	finding := diag.Errorf(diag.VersionNotServed, diag.Keys("apiVersion"), "%s/%s is not served", Group, version)
	if version == "v1beta1" {
		finding.Message += " from Kubernetes 1.22 on"
	}
	return finding.WithRepair("migrate the CRD to %s/v1", Group)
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

// validate gives the release's errors: upstream's, which are those of the
// newest release, corrected for what the release does otherwise.
func (d *Definition) validate(b *release.Behavior, crd, old *internalCRD) field.ErrorList {
	errs := validateUpstream(crd, old)
	if slices.ContainsFunc(errs, isRangeError) && !b.Has(release.NumberRanges) {
		errs = validateUpstream(d.edited(crd, dropNumberFormat), old)
		errs = slices.DeleteFunc(errs, isRangeError)
	}
	return append(errs, d.rulesTooNew(b, crd, old, errs)...)
}

func validateUpstream(crd, old *internalCRD) field.ErrorList {
	// Not the caller's context: judgements are shared, and must be whole.
	ctx := context.Background()
	// Validation coerces the metadata in defaults in place.
	crd = crd.DeepCopy()
	if old == nil {
		return validation.ValidateCustomResourceDefinition(ctx, crd)
	}
	return validation.ValidateCustomResourceDefinitionUpdate(ctx, crd, old)
}

// edited returns a copy of the CRD in which edit has visited every schema node.
func (d *Definition) edited(crd *internalCRD, edit func(Schema, *schema.Node)) *internalCRD {
	crd = crd.DeepCopy()
	for _, s := range d.Schemas(crd) {
		schema.Edit(s.Root, func(n *schema.Node) { edit(s, n) })
	}
	return crd
}

func isRangeError(err *field.Error) bool {
	return strings.Contains(err.Detail, " value must be of type ")
}

func dropNumberFormat(_ Schema, n *schema.Node) {
	if hasRangeFormat(n.Type, n.Format) {
		n.Format = ""
	}
}

func hasRangeFormat(schemaType, format string) bool {
	return schemaType == "integer" && format == "int32" || schemaType == "number" && format == "float"
}
