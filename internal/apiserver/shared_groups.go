package apiserver

import (
	"net/http"
	"slices"
	"strings"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/client-go/discovery"
)

// This file serves a CRD in a built-in group, which the group's own routes and discovery would hide.
// Format 1 had few built-in kinds, so it may hold such CRDs, also in place of a built-in resource.

// servesAsCRD reports whether a CRD serves a resource of a built-in group.
func (s *Server) servesAsCRD(resource schema.GroupVersionResource) bool {
	if !s.kinds.HasGroup(resource.Group) {
		return false
	}
	crd, err := s.api.Informers.Apiextensions().V1().CustomResourceDefinitions().Lister().Get(resource.GroupResource().String())
	return err == nil && apihelpers.HasServedCRDVersion(crd, resource.Version)
}

// discoverShared returns the resources of a built-in group with those of its CRDs, and whether it has any CRD.
func (s *Server) discoverShared(name string) (group apidiscoveryv2.APIGroupDiscovery, hasCRD bool) {
	group = *(&apidiscoveryv2.APIGroupDiscovery{ObjectMeta: metav1.ObjectMeta{Name: name}, Versions: s.kinds.Discovery[name]}).DeepCopy()
	for _, crd := range s.knownCRDs() {
		if crd.Spec.Group != name || !apihelpers.IsCRDConditionTrue(crd, extv1.Established) {
			continue
		}
		hasCRD = true
		for _, version := range servedVersions(crd) {
			i := slices.IndexFunc(group.Versions, func(v apidiscoveryv2.APIVersionDiscovery) bool { return v.Version == version })
			if i < 0 {
				i, group.Versions = len(group.Versions), append(group.Versions, apidiscoveryv2.APIVersionDiscovery{Version: version, Freshness: apidiscoveryv2.DiscoveryFreshnessCurrent})
			}
			own := discoverCRD(crd, version)
			isReplaced := func(r apidiscoveryv2.APIResourceDiscovery) bool { return r.Resource == own.Resource }
			group.Versions[i].Resources = append(slices.DeleteFunc(group.Versions[i].Resources, isReplaced), own)
		}
	}
	return group, hasCRD
}

func discoverCRD(crd *extv1.CustomResourceDefinition, version string) apidiscoveryv2.APIResourceDiscovery {
	names := crd.Status.AcceptedNames
	resource := apidiscoveryv2.APIResourceDiscovery{
		Resource: names.Plural, SingularResource: names.Singular, ShortNames: names.ShortNames, Categories: names.Categories,
		ResponseKind: &metav1.GroupVersionKind{Group: crd.Spec.Group, Version: version, Kind: names.Kind},
		Scope:        apidiscoveryv2.ResourceScope(crd.Spec.Scope),
		Verbs:        []string{"delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"},
	}
	add := func(name string, kind *metav1.GroupVersionKind) {
		resource.Subresources = append(resource.Subresources, apidiscoveryv2.APISubresourceDiscovery{Subresource: name, ResponseKind: kind, Verbs: []string{"get", "patch", "update"}})
	}
	subresources, _ := apihelpers.GetSubresourcesForVersion(crd, version) // the CRD has this version
	if subresources != nil && subresources.Status != nil {
		add("status", resource.ResponseKind)
	}
	if subresources != nil && subresources.Scale != nil {
		add("scale", &metav1.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"})
	}
	return resource
}

func plainFormOf(group apidiscoveryv2.APIGroupDiscovery) (*metav1.APIGroup, map[schema.GroupVersion]*metav1.APIResourceList) {
	groups, resources, _ := discovery.SplitGroupsAndResources(apidiscoveryv2.APIGroupDiscoveryList{Items: []apidiscoveryv2.APIGroupDiscovery{group}})
	return &groups.Groups[0], resources
}

// listShared keeps both forms of /apis current for a built-in group. Upstream adds the versions that only CRDs have.
func (s *Server) listShared(name string) {
	group, _ := s.discoverShared(name)
	for _, version := range group.Versions[:len(s.kinds.Discovery[name])] {
		s.api.GenericAPIServer.AggregatedDiscoveryGroupManager.AddGroupVersion(name, version)
	}
	plain, _ := plainFormOf(group)
	s.api.GenericAPIServer.DiscoveryGroupManager.AddGroup(*plain)
}

// serveSharedDiscovery answers /apis/GROUP and /apis/GROUP/VERSION for a built-in group with CRDs, and reports whether it did.
func (s *Server) serveSharedDiscovery(w http.ResponseWriter, r *http.Request) bool {
	rest, isAPI := strings.CutPrefix(strings.TrimSuffix(r.URL.Path, "/"), "/apis/")
	name, version, _ := strings.Cut(rest, "/")
	if !isAPI || r.Method != http.MethodGet || !s.kinds.HasGroup(name) {
		return false
	}
	group, hasCRD := s.discoverShared(name)
	plain, resources := plainFormOf(group)
	list := resources[schema.GroupVersion{Group: name, Version: version}]
	if !hasCRD || version != "" && list == nil {
		return false
	}
	var answer runtime.Object = plain
	if version != "" {
		answer = list
	}
	responsewriters.WriteObjectNegotiated(s.api.GenericAPIServer.Serializer, negotiation.DefaultEndpointRestrictions, schema.GroupVersion{}, w, r, http.StatusOK, answer, false)
	return true
}
