// Package apiserver runs apiextensions-apiserver by itself, and adds what that
// library leaves to the rest of a cluster: storage, authentication, the root
// of discovery, OpenAPI, and a few built-in kinds.
//
// Start takes these steps:
//
//  1. listen, with a certificate and a token (access.go)
//  2. open the storage (package etcd)
//  3. assemble the server (assemble.go), with discovery (discovery.go), the
//     built-in kinds (package builtin, namespace.go) and OpenAPI (package specs)
//  4. serve, and wait until the server is ready (apiserver.go)
//  5. install the CRDs (install.go)
package apiserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/crdsmith/crdsmith/internal/apiserver/etcd"
	"github.com/crdsmith/crdsmith/internal/apiserver/specs"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// Options configure a server. The zero value serves on a free loopback port,
// from storage that vanishes when it stops.
type Options struct {
	CRDs    []*crd.Definition // which the newest release accepts
	Listen  string
	Storage etcd.Options

	Token             string // random if empty
	CertFile, KeyFile string // self-signed if empty

	Log *slog.Logger
}

// A Server is a running API server.
type Server struct {
	config  *rest.Config
	log     *slog.Logger
	storage *etcd.Storage

	api       *apiserver.CustomResourceDefinitions
	publisher *specs.Publisher
	client    *http.Client
	crds      clientset.Interface
	objects   dynamic.Interface

	stop func() error
}

// Start returns once every CRD is usable. The context bounds only the start.
func Start(ctx context.Context, options Options) (_ *Server, err error) {
	listener, err := listen(options.Listen)
	if err != nil {
		return nil, err
	}
	s := &Server{log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), stop: listener.Close}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Stop())
		}
	}()
	cert, trusted, err := certificate(options, listener)
	if err != nil {
		return nil, err
	}
	s.config = &rest.Config{
		Host: "https://" + reachable(listener), BearerToken: cmp.Or(options.Token, rand.Text()), QPS: -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: trusted, ServerName: serverName(cert, reachable(listener))},
	}
	s.storage, err = etcd.Open(ctx, options.Storage)
	if err != nil {
		return nil, err
	}
	s.stop = func() error { return errors.Join(listener.Close(), s.storage.Close()) }
	if err := s.assemble(options.Storage); err != nil {
		return nil, err
	}
	lifetime, running := s.run(listener, cert)
	if err := s.awaitReady(ctx); err != nil {
		return nil, err
	}
	if err := s.install(ctx, options.CRDs); err != nil {
		return nil, err
	}
	// Only now, so that building OpenAPI does not slow the start.
	running.Go(func() { s.publisher.Run(lifetime) })
	return s, nil
}

// run serves with a plain HTTP server. Upstream's would wait for its clients
// to hang up before it stops.
func (s *Server) run(listener net.Listener, cert tls.Certificate) (context.Context, *sync.WaitGroup) {
	generic := s.api.GenericAPIServer
	generic.PrepareRun()
	lifetime, end := context.WithCancel(context.Background())
	var running sync.WaitGroup
	var requests sync.RWMutex // each request holds it for reading
	web := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if requests.TryRLock() {
				defer requests.RUnlock()
				generic.Handler.ServeHTTP(w, r)
			}
		}),
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{cert}, MinVersion: tls.VersionTLS12},
		ReadHeaderTimeout: 30 * time.Second,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelDebug),
	}
	running.Go(func() {
		if err := web.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
			s.log.Error("the server stopped listening", "error", err)
		}
	})
	generic.RunPostStartHooks(lifetime)
	s.stop = sync.OnceValue(func() error {
		s.awaitHooks()
		end()
		err := web.Close()
		requests.Lock() // and never unlock: no request may start after this
		running.Wait()
		s.api.Informers.Shutdown()
		generic.Destroy()
		s.storage.WaitUntilUnused()
		return errors.Join(err, s.storage.Close())
	})
	return lifetime, &running
}

// Config returns what a client needs to reach the server.
func (s *Server) Config() *rest.Config { return rest.CopyConfig(s.config) }

// Stop ends all requests, and frees all that the server holds.
func (s *Server) Stop() error { return s.stop() }
