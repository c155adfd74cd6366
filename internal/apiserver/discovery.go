package apiserver

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/tools/cache"
)

// crdChanged takes an event of the informer.
func (s *Server) crdChanged(object any) {
	if missed, isTombstone := object.(cache.DeletedFinalStateUnknown); isTombstone {
		object = missed.Obj
	}
	if crd, isCRD := object.(*extv1.CustomResourceDefinition); isCRD {
		s.listGroup(crd.Spec.Group)
	}
	s.publisher.Notify()
	s.mapper.Reset()
	if s.collector != nil {
		s.collector.ResourcesChanged()
	}
}

// listGroup keeps the plain form of /apis current. Upstream feeds only the aggregated one.
func (s *Server) listGroup(name string) {
	if name == extv1.GroupName {
		return
	}
	if s.kinds.HasGroup(name) {
		s.listShared(name)
		return
	}
	var versions []string
	for _, crd := range s.knownCRDs() {
		if crd.Spec.Group == name && apihelpers.IsCRDConditionTrue(crd, extv1.Established) {
			versions = append(versions, servedVersions(crd)...)
		}
	}
	groups := s.api.GenericAPIServer.DiscoveryGroupManager
	if len(versions) == 0 {
		groups.RemoveGroup(name)
		return
	}
	slices.SortFunc(versions, func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) })
	group := metav1.APIGroup{Name: name}
	for _, v := range slices.Compact(versions) {
		group.Versions = append(group.Versions, metav1.GroupVersionForDiscovery{GroupVersion: name + "/" + v, Version: v})
	}
	group.PreferredVersion = group.Versions[0]
	groups.AddGroup(group)
}

// servedVersions lists the storage version first, since it needs no conversion.
func servedVersions(crd *extv1.CustomResourceDefinition) []string {
	var names []string
	for _, v := range crd.Spec.Versions {
		if v.Served && v.Storage {
			names = slices.Insert(names, 0, v.Name)
		} else if v.Served {
			names = append(names, v.Name)
		}
	}
	return names
}
