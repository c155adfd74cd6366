package builtin

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	apiregistration "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	apiregistrationbeta "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1beta1"

	"github.com/crdsmith/crdsmith/internal/kube/release"
)

const definitionGroup = "apiextensions.k8s.io"

// A Kind is one API version of a built-in kind.
type Kind struct {
	schema.GroupVersionKind
	// Resource is empty for what is only sent to a subresource, as a Scale is.
	Resource   string
	Namespaced bool
	// Type is nil once k8s.io/api has dropped it.
	Type reflect.Type
	// Releases are those that can serve it.
	Releases release.Set
}

// GoType returns the type that a kind is decoded into, or nil.
func GoType(kind schema.GroupVersionKind) reflect.Type {
	switch kind {
	case apiregistration.SchemeGroupVersion.WithKind("APIService"):
		return reflect.TypeFor[apiregistration.APIService]()
	case apiregistrationbeta.SchemeGroupVersion.WithKind("APIService"):
		return reflect.TypeFor[apiregistrationbeta.APIService]()
	}
	goType := scheme.Scheme.AllKnownTypes()[kind]
	// Helm adds CRDs to this scheme in programs that link it.
	if goType == nil || kind.Group == definitionGroup || !reflect.PointerTo(goType).Implements(reflect.TypeFor[metav1.Object]()) {
		return nil
	}
	return goType
}

var versionsByKind = sync.OnceValue(func() map[string][]*Kind {
	byKind, isListed := map[string][]*Kind{}, map[schema.GroupKind]bool{}
	for columns, releases := range rows("kinds") {
		kind := schema.FromAPIVersionAndKind(columns[0], columns[1])
		isListed[kind.GroupKind()] = true
		byKind[kind.Kind] = append(byKind[kind.Kind], &Kind{kind, columns[2], columns[3] == "namespaced", GoType(kind), releases})
	}
	for kind := range scheme.Scheme.AllKnownTypes() {
		if goType := GoType(kind); goType != nil && !isListed[kind.GroupKind()] {
			byKind[kind.Kind] = append(byKind[kind.Kind], &Kind{GroupVersionKind: kind, Namespaced: true, Type: goType, Releases: ^release.Set(0)})
		}
	}
	return byKind
})

// All yields the built-in kinds that some release can serve, in no order.
func All() iter.Seq[*Kind] {
	return slices.Values(slices.Concat(slices.Collect(maps.Values(versionsByKind()))...))
}

// Find returns a built-in kind that some release can serve, or nil.
func Find(apiVersion, kind string) *Kind {
	wanted := schema.FromAPIVersionAndKind(apiVersion, kind)
	for _, k := range versionsByKind()[kind] {
		if k.GroupVersionKind == wanted {
			return k
		}
	}
	return nil
}

// Kinds returns the names of a group's kinds, in no order and with repeats.
func Kinds(group string) (names []string) {
	for name, versions := range versionsByKind() {
		for _, k := range versions {
			if k.Group == group {
				names = append(names, name)
			}
		}
	}
	return names
}

// movedTo returns the group of the kind's replacement, if upstream names one.
func (k *Kind) movedTo() string {
	type replaced interface {
		APILifecycleReplacement() schema.GroupVersionKind
	}
	if k.Type != nil {
		if object, isReplaced := reflect.New(k.Type).Interface().(replaced); isReplaced {
			return object.APILifecycleReplacement().Group
		}
	}
	return ""
}

// OfType returns the kind that a Go type of k8s.io/api stands for, or nil.
func OfType(t reflect.Type) *Kind {
	for _, k := range versionsByKind()[t.Name()] {
		if k.Type == t {
			return k
		}
	}
	return nil
}
