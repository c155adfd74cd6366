// Package apiserver runs a Kubernetes API server in this process: apiextensions-apiserver,
// with the built-in kinds, admission, RBAC and the controllers for deletion beside it.
//
// Start takes these steps:
//
//  1. take on the release's feature gates (release.go)
//  2. listen (listen.go), with a certificate and users (package access)
//  3. open the storage (package etcd), and put new CRDs into it (preload.go)
//  4. assemble the server (assemble.go): discovery (discovery.go, catalogue.go), the built-in kinds
//     (package builtin, route.go), admission (package admit, webhooks.go), the controllers
//     (package controllers) and OpenAPI (package specs). Most start on first use (package background).
//  5. serve, and wait until the server is ready (apiserver.go)
//  6. install the other CRDs, and the webhook configurations (install.go)
package apiserver

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/component-base/compatibility"

	"github.com/crdsmith/crdsmith/internal/apiserver/access"
	"github.com/crdsmith/crdsmith/internal/apiserver/background"
	"github.com/crdsmith/crdsmith/internal/apiserver/builtin"
	"github.com/crdsmith/crdsmith/internal/apiserver/controllers"
	"github.com/crdsmith/crdsmith/internal/apiserver/etcd"
	"github.com/crdsmith/crdsmith/internal/apiserver/specs"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// Options configure a server. The zero value serves on a free loopback port,
// from storage that vanishes when it stops.
type Options struct {
	Cluster
	CRDs    []*crd.Definition // which the release accepts
	Listen  string
	Storage etcd.Options

	Token             string // random if empty
	CertFile, KeyFile string // issued by a new authority if empty

	Services Services
	// Webhooks are configurations to install.
	Webhooks []*source.Document
	// Conversions name CRDs that get a conversion webhook, at kubebuilder's Service and path.
	Conversions []string

	NoGarbageCollection, NoNamespaceTermination, RequireNamespaces bool

	Log *slog.Logger
}

// A Server is a running API server.
type Server struct {
	config   *rest.Config
	log      *slog.Logger
	version  compatibility.EffectiveVersion
	storage  *etcd.Storage
	tasks    *background.Tasks
	users    access.Users
	webhooks webhooks

	api        *apiserver.CustomResourceDefinitions
	kinds      *builtin.Kinds
	mapper     mapper
	publisher  *specs.Publisher
	collector  *controllers.Collector  // or nil
	terminator *controllers.Terminator // or nil

	// These act as the server itself.
	loopback  *rest.Config
	crds      clientset.Interface
	client    kubernetes.Interface
	objects   dynamic.Interface
	informers informers.SharedInformerFactory

	cleanups []func() error // run in reverse
	stop     func() error
}

// Start returns once every CRD is usable. The context bounds only the start.
func Start(ctx context.Context, options Options) (_ *Server, err error) {
	s := &Server{log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), tasks: background.New()}
	s.stop = sync.OnceValue(s.cleanUp)
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Stop())
		}
	}()
	if err := errors.Join(options.Services.Validate(), checkConversions(&options), s.emulate(options.Cluster)); err != nil {
		return nil, err
	}
	listener, err := listen(options.Listen)
	if err != nil {
		return nil, err
	}
	s.onStop(func() error { _ = listener.Close(); return nil }) // serving closes it too
	serving, err := access.NewServing(options.CertFile, options.KeyFile, hostsOf(listener, options.Listen))
	if err != nil {
		return nil, err
	}
	s.config = &rest.Config{
		Host: "https://" + reachable(listener).String(), BearerToken: s.users.Add(options.Token, "admin", user.SystemPrivilegedGroup), QPS: -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: serving.Trusted, ServerName: serving.ServerName},
	}
	if s.storage, err = etcd.Open(ctx, options.Storage); err != nil {
		return nil, err
	}
	s.onStop(s.storage.Close)
	wanted, err := s.preload(ctx, &options)
	if err != nil {
		return nil, err
	}
	if err := s.assemble(ctx, &options); err != nil {
		return nil, err
	}
	s.run(listener, serving.Config, options.OwnsProcess)
	if err := s.awaitReady(ctx); err != nil {
		return nil, err
	}
	if err := s.install(ctx, wanted); err != nil {
		return nil, err
	}
	if err := s.installWebhooks(ctx, options.Webhooks); err != nil {
		return nil, err
	}
	s.resume(len(options.Storage.Endpoints) > 0)
	return s, nil
}

// resume starts the work that stored objects, or those of other replicas, may need.
func (s *Server) resume(mayHaveReplicas bool) {
	s.tasks.Go(s.publisher.Run)
	if mayHaveReplicas {
		s.tasks.Go(s.storage.FollowReplicas)
	}
	if s.collector != nil && !s.storage.IsNew {
		s.collector.Start()
	}
	if s.terminator != nil && !s.storage.IsNew {
		s.tasks.Go(s.terminator.Resume)
	}
}

// run serves with a plain HTTP server. Upstream's would wait for its clients
// to hang up before it stops.
func (s *Server) run(listener net.Listener, security *tls.Config, ownsProcess bool) {
	generic := s.api.GenericAPIServer
	generic.PrepareRun()
	var requests sync.RWMutex // each request holds it for reading
	web := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if requests.TryRLock() {
				defer requests.RUnlock()
				generic.Handler.ServeHTTP(w, r)
			}
		}),
		TLSConfig:         security,
		ReadHeaderTimeout: 30 * time.Second,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelDebug),
	}
	s.tasks.Go(func(context.Context) {
		if err := web.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
			s.log.Error("the server stopped listening", "error", err)
		}
	})
	generic.RunPostStartHooks(s.tasks.Context())
	s.onStop(func() error {
		s.awaitHooks()
		if !ownsProcess {
			s.kinds.PrepareToStop()
		}
		s.tasks.End()
		err := web.Close()
		requests.Lock() // and never unlock: no request may start after this
		s.tasks.Wait()
		s.informers.Shutdown()
		s.api.Informers.Shutdown()
		return err
	})
}

func (s *Server) onStop(cleanup func() error) { s.cleanups = append(s.cleanups, cleanup) }

func (s *Server) cleanUp() (err error) {
	defer s.tasks.End()
	for _, cleanup := range slices.Backward(s.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

// Config returns what a client needs to reach the server, and to do anything there.
func (s *Server) Config() *rest.Config { return rest.CopyConfig(s.config) }

// ConfigFor is Config for a new user, who may do what RBAC allows.
func (s *Server) ConfigFor(name string, groups ...string) *rest.Config {
	config := s.Config()
	config.BearerToken = s.users.Add("", name, groups...)
	return config
}

// Stop ends all requests, and frees all that the server holds.
func (s *Server) Stop() error { return s.stop() }
