package controllers

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/namespace/deletion"

	"github.com/crdsmith/crdsmith/internal/apiserver/builtin"
)

const (
	// firstPassTimeout bounds how long the deletion of a namespace waits for its contents to go.
	firstPassTimeout = 5 * time.Second
	firstRetry       = 20 * time.Millisecond
	longestRetry     = time.Second
)

// A Terminator empties the namespaces that are marked for deletion. Upstream's
// controller would wait five seconds first, and then list every resource that the server has.
type Terminator struct {
	Config
	client  kubernetes.Interface
	objects metadata.Interface
}

// NewTerminator starts nothing.
func NewTerminator(config Config) (*Terminator, error) {
	client, objects, err := config.clientsFor(accountPrefix + "namespace-controller")
	return &Terminator{config, client, objects}, err
}

// Resume goes on with the namespaces that an earlier run left terminating.
func (t *Terminator) Resume(ctx context.Context) {
	selector := fields.OneTermEqualSelector("status.phase", string(corev1.NamespaceTerminating))
	list, err := t.client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{FieldSelector: selector.String()})
	if err != nil {
		klog.ErrorS(err, "cannot list the terminating namespaces")
		return
	}
	for _, namespace := range list.Items {
		t.Terminate(namespace.Name)
	}
}

// Terminate returns after one pass over a namespace. It goes on in the background while finalizers hold something back.
func (t *Terminator) Terminate(namespace string) {
	passed := make(chan struct{})
	pass := sync.OnceFunc(func() { close(passed) })
	t.Tasks.Go(func(ctx context.Context) {
		defer pass()
		for delay := firstRetry; t.empty(ctx, namespace) != nil; delay = min(2*delay, longestRetry) {
			pass()
			select {
			case <-time.After(delay):
			case <-ctx.Done():
				return
			}
		}
	})
	select {
	case <-passed:
	case <-t.Tasks.Context().Done():
	case <-time.After(firstPassTimeout):
	}
}

func (t *Terminator) empty(ctx context.Context, namespace string) error {
	contents, err := t.contents(ctx, namespace)
	if err != nil {
		return err
	}
	discover := func() ([]*metav1.APIResourceList, error) { return asDiscovered(contents), nil }
	core := t.client.CoreV1()
	return deletion.NewNamespacedResourcesDeleter(ctx, core.Namespaces(), t.objects, core, discover, corev1.FinalizerKubernetes).Delete(ctx, namespace)
}

// contents asks the storage, since asking the server would make it compile every CRD, used or not.
func (t *Terminator) contents(ctx context.Context, namespace string) (found []builtin.Resource, _ error) {
	for _, r := range t.Stored() {
		if !r.Namespaced {
			continue
		}
		if isThere, err := t.Storage.HasObjects(ctx, r.GroupResource(), namespace); err != nil {
			return nil, err
		} else if isThere {
			found = append(found, r)
		}
	}
	return found, nil
}

// HoldsObjects reports whether any object is in the namespace.
func (t *Terminator) HoldsObjects(namespace string) (bool, error) {
	contents, err := t.contents(t.Tasks.Context(), namespace)
	return len(contents) > 0, err
}
