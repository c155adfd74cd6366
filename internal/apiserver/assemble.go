package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	extopenapi "k8s.io/apiextensions-apiserver/pkg/generated/openapi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"
	requestmetrics "k8s.io/apiserver/pkg/endpoints/metrics"
	openapinamer "k8s.io/apiserver/pkg/endpoints/openapi"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/filters"
	"k8s.io/apiserver/pkg/server/healthz"
	"k8s.io/apiserver/pkg/util/notfoundhandler"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/kube-openapi/pkg/common"

	"github.com/crdsmith/crdsmith/internal/apiserver/access"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/builtin"
	"github.com/crdsmith/crdsmith/internal/apiserver/controllers"
	"github.com/crdsmith/crdsmith/internal/apiserver/specs"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/publish/openapi"
)

var crdResource = extv1.Resource("customresourcedefinitions")

// assemble builds the API server.
func (s *Server) assemble(ctx context.Context, options *Options) (err error) {
	if err := s.connect(); err != nil {
		return err
	}
	s.mapper.resources = s.resources
	kinds := builtin.Config{Storage: s.storage, Loopback: s.loopback, Client: s.client, Informers: s.informers, Tasks: s.tasks}
	kinds.Release, kinds.FeatureGates = options.release(), options.FeatureGates
	if kinds.APIs, err = builtin.APIs(options.RuntimeConfig); err != nil {
		return fmt.Errorf("cannot use the runtime configuration: %w", err)
	}
	if err := s.controlAccess(ctx, &kinds); err != nil {
		return err
	}
	if err := s.controlWrites(options, &kinds); err != nil {
		return err
	}
	config := (&apiserver.Config{GenericConfig: s.genericConfig(kinds.Authenticator, kinds.RBAC, kinds.Admission), ExtraConfig: apiserver.ExtraConfig{
		CRDRESTOptionsGetter: s.storage.Stores(unstructured.UnstructuredJSONScheme),
		ServiceResolver:      &s.webhooks,
		AuthResolverWrapper:  s.webhooks.credentials,
	}}).Complete()
	config.GenericConfig.EnableDiscovery = true // in a cluster, the aggregator serves /apis
	notFound := notfoundhandler.New(config.GenericConfig.Serializer, func(context.Context) bool { return true })
	if s.api, err = config.New(genericserver.NewEmptyDelegateWithCustomHandler(notFound)); err != nil {
		return err
	}
	s.onStop(func() error {
		s.api.GenericAPIServer.Destroy()
		s.storage.WaitUntilUnused()
		return nil
	})
	kinds.Server = s.api.GenericAPIServer
	if s.kinds, err = builtin.Install(kinds); err != nil {
		return err
	}
	s.installOpenAPI(options.Cluster)
	_, err = s.api.Informers.Apiextensions().V1().CustomResourceDefinitions().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: s.crdChanged, UpdateFunc: func(_, crd any) { s.crdChanged(crd) }, DeleteFunc: s.crdChanged,
	})
	return err
}

// connect makes the clients through which the server calls itself.
func (s *Server) connect() error {
	s.loopback = s.loopbackAs(user.APIServerUser)
	connection, err := rest.HTTPClientFor(s.loopback)
	if err != nil {
		return err
	}
	var crdsErr, clientErr, objectsErr error
	s.crds, crdsErr = clientset.NewForConfigAndClient(s.loopback, connection)
	s.client, clientErr = kubernetes.NewForConfigAndClient(s.loopback, connection)
	s.objects, objectsErr = dynamic.NewForConfigAndClient(s.loopback, connection)
	s.informers = informers.NewSharedInformerFactory(s.client, 0)
	return errors.Join(crdsErr, clientErr, objectsErr)
}

func (s *Server) loopbackAs(name string) *rest.Config {
	loopback := s.ConfigFor(name, user.SystemPrivilegedGroup)
	loopback.ContentType = runtime.ContentTypeProtobuf
	loopback.DisableCompression = true
	loopback.WarningHandler = rest.NoWarnings{}
	loopback.Proxy = noProxy
	return loopback
}

// controlAccess sets up who may do what.
func (s *Server) controlAccess(ctx context.Context, kinds *builtin.Config) error {
	key, err := access.NewSigningKey()
	if err == nil {
		key, err = s.storage.SigningKey(ctx, key)
	}
	if err == nil {
		kinds.Accounts, err = access.NewAccounts(key, s.client)
	}
	kinds.Authenticator = s.users.Authenticator(kinds.Accounts)
	kinds.RBAC = access.NewRBAC(s.tasks, s.informers, func() error { return s.kinds.Seed(builtin.ClusterRoles) })
	return err
}

// controlWrites sets up admission, and the controllers that act on a deletion.
func (s *Server) controlWrites(options *Options, kinds *builtin.Config) (err error) {
	s.webhooks.services = options.Services
	if s.webhooks.authority, err = access.NewAuthority(); err != nil {
		return err
	}
	plugins, err := admit.New(admit.Config{
		Kinds: func() *builtin.Kinds { return s.kinds }, Objects: s.objects, Mapper: &s.mapper, Authorizer: kinds.RBAC,
		Services: &s.webhooks, Credentials: s.webhooks.credentials, RequireNamespaces: options.RequireNamespaces,
	})
	if err != nil {
		return err
	}
	chain := []admission.Interface{plugins}
	if mayHaveReplicas := len(options.Storage.Endpoints) > 0; !mayHaveReplicas {
		chain = append(chain, backdateEstablished{admission.NewHandler(admission.Update)})
	}
	config := controllers.Config{Tasks: s.tasks, Storage: s.storage, Informers: s.informers, Mapper: &s.mapper, Stored: s.storedResources, As: s.loopbackAs}
	if !options.NoGarbageCollection {
		s.collector = controllers.NewCollector(config)
		s.storage.OnResource, s.storage.OnGarbage = s.collector.ResourcesChanged, s.collector.Start
		chain = append(chain, s.collector)
	}
	if !options.NoNamespaceTermination {
		if s.terminator, err = controllers.NewTerminator(config); err != nil {
			return err
		}
		kinds.Terminate, kinds.HoldsObjects = s.terminator.Terminate, s.terminator.HoldsObjects
	}
	if s.collector != nil || s.terminator != nil {
		chain = append(chain, controllers.ReleaseClaims(config))
	}
	kinds.Admission = admission.NewChainHandler(chain...)
	return nil
}

func (s *Server) genericConfig(users authenticator.Request, rbac *access.RBAC, writes admission.Interface) *genericserver.RecommendedConfig {
	config := genericserver.NewRecommendedConfig(apiserver.Codecs)
	config.EffectiveVersion = s.version
	config.ExternalAddress = strings.TrimPrefix(s.config.Host, "https://")
	config.LoopbackClientConfig = s.loopback
	config.Authentication.Authenticator, config.Authentication.APIAudiences = users, access.Audiences
	config.Authorization.Authorizer, config.AdmissionControl = rbac, writes
	config.BuildHandlerChainFunc = func(api http.Handler, c *genericserver.Config) http.Handler {
		return genericserver.DefaultBuildHandlerChain(s.route(api), c)
	}
	config.LongRunningFunc = filters.BasicLongRunningRequestCheck(sets.NewString("watch", "proxy"), sets.NewString("attach", "exec", "proxy", "log", "portforward"))
	config.MergedResourceConfig = apiserver.DefaultAPIResourceConfigSource()
	config.RESTOptionsGetter = s.storage.Stores(crdCodec())
	config.EnableProfiling = false
	config.EnableMetrics = false
	// Server-side apply of CRDs needs these definitions; the documents come from specs.
	config.OpenAPIV3Config = crdDefinitions()
	config.SkipOpenAPIInstallation = true
	config.AddReadyzChecks(healthz.NamedCheck("etcd", func(r *http.Request) error { return s.storage.Ping(r.Context()) }))
	// Upstream's check of the log starts a goroutine that never ends.
	for _, checks := range []*[]healthz.HealthChecker{&config.HealthzChecks, &config.LivezChecks, &config.ReadyzChecks} {
		*checks = slices.DeleteFunc(slices.Clone(*checks), func(c healthz.HealthChecker) bool { return c == healthz.LogHealthz })
	}
	return config
}

// crdDefinitions are a small part of those of all built-in kinds.
func crdDefinitions() *common.OpenAPIV3Config {
	return genericserver.DefaultOpenAPIV3Config(extopenapi.GetOpenAPIDefinitions, openapinamer.NewDefinitionNamer(apiserver.Scheme))
}

func crdCodec() runtime.Codec { return apiserver.Codecs.LegacyCodec(extv1.SchemeGroupVersion) }

func (s *Server) installOpenAPI(cluster Cluster) {
	handler := s.api.GenericAPIServer.Handler
	registry := prometheus.NewRegistry()
	s.publisher = specs.New(specs.Config{
		CRDs: s.knownCRDs, V2: openapi.PartV2, V3: openapi.PartV3, Log: s.log, Metrics: registry,
		Own: func() specs.Parts {
			revision := fmt.Sprint(release.Linked, s.version.EmulationVersion(), cluster.FeatureGates, cluster.RuntimeConfig)
			v3 := func(path string) *common.OpenAPIV3Config {
				if strings.HasPrefix(path, "/apis/"+extv1.GroupName) { // kubectl asks for it before it creates a CRD
					return crdDefinitions()
				}
				return builtin.OpenAPIV3()
			}
			return specs.OwnParts(handler.GoRestfulContainer.RegisteredWebServices(), builtin.OpenAPIV2, v3, revision)
		},
	})
	s.publisher.Install(handler.NonGoRestfulMux)
	requestmetrics.Register()
	metrics := promhttp.HandlerFor(prometheus.Gatherers{registry, legacyregistry.DefaultGatherer}, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	handler.NonGoRestfulMux.HandleFunc("/metrics", func(w http.ResponseWriter, r *http.Request) {
		s.publisher.BuildAll(r.Context())
		metrics.ServeHTTP(w, r)
	})
}

func (s *Server) knownCRDs() []*extv1.CustomResourceDefinition {
	crds, _ := s.api.Informers.Apiextensions().V1().CustomResourceDefinitions().Lister().List(labels.Everything()) // a cache cannot fail
	return crds
}

// hold is how long the server holds back creates after a CRD is established, for replicas to catch up.
const hold = 2 * time.Second

// backdateEstablished lets the first create go through at once.
type backdateEstablished struct{ *admission.Handler }

func (backdateEstablished) Admit(_ context.Context, attributes admission.Attributes, _ admission.ObjectInterfaces) error {
	if crd, isCRD := attributes.GetObject().(*apiextensions.CustomResourceDefinition); isCRD && attributes.GetSubresource() == "status" {
		if established := apiextensions.FindCRDCondition(crd, apiextensions.Established); established != nil && time.Since(established.LastTransitionTime.Time) < hold {
			established.LastTransitionTime.Time = time.Now().Add(-hold)
		}
	}
	return nil
}
