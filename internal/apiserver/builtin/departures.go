package builtin

import (
	"context"
	"errors"
	"net"
	"net/http"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/egressselector"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	api "k8s.io/kubernetes/pkg/apis/core"
	kubeletclient "k8s.io/kubernetes/pkg/kubelet/client"
	leases "k8s.io/kubernetes/pkg/registry/coordination/lease/storage"
	"k8s.io/kubernetes/pkg/registry/core/componentstatus"
	configmaps "k8s.io/kubernetes/pkg/registry/core/configmap/storage"
	events "k8s.io/kubernetes/pkg/registry/core/event/storage"
	namespaces "k8s.io/kubernetes/pkg/registry/core/namespace/storage"
	corerest "k8s.io/kubernetes/pkg/registry/core/rest"
	secrets "k8s.io/kubernetes/pkg/registry/core/secret/storage"

	kuberegistry "github.com/crdsmith/crdsmith/internal/kube/builtin/registry"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// noProxy keeps the server from connecting to the address of a Node or a Pod, which any test may make up.
func noProxy() corerest.ProxyConfig {
	refuse := func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("crdsmith runs no kubelet and no containers, so it has nothing to connect to")
	}
	return corerest.ProxyConfig{
		Transport: &http.Transport{DialContext: refuse},
		KubeletClientConfig: kubeletclient.KubeletClientConfig{
			PreferredAddressTypes: []string{string(corev1.NodeHostName), string(corev1.NodeInternalIP)},
			Lookup:                func(egressselector.NetworkContext) (utilnet.DialFunc, error) { return refuse, nil },
		},
	}
}

type noEndpoints struct{}

func (noEndpoints) GetEndpointSlices(string, string) ([]*discoveryv1.EndpointSlice, error) {
	return nil, nil
}

// depart changes those stores of a group that differ from upstream's.
func (k *Kinds) depart(group *genericserver.APIGroupInfo) {
	for _, stores := range group.VersionedResourcesStorageMap {
		for name, store := range stores {
			k.emulate(store)
			switch store := store.(type) {
			case *componentstatus.REST: // it would call the ports of a scheduler and a controller manager
				stores[name] = componentstatus.NewStorage(func() map[string]componentstatus.Server { return nil })
			case *namespaces.REST:
				k.namespaces = &namespaceStore{store, k}
				stores[name] = k.namespaces
			case *configmaps.REST:
				k.ratchet(store.Store)
			case *secrets.REST:
				k.ratchet(store.Store)
			case *events.REST:
				k.ratchet(store.Store)
			case *leases.REST:
				k.ratchet(store.Store)
			}
		}
	}
}

// emulate gives a store the checks of an earlier release. Upstream's stores all embed the generic one.
func (k *Kinds) emulate(store rest.Storage) {
	value := reflect.Indirect(reflect.ValueOf(store))
	if k.Release == release.Newest || value.Kind() != reflect.Struct || !value.FieldByName("Store").IsValid() {
		return
	}
	generic, isGeneric := value.FieldByName("Store").Interface().(*registry.Store)
	if !isGeneric {
		return
	}
	// A subresource has a strategy of its own for updates.
	if strategy, isWhole := generic.CreateStrategy.(rest.RESTCreateUpdateStrategy); isWhole && reflect.TypeOf(strategy) == reflect.TypeOf(generic.UpdateStrategy) {
		earlier := kuberegistry.OnRelease(k.Release, k.FeatureGates, reflect.TypeOf(store.New()).Elem().Name(), strategy)
		generic.CreateStrategy, generic.UpdateStrategy = earlier, earlier
	}
}

// ratchet lets an object that format 1 stored without validation be updated, and so lose its finalizers.
func (k *Kinds) ratchet(store *registry.Store) {
	if k.Storage.WasFormat1() {
		store.UpdateStrategy = ratcheting{store.UpdateStrategy}
	}
}

type ratcheting struct{ rest.RESTUpdateStrategy }

// ValidateUpdate leaves out the errors that the stored object has too.
func (r ratcheting) ValidateUpdate(ctx context.Context, object, old runtime.Object) field.ErrorList {
	errs := kuberegistry.OwnUpdateErrors(ctx, object, old, r.RESTUpdateStrategy)
	if len(errs) == 0 {
		return nil
	}
	stored := rest.ValidateUpdate(ctx, old.DeepCopyObject(), old, r.RESTUpdateStrategy)
	return slices.DeleteFunc(errs, func(err *field.Error) bool {
		return slices.ContainsFunc(stored, func(other *field.Error) bool { return other.Error() == err.Error() })
	})
}

// A namespaceStore has a namespace emptied before its deletion is answered.
type namespaceStore struct {
	*namespaces.REST
	kinds *Kinds
}

func (n *namespaceStore) Delete(ctx context.Context, name string, validate rest.ValidateObjectFunc, options *metav1.DeleteOptions) (runtime.Object, bool, error) {
	isDryRun := options != nil && len(options.DryRun) > 0
	object, isGone, err := n.REST.Delete(ctx, name, validate, options)
	// Objects can be in a namespace that was never created itself.
	if apierrors.IsNotFound(err) && n.kinds.HoldsObjects != nil && !isDryRun && (options == nil || options.Preconditions == nil) {
		if isUsed, failure := n.kinds.HoldsObjects(name); failure != nil {
			return nil, false, apierrors.NewInternalError(failure)
		} else if isUsed {
			if err = createAll(ctx, n.kinds.Client.CoreV1().Namespaces().Create, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}); err == nil {
				object, isGone, err = n.REST.Delete(ctx, name, validate, options)
			}
		}
	}
	if err == nil && !isGone && !isDryRun && n.kinds.Terminate != nil {
		n.kinds.Terminate(name)
	}
	return object, isGone, err
}

// Namespace reads a namespace from the storage, so that the answer never lags behind a write.
func (k *Kinds) Namespace(ctx context.Context, name string) (*corev1.Namespace, error) {
	if k.namespaces == nil {
		return nil, apierrors.NewNotFound(core("namespaces"), name)
	}
	stored, err := k.namespaces.Get(request.WithNamespace(ctx, metav1.NamespaceNone), name, &metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	var namespace corev1.Namespace
	return &namespace, legacyscheme.Scheme.Convert(stored.(*api.Namespace), &namespace, nil)
}
