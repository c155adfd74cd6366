package crd

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// IsV1beta1 reports whether the CRD is written in apiextensions.k8s.io/v1beta1.
func (d *Definition) IsV1beta1() bool {
	_, version := d.Doc.GroupVersion()
	return version == "v1beta1"
}

// validateV1beta1 gives the errors of a request through v1beta1. Upstream has
// dropped that path, but it still waives the same checks for the update of a
// CRD that never passed them. So the request poses as such an update.
func (d *Definition) validateV1beta1(crd, old *internalCRD) []fault {
	var faults []fault
	hasDefault := func(n *schema.Node) bool { return n.Default != nil }
	if d.uses(crd, hasDefault) && (old == nil || !d.Old.uses(old, hasDefault)) {
		crd = d.edited(crd, func(s Schema, n *schema.Node) {
			if hasDefault(n) {
				err := field.Forbidden(schema.ServerPath(s.Server, n.Path()).Child("default"), "must not be set in v1beta1")
				faults = append(faults, fault{err: err, Definition: servererr.Definition{Cause: servererr.DefaultInV1beta1}})
				n.Default = nil
			}
		})
	}
	posing := *crd
	if old == nil {
		errs := apivalidation.ValidateObjectMeta(&crd.ObjectMeta, false, func(name string, isPrefix bool) []string {
			complaints := apivalidation.NameIsDNSSubdomain(name, isPrefix)
			if name != crd.Spec.Names.Plural+"."+crd.Spec.Group {
				complaints = append(complaints, `must be spec.names.plural+"."+spec.group`)
			}
			return complaints
		}, field.NewPath("metadata"))
		faults = append(faults, newFaults(errs)...)
		posing.ResourceVersion = "1"
		old = &internalCRD{ObjectMeta: posing.ObjectMeta, Spec: apiextensions.CustomResourceDefinitionSpec{Group: crd.Spec.Group, Names: crd.Spec.Names}}
	}
	lax := *old
	lax.Annotations = crd.Annotations // an approval that does not change is not checked
	lax.Spec.PreserveUnknownFields, lax.Spec.Validation = new(true), nil
	lax.Spec.Versions = slices.Concat(old.Spec.Versions, []apiextensions.CustomResourceDefinitionVersion{
		{}, {Schema: &apiextensions.CustomResourceValidation{OpenAPIV3Schema: &schema.Props{Type: "unknown"}}},
	})
	return append(faults, d.upstreamFaults(&posing, &lax)...)
}
