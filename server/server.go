// Package server starts a Kubernetes API server for custom resources inside
// the calling process. It is made for tests: there is no binary to download,
// a start takes a fraction of a second, and several can run at once.
//
// It is the server of "crdsmith serve": apiextensions-apiserver on etcd, with
// Namespaces, Secrets, ConfigMaps, Events and Leases as plain storage. It has
// no workloads, garbage collection, admission or RBAC.
//
// Kubernetes' libraries log through klog, which belongs to the whole process
// and is left as it is. To silence them, call klog.SetLogger(logr.Discard()).
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"k8s.io/client-go/rest"

	"github.com/crdsmith/crdsmith/internal/apiserver"
	"github.com/crdsmith/crdsmith/internal/apiserver/etcd"
	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/repository"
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
}

// A Server is a running API server.
type Server struct{ server *apiserver.Server }

// Start returns a server on which every CRD of the options is usable. It
// fails if a cluster would refuse one of them. The context bounds only the
// start: the server runs until [Server.Stop].
func Start(ctx context.Context, options Options) (*Server, error) {
	files, err := new(repository.Finder).Find(options.CRDs)
	if err != nil {
		return nil, err
	}
	definitions, refused, err := check.Definitions(ctx, files)
	if err != nil {
		return nil, err
	}
	definitions, conflicts := check.Distinct(definitions)
	if err := asError(append(refused, conflicts...)); err != nil {
		return nil, err
	}
	running, err := apiserver.Start(ctx, apiserver.Options{CRDs: definitions, Listen: options.Listen, Storage: etcd.Options{DataDir: options.DataDir}, Log: options.Log})
	if err != nil {
		return nil, err
	}
	return &Server{running}, nil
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

// Stop ends open requests, and frees the server's goroutines, port and
// temporary files. Calling it again does nothing.
func (s *Server) Stop() error { return s.server.Stop() }
