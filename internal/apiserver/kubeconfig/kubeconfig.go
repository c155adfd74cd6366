// Package kubeconfig adds a server to a kubeconfig file, beside whatever the
// file already holds.
package kubeconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/crdsmith/crdsmith/internal/atomicfile"
)

// marker is the extension by which crdsmith knows the entries that it may replace.
const marker = "crdsmith"

func load(path string) (*api.Config, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return api.NewConfig(), nil
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.Load(text)
	if err == nil {
		err = checkKeys(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s exists and is no kubeconfig, so it is left alone: %w", path, err)
	}
	return config, nil
}

// checkKeys is needed because any YAML object loads as an empty kubeconfig,
// and saving that would drop all it held.
func checkKeys(text []byte) error {
	var fields map[string]any
	if err := yaml.Unmarshal(text, &fields); err != nil {
		return err
	}
	known := []string{"apiVersion", "kind", "preferences", "clusters", "users", "contexts", "current-context", "extensions"}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, key) {
			return fmt.Errorf("it has the key %q", key)
		}
	}
	return nil
}

func save(path string, config *api.Config) error {
	text, err := clientcmd.Write(*config)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, text, 0o600)
}

// Withdraw fails if Add would refuse the file. It removes a file that holds
// only earlier runs' servers, so that a script can wait for the file to appear.
func Withdraw(path string) error {
	config, err := load(path)
	if err != nil {
		return err
	}
	info, err := os.Lstat(path)
	isRegular := err == nil && info.Mode().IsRegular()
	hasOtherEntries := len(config.Clusters) == 0 || max(len(config.AuthInfos), len(config.Contexts)) > len(config.Clusters)
	if !isRegular || hasOtherEntries || slices.ContainsFunc(slices.Collect(maps.Values(config.Clusters)), func(c *api.Cluster) bool { return !isLeftOver(c) }) {
		return nil
	}
	return os.Remove(path)
}

func isOurs(cluster *api.Cluster) bool { return cluster != nil && cluster.Extensions[marker] != nil }

func isLeftOver(cluster *api.Cluster) bool { return isOurs(cluster) && !isListening(cluster.Server) }

// isListening reports whether the server still runs on this machine.
func isListening(server string) bool {
	address, err := netip.ParseAddrPort(strings.TrimPrefix(server, "https://"))
	if err != nil {
		return false
	}
	// Binding finds out without connecting to whatever has the port now.
	listener, err := net.Listen("tcp", address.String())
	return err != nil || listener.Close() != nil
}

// locked keeps other servers, and kubectl, from changing the file meanwhile.
func locked(path string, change func() error) error {
	const patience, interval = 5 * time.Second, 10 * time.Millisecond
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// After the wait, the lock is taken for that of a process that died.
	for start := time.Now(); time.Since(start) < patience; time.Sleep(interval) {
		lock, err := os.OpenFile(path+".lock", os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			_ = lock.Close()
		}
		if !errors.Is(err, fs.ErrExist) { // in a directory that is not writable, the file itself may be
			break
		}
	}
	defer os.Remove(path + ".lock")
	return change()
}

// Add makes the server the file's current context. Calling restore switches
// back to the context before, if there was one.
func Add(path string, server *rest.Config) (restore func() error, err error) {
	var name, previous string
	err = locked(path, func() error {
		config, err := load(path)
		if err != nil {
			return err
		}
		name, previous = freeName(config, server.Host), config.CurrentContext
		put(config, name, server)
		return save(path, config)
	})
	return func() error {
		if previous == "" || previous == name {
			return nil
		}
		return locked(path, func() error {
			config, err := load(path)
			if err != nil || config.CurrentContext != name {
				return err
			}
			config.CurrentContext = previous
			return save(path, config)
		})
	}, err
}

// Text returns a kubeconfig that has only the server.
func Text(server *rest.Config) ([]byte, error) {
	config := api.NewConfig()
	put(config, marker, server)
	return clientcmd.Write(*config)
}

func put(config *api.Config, name string, server *rest.Config) {
	config.Clusters[name] = &api.Cluster{
		Server: server.Host, CertificateAuthorityData: server.CAData, TLSServerName: server.ServerName,
		Extensions: map[string]runtime.Object{marker: &runtime.Unknown{Raw: []byte(`{"generated":true}`)}},
	}
	config.AuthInfos[name] = &api.AuthInfo{Token: server.BearerToken}
	config.Contexts[name] = &api.Context{Cluster: name, AuthInfo: name}
	config.CurrentContext = name
}

// freeName returns a name that is unused, or that of a server of crdsmith's which has stopped.
func freeName(config *api.Config, host string) string {
	name := marker
	for number := 2; ; number++ {
		cluster := config.Clusters[name]
		isUnused := cluster == nil && config.AuthInfos[name] == nil && config.Contexts[name] == nil
		if isUnused || isOurs(cluster) && cluster.Server == host || isLeftOver(cluster) {
			return name
		}
		name = marker + "-" + strconv.Itoa(number)
	}
}
