package etcd

import (
	"context"
	"path"
	"sync"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/etcd3"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/apiserver/pkg/storage/value/encrypt/identity"
	"k8s.io/client-go/tools/cache"
)

// Stores returns the source of each resource's store, for objects in the
// codec's encoding. Upstream's would open a connection and a watch cache for
// each resource, which cost memory and delay its first request.
func (s *Storage) Stores(codec runtime.Codec) generic.RESTOptionsGetter { return stores{s, codec} }

type stores struct {
	*Storage
	codec runtime.Codec
}

func (s stores) GetRESTOptions(resource schema.GroupResource, _ runtime.Object) (generic.RESTOptions, error) {
	return generic.RESTOptions{
		StorageConfig:  storagebackend.NewDefaultConfig(keyPrefix, s.codec).ForResource(resource),
		ResourcePrefix: path.Join(resource.Group, resource.Resource),
		Decorator:      s.newStore,
		// No garbage collector runs that would remove its finalizers again.
		EnableGarbageCollection: false,
		DeleteCollectionWorkers: 4,
	}, nil
}

func (s stores) newStore(config *storagebackend.ConfigForResource, resourcePrefix string, _ func(runtime.Object) (string, error),
	newObject, newList func() runtime.Object, _ storage.AttrFunc, _ storage.IndexerFuncs, _ *cache.Indexers,
) (storage.Interface, factory.DestroyFunc, error) {
	versioner := storage.APIObjectVersioner{}
	store, err := etcd3.New(s.client, s.compactor, config.Codec, newObject, newList, config.Prefix, resourcePrefix, config.GroupResource,
		identity.NewEncryptCheckTransformer(), config.LeaseManagerConfig, etcd3.NewDefaultDecoder(config.Codec, versioner), versioner)
	if err != nil {
		return nil, nil, err
	}
	s.inUse.Add(1)
	return store, sync.OnceFunc(func() {
		store.Close()
		s.inUse.Done()
	}), nil
}

// HasObjects reports whether a namespace holds any object of the resource.
func (s *Storage) HasObjects(ctx context.Context, resource schema.GroupResource, namespace string) (bool, error) {
	prefix := path.Join(keyPrefix, resource.Group, resource.Resource, namespace) + "/"
	answer, err := s.client.KV.Get(ctx, prefix, clientv3.WithPrefix(), clientv3.WithCountOnly())
	return err == nil && answer.Count > 0, err
}
