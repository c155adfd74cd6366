package builtin

import (
	"fmt"
	"net"
	"regexp"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/registry/generic"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/options"
	"k8s.io/apiserver/pkg/server/resourceconfig"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	aggregatorscheme "k8s.io/kube-aggregator/pkg/apiserver/scheme"
	apiservicerest "k8s.io/kube-aggregator/pkg/registry/apiservice/rest"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/kubeapiserver"
	admissionregistrationrest "k8s.io/kubernetes/pkg/registry/admissionregistration/rest"
	apiserverinternalrest "k8s.io/kubernetes/pkg/registry/apiserverinternal/rest"
	appsrest "k8s.io/kubernetes/pkg/registry/apps/rest"
	authenticationrest "k8s.io/kubernetes/pkg/registry/authentication/rest"
	authorizationrest "k8s.io/kubernetes/pkg/registry/authorization/rest"
	autoscalingrest "k8s.io/kubernetes/pkg/registry/autoscaling/rest"
	batchrest "k8s.io/kubernetes/pkg/registry/batch/rest"
	certificatesrest "k8s.io/kubernetes/pkg/registry/certificates/rest"
	coordinationrest "k8s.io/kubernetes/pkg/registry/coordination/rest"
	corerest "k8s.io/kubernetes/pkg/registry/core/rest"
	discoveryrest "k8s.io/kubernetes/pkg/registry/discovery/rest"
	eventsrest "k8s.io/kubernetes/pkg/registry/events/rest"
	flowcontrolrest "k8s.io/kubernetes/pkg/registry/flowcontrol/rest"
	lifecyclerest "k8s.io/kubernetes/pkg/registry/lifecycle/rest"
	networkingrest "k8s.io/kubernetes/pkg/registry/networking/rest"
	noderest "k8s.io/kubernetes/pkg/registry/node/rest"
	policyrest "k8s.io/kubernetes/pkg/registry/policy/rest"
	rbacrest "k8s.io/kubernetes/pkg/registry/rbac/rest"
	resourcerest "k8s.io/kubernetes/pkg/registry/resource/rest"
	schedulingrest "k8s.io/kubernetes/pkg/registry/scheduling/rest"
	storagerest "k8s.io/kubernetes/pkg/registry/storage/rest"
	storagemigrationrest "k8s.io/kubernetes/pkg/registry/storagemigration/rest"

	"github.com/crdsmith/crdsmith/internal/apiserver/access"
	"github.com/crdsmith/crdsmith/internal/kube/builtin/registry"
)

const eventTTL = time.Hour

var (
	serviceRange = net.IPNet{IP: net.IPv4(10, 0, 0, 0).To4(), Mask: net.CIDRMask(16, 32)}
	nodePorts    = utilnet.PortRange{Base: 30000, Size: 2768}
	stable       = regexp.MustCompile(`^v\d+$`)
)

// The aggregator's scheme gets the types of options and answers from its server, which is not linked.
func init() {
	metav1.AddToGroupVersion(aggregatorscheme.Scheme, metav1.Unversioned)
	aggregatorscheme.Scheme.AddUnversionedTypes(metav1.Unversioned, &metav1.Status{}, &metav1.APIResourceList{})
}

// APIs returns the stable versions, changed by settings as kube-apiserver's --runtime-config takes them.
func APIs(settings map[string]bool) (*serverstorage.ResourceConfig, error) {
	defaults := serverstorage.NewResourceConfig()
	for _, version := range legacyscheme.Scheme.PrioritizedVersionsAllGroups() {
		if stable.MatchString(version.Version) {
			defaults.EnableVersions(version)
		} else {
			defaults.DisableVersions(version)
		}
	}
	defaults.EnableVersions(apiregistrationv1.SchemeGroupVersion)
	overrides := map[string]string{}
	for name, isOn := range settings {
		overrides[name] = strconv.FormatBool(isOn)
	}
	apis, err := resourceconfig.MergeAPIResourceConfigs(defaults, overrides, legacyscheme.Scheme)
	if err != nil {
		return nil, err
	}
	for _, resource := range needed {
		if !apis.ResourceEnabled(resource) {
			return nil, fmt.Errorf("the runtime config turns off %s, which the server itself needs", resource.GroupVersion())
		}
	}
	return apis, nil
}

// needed has a resource of each API that admission, authorization or the allocation of addresses reads.
var needed = []schema.GroupVersionResource{
	{Version: "v1", Resource: "namespaces"},
	{Group: "admissionregistration.k8s.io", Version: "v1", Resource: "validatingwebhookconfigurations"},
	{Group: "networking.k8s.io", Version: "v1", Resource: "servicecidrs"},
	{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "clusterroles"},
	{Group: "scheduling.k8s.io", Version: "v1", Resource: "priorityclasses"},
}

// A provider makes the stores of one group.
type provider interface {
	GroupName() string
	NewRESTStorage(serverstorage.APIResourceConfigSource, generic.RESTOptionsGetter) (genericserver.APIGroupInfo, error)
}

// providers are in the order of kube-apiserver's discovery, which decides the group of an ambiguous name.
func (k *Kinds) providers(factory serverstorage.StorageFactory) ([]provider, error) {
	core, err := corerest.New(corerest.Config{
		GenericConfig: corerest.GenericConfig{
			StorageFactory: factory, EventTTL: eventTTL, LoopbackClientConfig: k.Loopback, Informers: k.Informers,
			ServiceAccountIssuer: k.Accounts, APIAudiences: access.Audiences,
		},
		Services:            corerest.ServicesConfig{ClusterIPRange: serviceRange, NodePortRange: nodePorts, IPRepairInterval: 3 * time.Minute},
		Proxy:               noProxy(),
		EndpointSliceGetter: noEndpoints{},
		Authorizer:          k.RBAC,
	}, k.RBAC)
	if err != nil {
		return nil, err
	}
	_, k.repairServices, err = core.PostStartHook()
	return []provider{
		core,
		appsrest.StorageProvider{},
		eventsrest.RESTStorageProvider{TTL: eventTTL},
		authenticationrest.RESTStorageProvider{Authenticator: k.Authenticator, APIAudiences: access.Audiences},
		authorizationrest.RESTStorageProvider{Authorizer: k.RBAC, RuleResolver: k.RBAC},
		autoscalingrest.RESTStorageProvider{},
		batchrest.RESTStorageProvider{},
		certificatesrest.RESTStorageProvider{Authorizer: k.RBAC},
		networkingrest.RESTStorageProvider{},
		policyrest.RESTStorageProvider{},
		rbacrest.RESTStorageProvider{Authorizer: k.RBAC},
		storagerest.RESTStorageProvider{},
		admissionregistrationrest.RESTStorageProvider{Authorizer: k.RBAC, DiscoveryClient: k.Client.Discovery()},
		schedulingrest.RESTStorageProvider{},
		coordinationrest.RESTStorageProvider{},
		noderest.RESTStorageProvider{},
		discoveryrest.StorageProvider{},
		resourcerest.RESTStorageProvider{NamespaceClient: k.Client.CoreV1().Namespaces(), Authorizer: k.RBAC},
		flowcontrolrest.RESTStorageProvider{InformerFactory: k.Informers},
		apiserverinternalrest.StorageProvider{},
		storagemigrationrest.RESTStorageProvider{},
		lifecyclerest.RESTStorageProvider{},
	}, err
}

// openGroups returns the stores of each group that the release serves. A store makes no request before its first use.
func (k *Kinds) openGroups() (groups []*genericserver.APIGroupInfo, _ error) {
	registry.AllowPrivileged()
	config := kubeapiserver.NewStorageFactoryConfigEffectiveVersion(k.Server.EffectiveVersion)
	config.APIResourceConfig = k.APIs
	factory, err := config.Complete(&options.EtcdOptions{StorageConfig: k.Storage.Backend(), DefaultStorageMediaType: runtime.ContentTypeJSON}).New()
	if err != nil {
		return nil, err
	}
	providers, err := k.providers(factory)
	if err != nil {
		return nil, err
	}
	expiry, err := genericserver.NewResourceExpirationEvaluator(k.Server.EffectiveVersion.EmulationVersion())
	if err != nil {
		return nil, err
	}
	for _, p := range providers {
		group, err := p.NewRESTStorage(k.APIs, k.Storage.StoresOf(factory.NewConfig))
		if err == nil {
			k.closeWithServer(&group)
			err = expiry.RemoveUnavailableKinds(p.GroupName(), group.Scheme, group.VersionedResourcesStorageMap, k.APIs)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot serve the group %q: %w", p.GroupName(), err)
		}
		k.depart(&group)
		groups = append(groups, &group)
	}
	apiServices := apiservicerest.NewRESTStorage(k.APIs, k.Storage.Stores(aggregatorscheme.Codecs.LegacyCodec(apiregistrationv1.SchemeGroupVersion)), false)
	k.closeWithServer(&apiServices)
	return append(groups, &apiServices), nil
}

func (k *Kinds) closeWithServer(group *genericserver.APIGroupInfo) {
	for _, stores := range group.VersionedResourcesStorageMap {
		for _, store := range stores {
			k.Server.RegisterDestroyFunc(store.Destroy)
		}
	}
}

// core names a resource of the core group.
func core(resource string) schema.GroupResource { return schema.GroupResource{Resource: resource} }
