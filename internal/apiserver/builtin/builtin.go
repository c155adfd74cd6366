// Package builtin serves the few built-in kinds that Helm and controllers
// cannot do without, as plain storage.
//
// The parts are:
//
//   - the kinds and their stores (builtin.go)
//   - validation and defaults (strategy.go)
//   - deleting a namespace with its contents (namespace.go)
//   - the columns of kubectl get (table.go)
//   - OpenAPI definitions (definitions.go)
package builtin

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// A kind is one built-in resource.
type kind struct {
	schema.GroupVersionResource
	object, list runtime.Object
	shortName    string
	validName    apivalidation.ValidateNameFunc
	// selectable lists the fields that selectors may name, besides name and namespace.
	selectable []string
}

func kinds() []kind {
	core := corev1.SchemeGroupVersion.WithResource
	eventFields := func(object string) []string {
		fields := []string{"reason", "type"}
		for _, name := range []string{"kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath"} {
			fields = append(fields, object+"."+name)
		}
		return fields
	}
	return []kind{
		{core("namespaces"), &corev1.Namespace{}, &corev1.NamespaceList{}, "ns", apivalidation.ValidateNamespaceName, []string{"status.phase"}},
		{core("secrets"), &corev1.Secret{}, &corev1.SecretList{}, "", apivalidation.NameIsDNSSubdomain, []string{"type"}},
		{core("configmaps"), &corev1.ConfigMap{}, &corev1.ConfigMapList{}, "cm", apivalidation.NameIsDNSSubdomain, nil},
		{core("events"), &corev1.Event{}, &corev1.EventList{}, "ev", anyName, eventFields("involvedObject")},
		{eventsv1.SchemeGroupVersion.WithResource("events"), &eventsv1.Event{}, &eventsv1.EventList{}, "", anyName, eventFields("regarding")},
		{coordinationv1.SchemeGroupVersion.WithResource("leases"), &coordinationv1.Lease{}, &coordinationv1.LeaseList{}, "", apivalidation.NameIsDNSSubdomain, nil},
	}
}

func anyName(string, bool) []string { return nil }

func (k kind) name() string { return reflect.TypeOf(k.object).Elem().Name() }

func (k kind) namespaced() bool { return k.Resource != "namespaces" }

// NewScheme returns a scheme of the kinds. They have no internal form, so each
// type stands for both.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	for _, k := range kinds() {
		metav1.AddToGroupVersion(scheme, k.GroupVersion())
		scheme.AddKnownTypes(k.GroupVersion(), k.object, k.list)
		scheme.AddKnownTypes(schema.GroupVersion{Group: k.Group, Version: runtime.APIVersionInternal}, k.object, k.list)
		err := errors.Join(
			scheme.SetVersionPriority(k.GroupVersion()),
			scheme.AddConversionFunc(k.object, k.object, assign),
			scheme.AddConversionFunc(k.list, k.list, assign),
			scheme.AddFieldLabelConversionFunc(k.GroupVersion().WithKind(k.name()), func(label, value string) (string, string, error) {
				if slices.Contains(k.selectable, label) {
					return label, value, nil
				}
				return runtime.DefaultMetaV1FieldSelectorConversion(label, value)
			}),
		)
		if err != nil {
			return nil, err
		}
	}
	return scheme, nil
}

func assign(from, to any, _ conversion.Scope) error {
	reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from).Elem())
	return nil
}

// Install adds the kinds to the server. empty deletes the custom resources of a
// namespace, and reports whether there were any.
func Install(server *genericserver.GenericAPIServer, scheme *runtime.Scheme, stores func(runtime.Codec) generic.RESTOptionsGetter,
	empty func(ctx context.Context, namespace string) (bool, error),
) error {
	codecs := serializer.NewCodecFactory(scheme)
	groups := map[string]*genericserver.APIGroupInfo{}
	namespaces := &namespaceStore{emptyCustom: empty}
	for _, k := range kinds() {
		store, err := k.newStore(scheme, stores(codecs.LegacyCodec(k.GroupVersion())))
		if err != nil {
			return err
		}
		if groups[k.Group] == nil {
			groups[k.Group] = new(genericserver.NewDefaultAPIGroupInfo(k.Group, scheme, runtime.NewParameterCodec(scheme), codecs))
			groups[k.Group].VersionedResourcesStorageMap[k.Version] = map[string]rest.Storage{}
		}
		resources := groups[k.Group].VersionedResourcesStorageMap[k.Version]
		if k.namespaced() {
			resources[k.Resource] = store
			namespaces.contents = append(namespaces.contents, store)
		} else {
			resources[k.Resource] = namespaces
			namespaces.store = store
		}
	}
	return errors.Join(
		server.InstallLegacyAPIGroup(genericserver.DefaultLegacyAPIPrefix, groups[corev1.GroupName]),
		server.InstallAPIGroups(groups[eventsv1.GroupName], groups[coordinationv1.GroupName]),
	)
}

type store struct {
	*registry.Store
	shortName string
}

func (s store) ShortNames() []string { return strings.Fields(s.shortName) }

func (k kind) newStore(scheme *runtime.Scheme, stores generic.RESTOptionsGetter) (store, error) {
	plain := strategy{scheme, names.SimpleNameGenerator, k}
	s := &registry.Store{
		NewFunc:                   k.object.DeepCopyObject,
		NewListFunc:               k.list.DeepCopyObject,
		DefaultQualifiedResource:  k.GroupResource(),
		SingularQualifiedResource: schema.GroupResource{Group: k.Group, Resource: strings.ToLower(k.name())},
		CreateStrategy:            plain,
		UpdateStrategy:            plain,
		DeleteStrategy:            plain,
		TableConvertor:            table{},
	}
	if k.Resource == "events" {
		s.TTLFunc = func(runtime.Object, uint64, bool) (uint64, error) { return uint64(time.Hour.Seconds()), nil }
	}
	return store{s, k.shortName}, s.CompleteWithOptions(&generic.StoreOptions{RESTOptions: stores, AttrFunc: k.attributes})
}

// attributes gives what selectors match against.
func (k kind) attributes(object runtime.Object) (labels.Set, fields.Set, error) {
	metadata, err := meta.Accessor(object)
	if err != nil {
		return nil, nil, err
	}
	values := fields.Set{"metadata.name": metadata.GetName(), "metadata.namespace": metadata.GetNamespace()}
	if len(k.selectable) > 0 {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return nil, nil, err
		}
		for _, name := range k.selectable {
			values[name] = diag.Keys(strings.Split(name, ".")...).Text(content)
		}
	}
	return metadata.GetLabels(), values, nil
}

// HasGroup reports whether a built-in kind is in the group.
func HasGroup(group string) bool {
	return slices.ContainsFunc(kinds(), func(k kind) bool { return k.Group == group })
}
