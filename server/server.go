// Package server starts a Kubernetes API server inside the calling process, in
// place of envtest: there is no binary to download, a start takes a fraction of
// a second, and several can run at once.
//
// It is the server of "crdsmith serve", with CRDs and built-in kinds, admission,
// RBAC, garbage collection and namespaces that terminate. No kubelet or workload
// controller runs.
//
// Kubernetes' libraries log through klog, which belongs to the whole process
// and is left as it is. To silence them, call klog.SetLogger(logr.Discard()).
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"

	"k8s.io/client-go/rest"

	"github.com/crdsmith/crdsmith/internal/apiserver"
	"github.com/crdsmith/crdsmith/internal/apiserver/etcd"
	"github.com/crdsmith/crdsmith/internal/apiserver/kubeconfig"
	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// Options configure a server. The zero value is ready to use.
type Options struct {
	// CRDs names files and directories whose CRDs are installed before Start returns.
	CRDs []string
	// Listen is a host and port. The default is a free port on loopback.
	Listen string
	// DataDir keeps objects between runs. By default they vanish on Stop.
	DataDir string
	// Log receives the server's own errors. By default they are dropped.
	Log *slog.Logger

	// Kubernetes is the release to emulate, such as "1.34". The default is the newest.
	// Servers that run at the same time must agree on it, and on FeatureGates.
	Kubernetes string
	// FeatureGates and RuntimeConfig are as kube-apiserver's flags of those names.
	FeatureGates, RuntimeConfig map[string]bool

	// Webhooks names files and directories whose webhook configurations are installed before Start returns.
	Webhooks []string
	// Conversions names CRDs, such as "widgets.example.com", that are converted by the webhook at /convert.
	Conversions []string
	// Services maps a "NAMESPACE/NAME" to the "HOST:PORT" at which its webhooks
	// listen. All other Services are at the address of [Server.WebhookServer].
	Services map[string]string

	// NoGarbageCollection leaves dependents alone, and the collector's finalizers in place, as envtest does.
	NoGarbageCollection bool
	// NoNamespaceTermination leaves a deleted namespace terminating, as envtest does.
	NoNamespaceTermination bool
	// RequireNamespaces refuses an object whose namespace does not exist, as a cluster does.
	RequireNamespaces bool
}

// A Server is a running API server.
type Server struct {
	server  *apiserver.Server
	webhook *webhookServer
}

// Start returns a server on which every CRD of the options is usable. It
// fails if a cluster would refuse one of them. The context bounds only the
// start: the server runs until [Server.Stop].
func Start(ctx context.Context, options Options) (*Server, error) {
	internal := apiserver.Options{
		Cluster: apiserver.Cluster{FeatureGates: options.FeatureGates, RuntimeConfig: options.RuntimeConfig},
		Listen:  options.Listen, Storage: etcd.Options{DataDir: options.DataDir}, Log: options.Log,
		Services: maps.Clone(options.Services), Conversions: options.Conversions,
		NoGarbageCollection: options.NoGarbageCollection, NoNamespaceTermination: options.NoNamespaceTermination, RequireNamespaces: options.RequireNamespaces,
	}
	var err error
	if internal.Target, err = release.Parse(options.Kubernetes); err != nil {
		return nil, err
	}
	if err := internal.Validate(); err != nil {
		return nil, err
	}
	if internal.CRDs, err = readCRDs(ctx, options.CRDs, internal.Target); err != nil {
		return nil, err
	}
	if internal.Webhooks, err = readObjects(ctx, options.Webhooks); err != nil {
		return nil, err
	}
	running, err := apiserver.Start(ctx, internal)
	if err != nil {
		return nil, err
	}
	return &Server{running, &webhookServer{}}, nil
}

func readCRDs(ctx context.Context, paths []string, target release.Target) ([]*crd.Definition, error) {
	files, err := new(repository.Finder).Find(paths)
	if err != nil {
		return nil, err
	}
	definitions, refused, err := check.DefinitionsOn(ctx, files, target)
	if err != nil {
		return nil, err
	}
	definitions, conflicts := check.Distinct(definitions)
	return definitions, asError(append(refused, conflicts...))
}

func readObjects(ctx context.Context, paths []string) ([]*source.Document, error) {
	files, err := new(repository.Finder).Find(paths)
	if err != nil {
		return nil, err
	}
	docs, broken, err := load.Objects(ctx, files)
	return docs, cmp.Or(err, asError(broken))
}

func asError(results []diag.Result) error {
	var errs []error
	for _, result := range results {
		for _, f := range result.Findings {
			if f.Severity == diag.Error && !f.Folded {
				errs = append(errs, fmt.Errorf("%s:%d:%d: %s", result.File, f.Line, f.Column, f.Sentence()))
			}
		}
	}
	return errors.Join(errs...)
}

// Config returns a new configuration for a client that may do anything.
func (s *Server) Config() *rest.Config { return s.server.Config() }

// AddUser returns the configuration for a new user in some groups, who may do what RBAC allows.
// The name of a service account is "system:serviceaccount:NAMESPACE:NAME".
func (s *Server) AddUser(name string, groups ...string) *rest.Config {
	return s.server.ConfigFor(name, groups...)
}

// Kubeconfig returns the text of a kubeconfig for [Server.Config], such as for kubectl.
func (s *Server) Kubeconfig() ([]byte, error) { return kubeconfig.Text(s.Config()) }

// Stop ends open requests, and frees the server's goroutines, port and
// temporary files. Calling it again does nothing.
func (s *Server) Stop() error { return errors.Join(s.server.Stop(), s.webhook.remove()) }
