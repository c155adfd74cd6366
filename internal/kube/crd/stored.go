package crd

import (
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/kube/write"
)

// V1 returns an accepted CRD as the v1 API serves it, in a copy of its own.
func (j *Judgement) V1() (*extv1.CustomResourceDefinition, error) {
	var external extv1.CustomResourceDefinition
	if err := extv1.Convert_apiextensions_CustomResourceDefinition_To_v1_CustomResourceDefinition(j.CRD.DeepCopy(), &external, nil); err != nil {
		return nil, err
	}
	external.APIVersion, external.Kind = extv1.SchemeGroupVersion.String(), Kind
	return &external, nil
}

// Stored returns an accepted CRD with its defaults, and without what the
// server generates.
func (j *Judgement) Stored() (map[string]any, error) {
	external, err := j.V1()
	if err != nil {
		return nil, err
	}
	write.ClearGenerated(&external.ObjectMeta)
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(external)
	delete(object, "status")
	return object, err
}
