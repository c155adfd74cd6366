package apiserver

import (
	"context"
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// deleteCustomResources empties a namespace, and reports whether it held anything.
func (s *Server) deleteCustomResources(ctx context.Context, namespace string) (found bool, err error) {
	for _, crd := range s.knownCRDs() {
		versions := servedVersions(crd)
		if crd.Spec.Scope != extv1.NamespaceScoped || len(versions) == 0 || !apihelpers.IsCRDConditionTrue(crd, extv1.Established) {
			continue
		}
		resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: versions[0], Resource: crd.Spec.Names.Plural}
		// Asking the server would make it compile every CRD, used or not.
		used, err := s.storage.HasObjects(ctx, resource.GroupResource(), namespace)
		if used {
			found = true
			err = s.objects.Resource(resource).Namespace(namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return found, apierrors.NewInternalError(fmt.Errorf("cannot delete the %s in the namespace: %w", crd.Name, err))
		}
	}
	return found, nil
}
