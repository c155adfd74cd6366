// Package controllers runs those of Kubernetes' controllers that make deletion work:
// the garbage collector (collector.go, monitors.go) and the deleter of a namespace's
// contents (namespaces.go). Each starts when it first has something to do.
package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/volume/pvcprotection"

	"github.com/crdsmith/crdsmith/internal/apiserver/background"
	"github.com/crdsmith/crdsmith/internal/apiserver/builtin"
	"github.com/crdsmith/crdsmith/internal/apiserver/etcd"
)

// Config is what the controllers need of the server.
type Config struct {
	Tasks     *background.Tasks
	Storage   *etcd.Storage
	Informers informers.SharedInformerFactory
	Mapper    meta.ResettableRESTMapper
	// Stored lists each resource that has objects of its own once, in the version that needs no conversion.
	Stored func() []builtin.Resource
	// As returns the configuration for a privileged user of that name.
	As func(user string) *rest.Config
}

// accountPrefix starts the names under which a cluster runs its controllers, and which webhooks may know.
const accountPrefix = "system:serviceaccount:kube-system:"

func (c Config) clientsFor(user string) (kubernetes.Interface, metadata.Interface, error) {
	config := c.As(user)
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, nil, err
	}
	objects, err := metadata.NewForConfig(config)
	return client, objects, err
}

// asDiscovered gives resources the form in which upstream's controllers take them. They need at least one, so it adds ConfigMaps.
func asDiscovered(resources []builtin.Resource) (lists []*metav1.APIResourceList) {
	configMaps := builtin.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("configmaps"), Namespaced: true}
	for _, r := range append(resources, configMaps) {
		lists = append(lists, &metav1.APIResourceList{GroupVersion: r.GroupVersion().String(), APIResources: []metav1.APIResource{
			{Name: r.Resource, Namespaced: r.Namespaced, Verbs: []string{"list", "watch", "delete", "deletecollection"}},
		}})
	}
	return lists
}

// ReleaseClaims returns a plugin that admits everything. At the first deletion of a PersistentVolumeClaim, it
// starts the controller that removes the finalizer which admission gives each. Without that none would ever go.
func ReleaseClaims(config Config) admission.Interface {
	return claims{admission.NewHandler(admission.Delete), background.Once(func() error {
		client, _, err := config.clientsFor(accountPrefix + "pvc-protection-controller")
		if err != nil {
			return err
		}
		kinds := config.Informers.Core().V1()
		controller, err := pvcprotection.NewPVCProtectionController(klog.Background(), kinds.PersistentVolumeClaims(), kinds.Pods(), client)
		if err != nil {
			return err
		}
		err = config.Tasks.Sync(config.Informers)
		config.Tasks.Go(func(ctx context.Context) { controller.Run(ctx, 1) })
		return err
	})}
}

type claims struct {
	*admission.Handler
	start func() error
}

func (c claims) Validate(_ context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	if request.GetResource().GroupResource() == corev1.Resource("persistentvolumeclaims") {
		return c.start()
	}
	return nil
}
