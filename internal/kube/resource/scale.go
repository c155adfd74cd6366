package resource

import (
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/diag"
)

func (a *attempt) validateScaleSpec() field.ErrorList {
	scale := a.Version.Subresources.Scale
	if scale == nil {
		return nil
	}
	return a.validateReplicas(scale.SpecReplicasPath)
}

func (a *attempt) validateScaleStatus() field.ErrorList {
	scale := a.Version.Subresources.Scale
	if scale == nil {
		return nil
	}
	errs := a.validateReplicas(scale.StatusReplicasPath)
	if selector := scale.LabelSelectorPath; selector != nil {
		if _, _, err := unstructured.NestedString(a.object, scaleKeys(*selector)...); err != nil {
			errs = append(errs, a.refuseScale(*selector, "a string"))
		}
	}
	return errs
}

func (a *attempt) validateReplicas(jsonPath string) field.ErrorList {
	replicas, _, err := unstructured.NestedInt64(a.object, scaleKeys(jsonPath)...)
	if err == nil && replicas >= 0 && replicas <= math.MaxInt32 {
		return nil
	}
	return field.ErrorList{a.refuseScale(jsonPath, "an integer from 0 to 2147483647")}
}

func scaleKeys(jsonPath string) []string {
	return strings.Split(strings.TrimPrefix(jsonPath, "."), ".")
}

func (a *attempt) refuseScale(jsonPath, demand string) *field.Error {
	path := diag.Keys(scaleKeys(jsonPath)...)
	finding := diag.Errorf(diag.Scale, path, "%s must be %s, because the scale subresource reads it", path, demand)
	finding.Field = jsonPath
	finding.Folded = slices.ContainsFunc(a.findings, func(f diag.Finding) bool {
		return f.Severity == diag.Error && len(f.Path) > 0 && path.HasPrefix(f.Path)
	})
	a.report(finding)
	return field.Invalid(field.NewPath(jsonPath), field.OmitValueType{}, "must be "+demand)
}
