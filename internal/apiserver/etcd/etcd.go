// Package etcd connects the API server to its storage: an etcd embedded in
// this process, or an external one that several replicas share.
//
// etcd.go connects and checks the stored format, embed.go runs etcd in a data
// directory, stores.go gives each resource its store, usage.go knows which of
// them have objects, and migrate.go converts an earlier format.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/kubernetes"
	"go.uber.org/zap"
	"k8s.io/apiserver/pkg/storage/etcd3"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/utils/clock"
)

const (
	// formatVersion covers the layout of a data directory, the keys, and the
	// encoding of objects. Raise it only together with a migration.
	formatVersion = 2
	// keyPrefix differs from a cluster's, so that one etcd can hold both.
	keyPrefix  = "/crdsmith"
	formatKey  = keyPrefix + "/format-version"
	signingKey = keyPrefix + "/service-account-key"

	connectTimeout     = 5 * time.Second
	compactionInterval = 5 * time.Minute
)

// Options say where objects are stored. The zero value stores them until Close.
type Options struct {
	DataDir string

	Endpoints                 []string
	CAFile, CertFile, KeyFile string

	Verbose bool
}

// Storage is a connection to etcd, which all resources share.
type Storage struct {
	usage
	transport storagebackend.TransportConfig // for a client of upstream's own
	// IsNew says that the storage held nothing when it was opened.
	IsNew     bool
	client    *kubernetes.Client
	compactor etcd3.Compactor
	inUse     sync.WaitGroup // counts the resources' stores
	cleanups  []func() error // run in reverse
}

// Open starts or reaches etcd, and checks the format of what it holds.
func Open(ctx context.Context, options Options) (_ *Storage, err error) {
	s := &Storage{}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	logger := zap.NewNop()
	if options.Verbose {
		logger, err = zap.NewProduction()
		if err != nil {
			return nil, err
		}
	}
	var config clientv3.Config
	switch external := len(options.Endpoints) > 0; {
	case external && options.DataDir != "":
		err = errors.New("give either a data directory or an external etcd, not both")
	case external:
		config, err = externalConfig(options)
		s.transport = storagebackend.TransportConfig{ServerList: options.Endpoints, TrustedCAFile: options.CAFile, CertFile: options.CertFile, KeyFile: options.KeyFile}
	case options.CAFile+options.CertFile+options.KeyFile != "":
		err = errors.New("the TLS files for etcd need an external etcd")
	default:
		config, err = s.embed(ctx, options.DataDir, logger)
	}
	if err != nil {
		return nil, err
	}
	config.Logger = logger
	s.client, err = kubernetes.New(config)
	if err != nil {
		return nil, err
	}
	s.onClose(func() error { _ = s.client.Close(); return nil }) // it reports its own cancellation
	if err := s.checkFormat(ctx); err != nil {
		return nil, err
	}
	if _, err := s.readUsage(ctx); err != nil {
		return nil, err
	}
	compactor := etcd3.NewCompactor(s.client.Client, compactionInterval, clock.RealClock{}, nil)
	s.compactor = compactor
	s.onClose(func() error { compactor.Stop(); return nil })
	return s, nil
}

func externalConfig(options Options) (clientv3.Config, error) {
	config := clientv3.Config{Endpoints: options.Endpoints, DialKeepAliveTime: 30 * time.Second, DialKeepAliveTimeout: 10 * time.Second}
	if options.CAFile+options.CertFile+options.KeyFile == "" {
		return config, nil
	}
	var err error
	config.TLS, err = (transport.TLSInfo{TrustedCAFile: options.CAFile, CertFile: options.CertFile, KeyFile: options.KeyFile}).ClientConfig()
	if err != nil {
		return config, fmt.Errorf("cannot load the TLS files for etcd: %w", err)
	}
	return config, nil
}

// checkFormat records the format of a new storage, and migrates an earlier one.
func (s *Storage) checkFormat(ctx context.Context) error {
	connecting, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	answer, err := s.client.Txn(connecting).If(clientv3.Compare(clientv3.Version(formatKey), "=", 0)).
		Then(clientv3.OpPut(formatKey, strconv.Itoa(formatVersion))).Else(clientv3.OpGet(formatKey)).Commit()
	if err != nil {
		return fmt.Errorf("no answer from etcd at %s; check its address and TLS files: %w", strings.Join(s.client.Endpoints(), ", "), err)
	}
	if s.IsNew = answer.Succeeded; s.IsNew {
		return nil
	}
	version, err := readFormatVersion("etcd", answer.Responses[0].GetResponseRange().Kvs[0].Value)
	if err != nil || version == formatVersion {
		return err
	}
	if err := s.migrate(ctx); err != nil {
		return fmt.Errorf("cannot migrate the storage from format %d: %w", version, err)
	}
	_, err = s.client.Put(ctx, formatKey, strconv.Itoa(formatVersion))
	return err
}

func readFormatVersion(place string, recorded []byte) (int, error) {
	version, err := strconv.Atoi(strings.TrimSpace(string(recorded)))
	switch {
	case err != nil || version < 1:
		return 0, fmt.Errorf("%s records the format %.20q, which is no version that crdsmith writes", place, recorded)
	case version > formatVersion:
		return 0, fmt.Errorf("%s has format version %d, and this crdsmith reads up to %d: use a newer crdsmith", place, version, formatVersion)
	}
	return version, nil
}

// SigningKey returns the key for the tokens of service accounts. It stores the offered one if there is none yet.
func (s *Storage) SigningKey(ctx context.Context, offered []byte) ([]byte, error) {
	answer, err := s.client.Txn(ctx).If(clientv3.Compare(clientv3.Version(signingKey), "=", 0)).
		Then(clientv3.OpPut(signingKey, string(offered))).Else(clientv3.OpGet(signingKey)).Commit()
	if err != nil || answer.Succeeded {
		return offered, err
	}
	return answer.Responses[0].GetResponseRange().Kvs[0].Value, nil
}

// Ping reports whether etcd answers.
func (s *Storage) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, err := s.client.KV.Get(ctx, formatKey)
	return err
}

func (s *Storage) onClose(cleanup func() error) { s.cleanups = append(s.cleanups, cleanup) }

// WaitUntilUnused returns once every resource has let go of its store. The
// server keeps that of a changed or deleted CRD for a second.
func (s *Storage) WaitUntilUnused() {
	unused := make(chan struct{})
	go func() {
		s.inUse.Wait()
		close(unused)
	}()
	select {
	case <-unused:
	case <-time.After(2 * time.Second):
	}
}

// Close ends the connection and, if it is embedded, etcd.
func (s *Storage) Close() (err error) {
	for _, cleanup := range slices.Backward(s.cleanups) {
		err = errors.Join(err, cleanup())
	}
	s.cleanups = nil
	return err
}
