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
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, text, 0o600)
}

// Withdraw fails if Add would refuse the file. It removes a file that holds
// only an earlier run's server, so that a script can wait for the file to appear.
func Withdraw(path string) error {
	config, err := load(path)
	if err != nil {
		return err
	}
	info, err := os.Lstat(path)
	isRegular := err == nil && info.Mode().IsRegular()
	cluster := config.Clusters[marker]
	hasOtherEntries := len(config.Clusters)+len(config.AuthInfos)+len(config.Contexts) > 3
	if !isRegular || !isOurs(cluster) || hasOtherEntries || isListening(cluster.Server) {
		return nil
	}
	return os.Remove(path)
}

func isOurs(cluster *api.Cluster) bool { return cluster != nil && cluster.Extensions[marker] != nil }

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

// Add makes the server the file's current context. Calling restore switches
// back to the context before, if there was one.
func Add(path string, server *rest.Config) (restore func() error, err error) {
	config, err := load(path)
	if err != nil {
		return nil, err
	}
	name := freeName(config)
	previous := config.CurrentContext
	config.Clusters[name] = &api.Cluster{
		Server: server.Host, CertificateAuthorityData: server.CAData, TLSServerName: server.ServerName,
		Extensions: map[string]runtime.Object{marker: &runtime.Unknown{Raw: []byte(`{"generated":true}`)}},
	}
	config.AuthInfos[name] = &api.AuthInfo{Token: server.BearerToken}
	config.Contexts[name] = &api.Context{Cluster: name, AuthInfo: name}
	config.CurrentContext = name
	return func() error {
		config, err := load(path)
		if err != nil || config.CurrentContext != name || previous == "" || previous == name {
			return err
		}
		config.CurrentContext = previous
		return save(path, config)
	}, save(path, config)
}

// freeName returns a name that is unused, or that crdsmith used before.
func freeName(config *api.Config) string {
	name := marker
	for number := 2; ; number++ {
		isUnused := config.Clusters[name] == nil && config.AuthInfos[name] == nil && config.Contexts[name] == nil
		if isUnused || isOurs(config.Clusters[name]) {
			return name
		}
		name = marker + "-" + strconv.Itoa(number)
	}
}
