// Package admit runs kube-apiserver's default admission plugins (plugins.go). Each starts
// when it can first have an effect, and sees namespaces as namespaces.go describes.
package admit

import (
	"context"
	"io"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	webhookinitializer "k8s.io/apiserver/pkg/admission/plugin/webhook/initializer"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/dynamic"
	kubeinitializer "k8s.io/kubernetes/pkg/controlplane/apiserver/admission"
	"k8s.io/kubernetes/pkg/kubeapiserver/admission/exclusion"
	quotainstall "k8s.io/kubernetes/pkg/quota/v1/install"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"

	"github.com/crdsmith/crdsmith/internal/apiserver/access"
	"github.com/crdsmith/crdsmith/internal/apiserver/background"
	"github.com/crdsmith/crdsmith/internal/apiserver/builtin"
)

// Config is what the plugins need of the server.
type Config struct {
	// Kinds is not called before the first request.
	Kinds      func() *builtin.Kinds
	Objects    dynamic.Interface
	Mapper     meta.RESTMapper
	Authorizer authorizer.Authorizer

	Services    webhook.ServiceResolver
	Credentials webhook.AuthenticationInfoResolverWrapper

	RequireNamespaces bool
}

// New returns the chain of plugins.
func New(config Config) (admission.Interface, error) {
	standIns, names := admission.NewPlugins(), []string{}
	for _, p := range plugins {
		standIn := &lazy{plugin: p, config: &config}
		standIn.start = background.Once(standIn.initialize)
		standIns.Register(p.name, func(io.Reader) (admission.Interface, error) { return standIn, nil })
		names = append(names, p.name)
	}
	// Upstream's chain calls the mutating plugins again if a webhook asks for it.
	return standIns.NewFromPlugins(names, noConfiguration{}, admission.PluginInitializers{}, nil)
}

type noConfiguration struct{}

func (noConfiguration) ConfigFor(string) (io.Reader, error) { return nil, nil }

// A lazy plugin stands in for one that may not have started yet.
type lazy struct {
	plugin
	config  *Config
	start   func() error
	started admission.Interface
}

func (l *lazy) initialize() (err error) {
	c, kinds := l.config, l.config.Kinds()
	var quotas quota.Configuration
	switch l.name {
	case priority.PluginName:
		err = kinds.Seed(schema.GroupResource{Group: "scheduling.k8s.io", Resource: "priorityclasses"})
	case resourcequota.PluginName:
		quotas, err = quotainstall.NewQuotaConfigurationForAdmission(kinds.Informers, kinds.APIs)
	}
	if err != nil {
		return err
	}
	namespaces := namespaces{kinds: kinds, areRequired: c.RequireNamespaces}
	registry := admission.NewPlugins()
	l.register(registry)
	l.started, err = registry.InitPlugin(l.name, nil, admission.PluginInitializers{
		initializer.New(client{kinds.Client, namespaces}, c.Objects, factory{kinds.Informers, namespaces}, c.Authorizer,
			feature.DefaultFeatureGate, kinds.Server.EffectiveVersion, kinds.Tasks.Context().Done(), c.Mapper),
		webhookinitializer.NewPluginInitializer(c.Credentials, c.Services),
		kubeinitializer.NewPluginInitializer(quotas, exclusion.Excluded()),
	})
	if err != nil {
		return err
	}
	return kinds.Tasks.Sync(kinds.Informers)
}

// pluginFor returns nil if the plugin has nothing to say to a request. It never has to the
// server's own, which create what a cluster has before any webhook could be registered.
func (l *lazy) pluginFor(request admission.Attributes) (admission.Interface, error) {
	kinds := l.config.Kinds()
	isIdle := l.needs != "" && !kinds.Storage.IsUsed(schema.ParseGroupResource(l.needs))
	if isIdle || access.IsServer(request.GetUserInfo()) || l.isForBuiltIn && !kinds.Has(request.GetResource().GroupResource()) {
		return nil, nil
	}
	if err := l.start(); err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	if !l.started.Handles(request.GetOperation()) {
		return nil, nil
	}
	return l.started, nil
}

func (*lazy) Handles(admission.Operation) bool { return true }

func (l *lazy) Admit(ctx context.Context, request admission.Attributes, objects admission.ObjectInterfaces) error {
	plugin, err := l.pluginFor(request)
	if mutator, mutates := plugin.(admission.MutationInterface); mutates {
		return mutator.Admit(ctx, request, objects)
	}
	return err
}

func (l *lazy) Validate(ctx context.Context, request admission.Attributes, objects admission.ObjectInterfaces) error {
	plugin, err := l.pluginFor(request)
	if validator, validates := plugin.(admission.ValidationInterface); validates {
		return validator.Validate(ctx, request, objects)
	}
	return err
}
