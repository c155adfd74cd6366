// Package builtin serves Kubernetes' built-in kinds with its own storage code.
//
// The parts are:
//
//   - the groups, and what each needs of the server (providers.go)
//   - their routes and discovery (builtin.go)
//   - the schemas for server-side apply and OpenAPI, read on first use (models.go)
//   - the objects that every cluster has, created on first use (seeds.go)
//   - where the storage departs from upstream's (departures.go)
package builtin

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/endpoints"
	"k8s.io/apiserver/pkg/endpoints/discovery"
	"k8s.io/apiserver/pkg/endpoints/discovery/aggregated"
	genericserver "k8s.io/apiserver/pkg/server"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/crdsmith/crdsmith/internal/apiserver/access"
	"github.com/crdsmith/crdsmith/internal/apiserver/background"
	"github.com/crdsmith/crdsmith/internal/apiserver/etcd"
	"github.com/crdsmith/crdsmith/internal/kube/gates"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// As kube-apiserver has them.
const (
	MaxRequestBytes   = 3 << 20
	minRequestTimeout = 30 * time.Minute
	groupPriority     = 17000 // above that of any CRD
	versionPriority   = 15
)

// Config is what the built-in kinds need of the rest of the server.
type Config struct {
	Server    *genericserver.GenericAPIServer
	Storage   *etcd.Storage
	APIs      *serverstorage.ResourceConfig
	Admission admission.Interface

	Release      release.Release
	FeatureGates gates.Settings

	// Loopback, Client and Informers act as the server itself.
	Loopback  *rest.Config
	Client    kubernetes.Interface
	Informers informers.SharedInformerFactory
	Tasks     *background.Tasks

	Authenticator authenticator.Request
	RBAC          *access.RBAC
	Accounts      *access.Accounts

	// Terminate, if set, is called once a namespace is marked for deletion.
	Terminate func(namespace string)
	// HoldsObjects, if set, lets a namespace be deleted that was never created.
	HoldsObjects func(namespace string) (bool, error)
}

// A Resource is one that the server has, in one version.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
	// IsStored says that its objects can be listed, watched and deleted.
	IsStored bool
}

// Kinds are the built-in kinds of a server.
type Kinds struct {
	Config
	// Resources lists a group's preferred version first.
	Resources []Resource
	// Discovery has the versions of each group.
	Discovery map[string][]apidiscoveryv2.APIVersionDiscovery

	namespaces *namespaceStore
	// repairServices sets up the allocation of addresses and node ports.
	repairServices  genericserver.PostStartHookFunc
	startAllocation func() error
	seeds           map[string]func() error // by resource
}

// Install adds the kinds to the server.
func Install(config Config) (*Kinds, error) {
	k := &Kinds{Config: config, Discovery: map[string][]apidiscoveryv2.APIVersionDiscovery{}}
	k.defineSeeds()
	groups, err := k.openGroups()
	if err != nil {
		return nil, err
	}
	for rank, group := range groups {
		if err := k.installGroup(group, groupPriority-rank); err != nil {
			return nil, err
		}
	}
	root := discovery.NewLegacyRootAPIHandler(discovery.DefaultAddresses{DefaultAddress: k.Server.ExternalAddress}, k.Server.Serializer, genericserver.DefaultLegacyAPIPrefix)
	manager := k.Server.AggregatedLegacyDiscoveryGroupManager
	k.Server.Handler.GoRestfulContainer.Add(aggregated.WrapAggregatedDiscoveryToHandler(root, manager, manager).GenerateWebService("/api", metav1.APIVersions{}))
	return k, nil
}

// installGroup stands in for the server's InstallAPIGroup, which would first build the schemas of all the group's kinds.
func (k *Kinds) installGroup(info *genericserver.APIGroupInfo, priority int) error {
	var group metav1.APIGroup
	for _, version := range info.PrioritizedVersions {
		if len(info.VersionedResourcesStorageMap[version.Version]) == 0 {
			continue
		}
		routes, manager := k.routesOf(info, version), k.Server.AggregatedDiscoveryGroupManager
		if version.Group == "" {
			routes.Root, manager = genericserver.DefaultLegacyAPIPrefix, k.Server.AggregatedLegacyDiscoveryGroupManager
		}
		resources, _, err := routes.InstallREST(k.Server.Handler.GoRestfulContainer)
		if err != nil {
			return fmt.Errorf("cannot serve %s: %w", version, err)
		}
		discovered := apidiscoveryv2.APIVersionDiscovery{Version: version.Version, Resources: resources, Freshness: apidiscoveryv2.DiscoveryFreshnessCurrent}
		k.Discovery[version.Group] = append(k.Discovery[version.Group], discovered)
		manager.AddGroupVersion(version.Group, discovered)
		manager.SetGroupVersionPriority(metav1.GroupVersion(version), priority, versionPriority)
		for _, r := range resources {
			isStored := slices.Contains(r.Verbs, "watch") && slices.Contains(r.Verbs, "delete")
			k.Resources = append(k.Resources, Resource{version.WithResource(r.Resource), r.ResponseKind.Kind, r.Scope == apidiscoveryv2.ScopeNamespace, isStored})
		}
		group.Name = version.Group
		group.Versions = append(group.Versions, metav1.GroupVersionForDiscovery{GroupVersion: version.String(), Version: version.Version})
	}
	if group.Name != "" {
		group.PreferredVersion = group.Versions[0]
		k.Server.DiscoveryGroupManager.AddGroup(group)
		k.Server.Handler.GoRestfulContainer.Add(discovery.NewAPIGroupHandler(k.Server.Serializer, group).WebService())
	}
	return nil
}

func (k *Kinds) routesOf(info *genericserver.APIGroupInfo, version schema.GroupVersion) *endpoints.APIGroupVersion {
	served := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(info.VersionedResourcesStorageMap)) {
		for resource := range info.VersionedResourcesStorageMap[name] {
			served[resource] = append(served[resource], strings.TrimPrefix(version.Group+"/"+name, "/"))
		}
	}
	return &endpoints.APIGroupVersion{
		Root: genericserver.APIGroupPrefix, GroupVersion: version, Storage: info.VersionedResourcesStorageMap[version.Version],
		AllServedVersionsByResource: served, OptionsExternalVersion: info.OptionsExternalVersion, MetaGroupVersion: info.MetaGroupVersion,

		Serializer: info.NegotiatedSerializer, ParameterCodec: info.ParameterCodec, Namer: meta.NewAccessor(),
		Creater: info.Scheme, Convertor: info.Scheme, ConvertabilityChecker: info.Scheme, Defaulter: info.Scheme, Typer: info.Scheme,
		UnsafeConvertor: runtime.UnsafeObjectConvertor(info.Scheme), TypeConverter: typeConverter{info.Scheme},

		EquivalentResourceRegistry: k.Server.EquivalentResourceRegistry, Authorizer: k.RBAC, Admit: k.Admission,
		MinRequestTimeout: minRequestTimeout, MaxRequestBodyBytes: MaxRequestBytes,
	}
}

// HasGroup reports whether a built-in kind is served in the group.
func (k *Kinds) HasGroup(group string) bool {
	return slices.ContainsFunc(k.Resources, func(r Resource) bool { return r.Group == group })
}

// Has reports whether a resource is built in, in any version.
func (k *Kinds) Has(resource schema.GroupResource) bool {
	return slices.ContainsFunc(k.Resources, func(r Resource) bool { return r.GroupResource() == resource })
}
