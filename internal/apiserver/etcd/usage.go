package etcd

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/storage"
)

// usage knows which resources have had objects, so that the server can leave out what only the others need.
type usage struct {
	prefixes sync.Map // the first part, and the first two parts, of each key
	// OnResource, if set, is called when a resource may have got its first object.
	OnResource func()
	// OnGarbage, if set, is called when an object may have an owner, or may wait for the garbage collector.
	OnGarbage func()
}

func prefixOf(resource schema.GroupResource) string {
	return path.Join(resource.Group, resource.Resource)
}

// IsUsed reports whether a resource has objects, or has had some since the start.
func (u *usage) IsUsed(resource schema.GroupResource) bool {
	_, isUsed := u.prefixes.Load(prefixOf(resource))
	return isUsed
}

func (u *usage) note(prefix string) {
	if _, isKnown := u.prefixes.LoadOrStore(prefix, true); !isKnown && u.OnResource != nil {
		u.OnResource()
	}
}

// noteKey cannot tell a group from a resource of the core group, so it notes both readings.
func (u *usage) noteKey(key []byte) {
	parts := strings.SplitN(strings.TrimPrefix(string(key), keyPrefix+"/"), "/", 3)
	u.note(parts[0])
	if len(parts) == 3 {
		u.note(parts[0] + "/" + parts[1])
	}
}

// readUsage returns the revision that it has seen.
func (s *Storage) readUsage(ctx context.Context) (int64, error) {
	answer, err := s.client.KV.Get(ctx, keyPrefix+"/", clientv3.WithPrefix(), clientv3.WithKeysOnly())
	if err != nil {
		return 0, err
	}
	for _, entry := range answer.Kvs {
		s.noteKey(entry.Key)
	}
	return answer.Header.Revision, nil
}

var collectorFinalizers = []string{metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents}

// FollowReplicas notes what other servers write, until the context ends.
func (s *Storage) FollowReplicas(ctx context.Context) {
	for {
		if revision, err := s.readUsage(ctx); err == nil {
			for answer := range s.client.Watch(ctx, keyPrefix+"/", clientv3.WithPrefix(), clientv3.WithRev(revision+1), clientv3.WithFilterDelete()) {
				for _, event := range answer.Events {
					s.noteKey(event.Kv.Key)
					if bytes.Contains(event.Kv.Value, []byte(`"ownerReferences"`)) && s.OnGarbage != nil {
						s.OnGarbage()
					}
				}
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

// A notingStore reports its writes.
type notingStore struct {
	storage.Interface
	usage  *usage
	prefix string
}

func (n notingStore) Create(ctx context.Context, key string, object, out runtime.Object, ttl uint64) error {
	n.usage.note(n.prefix)
	n.noteGarbage(object)
	return n.Interface.Create(ctx, key, object, out, ttl)
}

func (n notingStore) GuaranteedUpdate(ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, update storage.UpdateFunc, cached runtime.Object,
) error {
	err := n.Interface.GuaranteedUpdate(ctx, key, out, ignoreNotFound, preconditions, update, cached)
	if err == nil {
		n.usage.note(n.prefix) // an update may create
		n.noteGarbage(out)
	}
	return err
}

func (n notingStore) noteGarbage(object runtime.Object) {
	metadata, err := meta.Accessor(object)
	if err != nil || n.usage.OnGarbage == nil {
		return
	}
	waits := slices.ContainsFunc(metadata.GetFinalizers(), func(name string) bool { return slices.Contains(collectorFinalizers, name) })
	if waits || len(metadata.GetOwnerReferences()) > 0 {
		n.usage.OnGarbage()
	}
}
