package admit

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core"
	corev1informers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	corev1listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/crdsmith/crdsmith/internal/apiserver/builtin"
)

// namespaces is what the plugins see of them: the stored state, with no informer that could lag.
// Unless they are required, one that was never created looks like a new one.
type namespaces struct {
	kinds       *builtin.Kinds
	areRequired bool
}

func (n namespaces) Get(name string) (*corev1.Namespace, error) {
	if n.areRequired {
		if err := n.kinds.Seed(corev1.Resource("namespaces")); err != nil {
			return nil, err
		}
	}
	namespace, err := n.kinds.Namespace(n.kinds.Tasks.Context(), name)
	if apierrors.IsNotFound(err) && !n.areRequired {
		metadata := metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}
		return &corev1.Namespace{ObjectMeta: metadata, Status: corev1.NamespaceStatus{Phase: corev1.NamespaceActive}}, nil
	}
	return namespace, err
}

func (n namespaces) List(selector labels.Selector) (all []*corev1.Namespace, _ error) {
	list, err := n.kinds.Client.CoreV1().Namespaces().List(n.kinds.Tasks.Context(), metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, err
	}
	for i := range list.Items {
		all = append(all, &list.Items[i])
	}
	return all, nil
}

// The types below put that view into the informers and the client that the plugins are given.

type factory struct {
	informers.SharedInformerFactory
	view namespaces
}

func (f factory) Core() coreinformers.Interface {
	return coreGroup{f.SharedInformerFactory.Core(), f.view}
}

type coreGroup struct {
	coreinformers.Interface
	view namespaces
}

func (g coreGroup) V1() corev1informers.Interface { return coreVersion{g.Interface.V1(), g.view} }

type coreVersion struct {
	corev1informers.Interface
	view namespaces
}

func (v coreVersion) Namespaces() corev1informers.TypedNamespaceInformer {
	return namespaceInformer{v.Interface.Namespaces(), v.view}
}

type namespaceInformer struct {
	corev1informers.TypedNamespaceInformer
	view namespaces
}

func (i namespaceInformer) Lister() corev1listers.NamespaceLister { return i.view }

// Informer is only ever asked whether it has synced.
func (namespaceInformer) Informer() cache.SharedIndexInformer { return synced{} }

type synced struct{ cache.SharedIndexInformer }

func (synced) HasSynced() bool { return true }

type client struct {
	kubernetes.Interface
	view namespaces
}

func (c client) CoreV1() corev1client.CoreV1Interface {
	return coreClient{c.Interface.CoreV1(), c.view}
}

type coreClient struct {
	corev1client.CoreV1Interface
	view namespaces
}

func (c coreClient) Namespaces() corev1client.NamespaceInterface {
	return namespaceClient{c.CoreV1Interface.Namespaces(), c.view}
}

type namespaceClient struct {
	corev1client.NamespaceInterface
	view namespaces
}

func (c namespaceClient) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.Namespace, error) {
	return c.view.Get(name)
}
