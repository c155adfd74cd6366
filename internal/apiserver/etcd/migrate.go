package etcd

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// wasFormat1Key exists in a storage that was migrated.
	wasFormat1Key = keyPrefix + "/was-format-1"
	// keptPrefix starts a key for each object whose owners were all gone in format 1. The value lists those owners.
	keptPrefix = keyPrefix + "/kept-dependents/"

	namespacePrefix   = keyPrefix + "/namespaces/"
	eventPrefix       = keyPrefix + "/events/"
	formerEventPrefix = keyPrefix + "/events.k8s.io/events/"
)

// migrate turns format 1 into format 2. Each step can be repeated, so a crash
// on the way loses nothing: the caller records the new version only afterwards.
func (s *Storage) migrate(ctx context.Context) error {
	objects := map[types.UID]*metav1.PartialObjectMetadata{}
	err := s.eachEntry(ctx, func(entry *mvccpb.KeyValue) error {
		var object metav1.PartialObjectMetadata
		if json.Unmarshal(entry.Value, &object) != nil || object.UID == "" {
			return nil // one of the storage's own keys
		}
		objects[object.UID] = &metav1.PartialObjectMetadata{TypeMeta: object.TypeMeta, ObjectMeta: metav1.ObjectMeta{
			Name: object.Name, Namespace: object.Namespace, OwnerReferences: object.OwnerReferences,
		}}
		switch key := string(entry.Key); {
		case strings.HasPrefix(key, namespacePrefix):
			return s.addNamespaceFinalizer(ctx, entry)
		case strings.HasPrefix(key, formerEventPrefix):
			return s.moveEvent(ctx, entry)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for uid, object := range objects {
		exists := func(reference metav1.OwnerReference) bool {
			return isOwner(objects[reference.UID], reference, object.Namespace)
		}
		if len(object.OwnerReferences) > 0 && !slices.ContainsFunc(object.OwnerReferences, exists) {
			if _, err := s.client.Put(ctx, keptPrefix+string(uid), ownersOf(object)); err != nil {
				return err
			}
		}
	}
	_, err = s.client.Put(ctx, wasFormat1Key, "true")
	return err
}

// isOwner reports whether the garbage collector would find the object by the reference.
func isOwner(object *metav1.PartialObjectMetadata, reference metav1.OwnerReference, namespace string) bool {
	named := metav1.TypeMeta{APIVersion: reference.APIVersion, Kind: reference.Kind}
	return object != nil && object.Name == reference.Name && (object.Namespace == "" || object.Namespace == namespace) &&
		object.GroupVersionKind().GroupKind() == named.GroupVersionKind().GroupKind()
}

func ownersOf(object metav1.Object) string {
	var owners []string
	for _, reference := range object.GetOwnerReferences() {
		owners = append(owners, string(reference.UID))
	}
	return strings.Join(owners, ",")
}

func (s *Storage) eachEntry(ctx context.Context, visit func(*mvccpb.KeyValue) error) error {
	const pageSize = 200
	for from := keyPrefix + "/"; ; {
		page, err := s.client.KV.Get(ctx, from, clientv3.WithRange(clientv3.GetPrefixRangeEnd(keyPrefix+"/")), clientv3.WithLimit(pageSize))
		if err != nil {
			return err
		}
		for _, entry := range page.Kvs {
			if err := visit(entry); err != nil {
				return fmt.Errorf("%s: %w", entry.Key, err)
			}
			from = string(entry.Key) + "\x00"
		}
		if !page.More {
			return nil
		}
	}
}

func unchanged(entry *mvccpb.KeyValue) clientv3.Cmp {
	return clientv3.Compare(clientv3.ModRevision(string(entry.Key)), "=", entry.ModRevision)
}

// addNamespaceFinalizer gives a namespace the finalizer without which its deletion would leave its contents behind.
func (s *Storage) addNamespaceFinalizer(ctx context.Context, entry *mvccpb.KeyValue) error {
	var namespace corev1.Namespace
	if err := json.Unmarshal(entry.Value, &namespace); err != nil || slices.Contains(namespace.Spec.Finalizers, corev1.FinalizerKubernetes) {
		return err
	}
	if namespace.DeletionTimestamp != nil {
		return nil // its contents went when it was deleted, and what is there now came later
	}
	namespace.Spec.Finalizers = append(namespace.Spec.Finalizers, corev1.FinalizerKubernetes)
	text, err := json.Marshal(namespace)
	if err == nil {
		_, err = s.client.Txn(ctx).If(unchanged(entry)).Then(clientv3.OpPut(string(entry.Key), string(text))).Commit()
	}
	return err
}

// moveEvent puts an Event of events.k8s.io among those of the core group, whose store reads both forms.
// If one there has its name, it gets its UID as a suffix.
func (s *Storage) moveEvent(ctx context.Context, entry *mvccpb.KeyValue) error {
	var event eventsv1.Event
	if err := json.Unmarshal(entry.Value, &event); err != nil {
		return err
	}
	for _, event.Name = range []string{event.Name, event.Name + "." + string(event.UID)} {
		text, err := json.Marshal(event)
		if err != nil {
			return err
		}
		key := eventPrefix + event.Namespace + "/" + event.Name
		answer, err := s.client.Txn(ctx).If(unchanged(entry), clientv3.Compare(clientv3.Version(key), "=", 0)).
			Then(clientv3.OpPut(key, string(text), clientv3.WithLease(clientv3.LeaseID(entry.Lease))), clientv3.OpDelete(string(entry.Key))).Commit()
		if err != nil || answer.Succeeded {
			return err
		}
	}
	return nil // it has expired, or a replica has moved it
}

// WasFormat1 reports whether the storage may hold built-in objects that were never validated.
func (s *Storage) WasFormat1() bool {
	_, was := s.prefixes.Load(strings.TrimPrefix(wasFormat1Key, keyPrefix+"/"))
	return was
}

// KeepsDependent reports whether an object still has the owners that were gone in format 1 already.
func (s *Storage) KeepsDependent(ctx context.Context, object metav1.Object) (bool, error) {
	if !s.WasFormat1() {
		return false, nil
	}
	answer, err := s.client.KV.Get(ctx, keptPrefix+string(object.GetUID()))
	return err == nil && len(answer.Kvs) > 0 && string(answer.Kvs[0].Value) == ownersOf(object), err
}
