package apiserver

import (
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdsmith/crdsmith/internal/apiserver/builtin"
)

// resources lists all that the server has. The first version of a CRD is one that needs no conversion, if that is served.
func (s *Server) resources() []builtin.Resource {
	all := append(slices.Clip(s.kinds.Resources), builtin.Resource{
		GroupVersionResource: extv1.SchemeGroupVersion.WithResource(crdResource.Resource), Kind: "CustomResourceDefinition", IsStored: true,
	})
	for _, crd := range s.knownCRDs() {
		if !apihelpers.IsCRDConditionTrue(crd, extv1.Established) {
			continue
		}
		for _, version := range servedVersions(crd) {
			all = append(all, builtin.Resource{
				GroupVersionResource: schema.GroupVersionResource{Group: crd.Spec.Group, Version: version, Resource: crd.Spec.Names.Plural},
				Kind:                 crd.Spec.Names.Kind, Namespaced: crd.Spec.Scope == extv1.NamespaceScoped, IsStored: true,
			})
		}
	}
	return all
}

// storedResources lists each resource that has objects of its own once.
func (s *Server) storedResources() []builtin.Resource {
	seen := map[schema.GroupResource]bool{}
	return slices.DeleteFunc(s.resources(), func(r builtin.Resource) bool {
		isRepeat := seen[r.GroupResource()]
		seen[r.GroupResource()] = true
		return isRepeat || !r.IsStored
	})
}

// A mapper maps kinds to resources. Unlike one that reads discovery, it never lags behind the CRDs.
type mapper struct {
	resources func() []builtin.Resource
	mutex     sync.Mutex
	built     *meta.DefaultRESTMapper
}

func (m *mapper) Reset() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.built = nil
}

func (m *mapper) current() meta.RESTMapper {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.built != nil {
		return m.built
	}
	resources := m.resources()
	var versions []schema.GroupVersion
	for _, r := range resources {
		versions = append(versions, r.GroupVersion())
	}
	m.built = meta.NewDefaultRESTMapper(slices.Compact(versions))
	for _, r := range resources {
		scope := meta.RESTScopeRoot
		if r.Namespaced {
			scope = meta.RESTScopeNamespace
		}
		m.built.AddSpecific(r.GroupVersion().WithKind(r.Kind), r.GroupVersionResource, r.GroupVersionResource, scope)
	}
	return m.built
}

func (m *mapper) KindFor(r schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	return m.current().KindFor(r)
}

func (m *mapper) KindsFor(r schema.GroupVersionResource) ([]schema.GroupVersionKind, error) {
	return m.current().KindsFor(r)
}

func (m *mapper) ResourceFor(r schema.GroupVersionResource) (schema.GroupVersionResource, error) {
	return m.current().ResourceFor(r)
}

func (m *mapper) ResourcesFor(r schema.GroupVersionResource) ([]schema.GroupVersionResource, error) {
	return m.current().ResourcesFor(r)
}

func (m *mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	return m.current().RESTMapping(kind, versions...)
}

func (m *mapper) RESTMappings(kind schema.GroupKind, versions ...string) ([]*meta.RESTMapping, error) {
	return m.current().RESTMappings(kind, versions...)
}

func (m *mapper) ResourceSingularizer(resource string) (string, error) {
	return m.current().ResourceSingularizer(resource)
}
