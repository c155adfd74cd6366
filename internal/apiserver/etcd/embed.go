package etcd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/datadir"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/server/egressselector"

	"github.com/crdsmith/crdsmith/internal/atomicfile"
)

// The entries of a data directory.
const (
	lockName   = "lock"
	formatName = "format-version"
	etcdName   = "etcd"
)

// etcd maps 10 GiB by default, which fails under a limit on the address space. The mapping grows with the file.
func init() { backend.InitialMmapSize = 128 << 20 }

// embed starts etcd in this process. It listens on no socket at all, so no
// other user or host can reach it: the client connects through memory.
func (s *Storage) embed(ctx context.Context, dataDir string, logger *zap.Logger) (_ clientv3.Config, err error) {
	config := embed.NewConfig()
	if dataDir == "" {
		dataDir, err = os.MkdirTemp("", "crdsmith-")
		if err != nil {
			return clientv3.Config{}, err
		}
		s.onClose(func() error { return os.RemoveAll(dataDir) })
		config.UnsafeNoFsync = true
	} else if err := s.lockDataDir(dataDir); err != nil {
		return clientv3.Config{}, err
	}
	config.Dir = filepath.Join(dataDir, etcdName)
	config.ListenClientUrls = nil
	config.ListenPeerUrls = nil
	// A lone member only waits for its own election, so make that short.
	config.TickMs, config.ElectionMs = 10, 50
	// etcd ends the process when it finds its files damaged. A panic can be reported.
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(logger.WithOptions(zap.WithFatalHook(zapcore.WriteThenPanic)))

	etcd, err := start(config)
	if err != nil {
		return clientv3.Config{}, fmt.Errorf("cannot open the storage in %s: %w", dataDir, err)
	}
	s.onClose(func() error { etcd.Close(); return nil })
	select {
	case <-etcd.Server.ReadyNotify():
	case <-etcd.Server.StopNotify():
		return clientv3.Config{}, fmt.Errorf("the storage in %s stopped while it was starting", dataDir)
	case <-ctx.Done():
		return clientv3.Config{}, ctx.Err()
	}

	listener := bufconn.Listen(256 << 10)
	server := v3rpc.Server(etcd.Server, nil, nil, grpc.WaitForHandlers(true))
	go func() { _ = server.Serve(listener) }() // ends with Stop
	s.onClose(func() error { server.Stop(); return nil })
	dial := func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }
	s.transport.ServerList = []string{"embedded"}
	s.transport.EgressLookup = func(egressselector.NetworkContext) (utilnet.DialFunc, error) {
		return func(ctx context.Context, _, address string) (net.Conn, error) { return dial(ctx, address) }, nil
	}
	return clientv3.Config{Endpoints: s.transport.ServerList, DialOptions: []grpc.DialOption{grpc.WithContextDialer(dial)}}, nil
}

func start(config *embed.Config) (_ *embed.Etcd, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	// etcd opens its database in another goroutine, where a panic ends the process.
	if path := datadir.ToBackendFileName(config.Dir); fileutil.Exist(path) {
		if err := backend.NewDefaultBackend(zap.NewNop(), path).Close(); err != nil {
			return nil, err
		}
	}
	return embed.StartEtcd(config)
}

// lockDataDir locks the data directory, and checks or records its format.
func (s *Storage) lockDataDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// The system releases this lock when the process dies, however it does.
	lock, err := fileutil.TryLockFile(filepath.Join(dir, lockName), os.O_WRONLY|os.O_CREATE, 0o600)
	if errors.Is(err, fileutil.ErrLocked) {
		return fmt.Errorf("the data directory %s is in use by another crdsmith: stop that one, or choose another directory", dir)
	}
	if err != nil {
		return err
	}
	s.onClose(lock.Close)

	recorded, err := os.ReadFile(filepath.Join(dir, formatName))
	switch {
	case err == nil:
		// An earlier version is raised at once, so that no earlier crdsmith opens what is half migrated. etcd's own key says how far that has come.
		if version, err := readFormatVersion("the data directory "+dir, recorded); err != nil || version == formatVersion {
			return err
		}
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case fileutil.Exist(filepath.Join(dir, etcdName)):
		return fmt.Errorf("%s has an entry %q that crdsmith did not write: choose another data directory", dir, etcdName)
	}
	return atomicfile.Write(filepath.Join(dir, formatName), []byte(strconv.Itoa(formatVersion)+"\n"), 0o600)
}
