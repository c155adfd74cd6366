package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/trace/noop"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	requestmetrics "k8s.io/apiserver/pkg/endpoints/metrics"
	openapinamer "k8s.io/apiserver/pkg/endpoints/openapi"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/healthz"
	utilcompatibility "k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/apiserver/pkg/util/notfoundhandler"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-base/compatibility"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/crdsmith/crdsmith/internal/apiserver/builtin"
	"github.com/crdsmith/crdsmith/internal/apiserver/etcd"
	"github.com/crdsmith/crdsmith/internal/apiserver/specs"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/publish/openapi"
)

// assemble builds the API server.
func (s *Server) assemble(storage etcd.Options) error {
	scheme, err := builtin.NewScheme()
	if err != nil {
		return err
	}
	if err := s.connect(); err != nil {
		return err
	}
	namer := openapinamer.NewDefinitionNamer(apiserver.Scheme, scheme)
	generic := s.genericConfig(namer)
	mayHaveReplicas := len(storage.Endpoints) > 0
	if !mayHaveReplicas {
		generic.AdmissionControl = backdateEstablished{admission.NewHandler(admission.Update)}
	}
	config := (&apiserver.Config{GenericConfig: generic, ExtraConfig: apiserver.ExtraConfig{
		CRDRESTOptionsGetter: s.storage.Stores(unstructured.UnstructuredJSONScheme),
		ServiceResolver:      noServices{},
		AuthResolverWrapper:  webhook.NewDefaultAuthenticationInfoResolverWrapper(nil, nil, s.config, noop.NewTracerProvider()),
	}}).Complete()
	config.GenericConfig.EnableDiscovery = true // in a cluster, the aggregator serves /apis
	notFound := notfoundhandler.New(config.GenericConfig.Serializer, func(context.Context) bool { return true })
	s.api, err = config.New(genericserver.NewEmptyDelegateWithCustomHandler(notFound))
	if err != nil {
		return err
	}
	if err := builtin.Install(s.api.GenericAPIServer, scheme, s.storage.Stores, s.deleteCustomResources); err != nil {
		return err
	}
	s.installOpenAPI(namer)
	_, err = s.api.Informers.Apiextensions().V1().CustomResourceDefinitions().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: s.crdChanged, UpdateFunc: func(_, crd any) { s.crdChanged(crd) }, DeleteFunc: s.crdChanged,
	})
	return err
}

// connect makes the clients through which the server calls itself.
func (s *Server) connect() error {
	loopback := s.loopbackConfig()
	client, err := rest.HTTPClientFor(loopback)
	if err != nil {
		return err
	}
	var crdsErr, objectsErr error
	s.client = client
	s.crds, crdsErr = clientset.NewForConfigAndClient(loopback, client)
	s.objects, objectsErr = dynamic.NewForConfigAndClient(loopback, client)
	return errors.Join(crdsErr, objectsErr)
}

func (s *Server) loopbackConfig() *rest.Config {
	loopback := s.Config()
	loopback.DisableCompression = true
	loopback.WarningHandler = rest.NoWarnings{}
	loopback.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	return loopback
}

func (s *Server) genericConfig(namer *openapinamer.DefinitionNamer) *genericserver.RecommendedConfig {
	config := genericserver.NewRecommendedConfig(apiserver.Codecs)
	config.EffectiveVersion = stampedVersion{utilcompatibility.DefaultBuildEffectiveVersion()}
	config.ExternalAddress = strings.TrimPrefix(s.config.Host, "https://")
	config.LoopbackClientConfig = s.loopbackConfig()
	config.Authentication.Authenticator = authenticate(s.config.BearerToken)
	config.Authorization.Authorizer = authorizerfactory.NewAlwaysAllowAuthorizer()
	config.MergedResourceConfig = apiserver.DefaultAPIResourceConfigSource()
	config.RESTOptionsGetter = s.storage.Stores(apiserver.Codecs.LegacyCodec(extv1.SchemeGroupVersion))
	config.EnableProfiling = false
	config.EnableMetrics = false
	// Server-side apply needs the definitions; the documents come from specs.
	config.OpenAPIV3Config = genericserver.DefaultOpenAPIV3Config(builtin.Definitions, namer)
	config.SkipOpenAPIInstallation = true
	config.AddReadyzChecks(healthz.NamedCheck("etcd", func(r *http.Request) error { return s.storage.Ping(r.Context()) }))
	// Upstream's check of the log starts a goroutine that never ends.
	for _, checks := range []*[]healthz.HealthChecker{&config.HealthzChecks, &config.LivezChecks, &config.ReadyzChecks} {
		*checks = slices.DeleteFunc(slices.Clone(*checks), func(c healthz.HealthChecker) bool { return c == healthz.LogHealthz })
	}
	return config
}

func (s *Server) installOpenAPI(namer *openapinamer.DefinitionNamer) {
	handler := s.api.GenericAPIServer.Handler
	registry := prometheus.NewRegistry()
	s.publisher = specs.New(specs.Config{
		CRDs: s.knownCRDs, V2: openapi.PartV2, V3: openapi.PartV3, Log: s.log, Metrics: registry,
		Own: func() (specs.Parts, error) {
			return specs.OwnParts(handler.GoRestfulContainer.RegisteredWebServices(),
				genericserver.DefaultOpenAPIConfig(builtin.Definitions, namer), genericserver.DefaultOpenAPIV3Config(builtin.Definitions, namer))
		},
	})
	s.publisher.Install(handler.NonGoRestfulMux)
	requestmetrics.Register()
	metrics := promhttp.HandlerFor(prometheus.Gatherers{registry, legacyregistry.DefaultGatherer}, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	handler.NonGoRestfulMux.HandleFunc("/metrics", func(w http.ResponseWriter, r *http.Request) {
		s.publisher.CatchUp(r.Context())
		metrics.ServeHTTP(w, r)
	})
}

func (s *Server) knownCRDs() []*extv1.CustomResourceDefinition {
	crds, _ := s.api.Informers.Apiextensions().V1().CustomResourceDefinitions().Lister().List(labels.Everything()) // a cache cannot fail
	return crds
}

// stampedVersion supplies the version that Kubernetes' own build stamps in.
// Helm and Terraform refuse the placeholder that the library has.
type stampedVersion struct{ compatibility.EffectiveVersion }

func (v stampedVersion) Info() *version.Info {
	info := v.EffectiveVersion.Info()
	info.GitVersion = "v" + release.Linked + "+crdsmith"
	info.GitCommit = ""
	return info
}

type noServices struct{}

func (noServices) ResolveEndpoint(namespace, name string, _ int32) (*url.URL, error) {
	return nil, fmt.Errorf("crdsmith has no Services, so it cannot reach %s/%s: give the conversion webhook a url", namespace, name)
}

// backdateEstablished lets the first create go through at once. The server holds
// creates for two seconds after a CRD is established, for replicas to catch up.
type backdateEstablished struct{ *admission.Handler }

func (backdateEstablished) Admit(_ context.Context, attributes admission.Attributes, _ admission.ObjectInterfaces) error {
	const hold = 2 * time.Second
	if crd, isCRD := attributes.GetObject().(*apiextensions.CustomResourceDefinition); isCRD && attributes.GetSubresource() == "status" {
		if established := apiextensions.FindCRDCondition(crd, apiextensions.Established); established != nil && time.Since(established.LastTransitionTime.Time) < hold {
			established.LastTransitionTime.Time = time.Now().Add(-hold)
		}
	}
	return nil
}
