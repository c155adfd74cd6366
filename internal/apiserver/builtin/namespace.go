package builtin

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
)

// namespaceStore deletes a namespace's contents before the namespace. No
// controller does it later, so an acknowledged delete is complete.
type namespaceStore struct {
	store
	contents    []store
	emptyCustom func(ctx context.Context, namespace string) (bool, error)
}

func (n *namespaceStore) Delete(ctx context.Context, name string, validate rest.ValidateObjectFunc, options *metav1.DeleteOptions) (runtime.Object, bool, error) {
	// A dry run checks the preconditions before anything is lost.
	dryRun := options.DeepCopy()
	dryRun.DryRun = []string{metav1.DryRunAll}
	object, gone, err := n.store.Delete(ctx, name, validate, dryRun)
	// Objects can be created in a namespace that was never created itself.
	implicit := apierrors.IsNotFound(err) && options.Preconditions == nil
	if err != nil && !implicit || len(options.DryRun) > 0 {
		return object, gone, err
	}
	hadContents, failure := n.empty(ctx, name)
	switch {
	case failure != nil:
		return nil, false, failure
	case implicit && hadContents:
		return &metav1.Status{Status: metav1.StatusSuccess, Details: &metav1.StatusDetails{Name: name, Kind: "namespaces"}}, true, nil
	}
	return n.store.Delete(ctx, name, validate, options)
}

// DeleteCollection is refused, as in a cluster.
func (n *namespaceStore) DeleteCollection(context.Context, rest.ValidateObjectFunc, *metav1.DeleteOptions, *internalversion.ListOptions) (runtime.Object, error) {
	return nil, apierrors.NewMethodNotSupported(n.DefaultQualifiedResource, "deletecollection")
}

func (n *namespaceStore) empty(ctx context.Context, name string) (hadContents bool, err error) {
	hadContents, err = n.emptyCustom(ctx, name)
	if err != nil {
		return false, err
	}
	for _, s := range n.contents {
		deleted, err := s.DeleteCollection(request.WithNamespace(ctx, name), rest.ValidateAllObjectFunc, &metav1.DeleteOptions{}, nil)
		if err != nil {
			return false, err
		}
		hadContents = hadContents || meta.LenList(deleted) > 0
	}
	return hadContents, nil
}
