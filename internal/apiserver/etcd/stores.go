package etcd

import (
	"context"
	"path"
	"strings"
	"sync"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.opentelemetry.io/otel/trace/noop"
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

// Backend describes the storage to upstream's code that opens a connection of its own, as the allocator of node ports does.
func (s *Storage) Backend() storagebackend.Config {
	config := *storagebackend.NewDefaultConfig(keyPrefix, nil)
	config.Transport, config.CompactionInterval = s.transport, 0
	config.Transport.TracerProvider = noop.NewTracerProvider()
	return config
}

// Stores returns the source of each resource's store, for objects in the codec's encoding.
func (s *Storage) Stores(codec runtime.Codec) generic.RESTOptionsGetter {
	return s.StoresOf(func(resource schema.GroupResource, _ runtime.Object) (*storagebackend.ConfigForResource, error) {
		return storagebackend.NewDefaultConfig(keyPrefix, codec).ForResource(resource), nil
	})
}

// StoresOf is Stores for resources that each have their own encoding. Upstream's would open
// a connection and a watch cache for each resource, which cost memory and delay its first request.
func (s *Storage) StoresOf(configure func(schema.GroupResource, runtime.Object) (*storagebackend.ConfigForResource, error)) generic.RESTOptionsGetter {
	return stores{s, configure}
}

type stores struct {
	*Storage
	configure func(schema.GroupResource, runtime.Object) (*storagebackend.ConfigForResource, error)
}

func (s stores) GetRESTOptions(resource schema.GroupResource, example runtime.Object) (generic.RESTOptions, error) {
	config, err := s.configure(resource, example)
	return generic.RESTOptions{
		StorageConfig: config, ResourcePrefix: prefixOf(resource), Decorator: s.newStore,
		EnableGarbageCollection: true, DeleteCollectionWorkers: 4,
	}, err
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
	return notingStore{store, &s.usage, strings.TrimPrefix(resourcePrefix, "/")}, sync.OnceFunc(func() {
		store.Close()
		s.inUse.Done()
	}), nil
}

// HasObjects reports whether a namespace holds any object of the resource.
func (s *Storage) HasObjects(ctx context.Context, resource schema.GroupResource, namespace string) (bool, error) {
	if !s.IsUsed(resource) {
		return false, nil
	}
	prefix := path.Join(keyPrefix, prefixOf(resource), namespace) + "/"
	answer, err := s.client.KV.Get(ctx, prefix, clientv3.WithPrefix(), clientv3.WithCountOnly())
	return err == nil && answer.Count > 0, err
}

// Add stores an encoded object of a cluster-wide resource past the API. It reports false if one has the name.
func (s *Storage) Add(ctx context.Context, resource schema.GroupResource, name string, encoded []byte) (bool, error) {
	key := path.Join(keyPrefix, prefixOf(resource), name)
	s.note(prefixOf(resource))
	answer, err := s.client.Txn(ctx).If(clientv3.Compare(clientv3.Version(key), "=", 0)).Then(clientv3.OpPut(key, string(encoded))).Commit()
	return err == nil && answer.Succeeded, err
}
