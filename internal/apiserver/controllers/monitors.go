package controllers

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"

	"github.com/crdsmith/crdsmith/internal/apiserver/background"
)

// monitors gives the collector an informer for each resource. Upstream's
// factory never stops one, and so would go on asking for a CRD that is gone.
type monitors struct {
	tasks   *background.Tasks
	objects metadata.Interface
	mutex   sync.Mutex
	stops   map[schema.GroupVersionResource]context.CancelFunc
}

func newMonitors(tasks *background.Tasks, objects metadata.Interface) *monitors {
	return &monitors{tasks: tasks, objects: objects, stops: map[schema.GroupVersionResource]context.CancelFunc{}}
}

// ForResource returns an informer that runs already. A handler that is added later still sees all objects.
func (m *monitors) ForResource(resource schema.GroupVersionResource) (informers.GenericInformer, error) {
	informer := metadatainformer.NewFilteredMetadataInformer(m.objects, resource, metav1.NamespaceAll, 0, cache.Indexers{}, nil)
	ctx, stop := context.WithCancel(m.tasks.Context())
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if earlier := m.stops[resource]; earlier != nil {
		earlier()
	}
	m.stops[resource] = stop
	m.tasks.Go(func(context.Context) { informer.Informer().RunWithContext(ctx) })
	return informer, nil
}

func (*monitors) Start(<-chan struct{}) {}

func (m *monitors) keepOnly(lists []*metav1.APIResourceList) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for resource, stop := range m.stops {
		if !slices.ContainsFunc(lists, func(list *metav1.APIResourceList) bool {
			return list.GroupVersion == resource.GroupVersion().String() && list.APIResources[0].Name == resource.Resource
		}) {
			stop()
			delete(m.stops, resource)
		}
	}
}
