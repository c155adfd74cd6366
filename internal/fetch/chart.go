package fetch

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"

	helmcli "helm.sh/helm/v4/pkg/cli"
	"helm.sh/helm/v4/pkg/getter"
	"helm.sh/helm/v4/pkg/repo/v1"
	"k8s.io/client-go/transport"

	"github.com/crdsmith/crdsmith/internal/input/remote"
)

// chart downloads from a repository that has an index.yaml.
func (d *downloader) chart(ctx context.Context, request remote.Request, pin remote.Pin, dir string) (remote.Pin, error) {
	slash := strings.LastIndex(request.URL, "/")
	address, name := request.URL[:max(slash, 0)], request.URL[slash+1:]
	settings := helmcli.New()
	entry, err := entryOf(settings, address)
	if err != nil {
		return pin, err
	}
	config, err := transport.TLSConfigFor(&transport.Config{TLS: transport.TLSConfig{
		CAFile: entry.CAFile, CertFile: entry.CertFile, KeyFile: entry.KeyFile, Insecure: entry.InsecureSkipTLSVerify && entry.CAFile == "",
	}})
	if err != nil {
		return pin, err
	}
	getters := getter.All(settings, getter.WithTransport(newTransport(ctx, config).forHelm()), getter.WithTimeout(timeLimit))
	load, _ := d.indexes.LoadOrStore(address, sync.OnceValues(func() (*repo.IndexFile, error) { return indexOf(entry, getters) }))
	index, err := load.(func() (*repo.IndexFile, error))()
	if err != nil {
		return pin, err
	}
	wanted := cmp.Or(pin.Resolved, request.Version)
	version, err := index.Get(name, wanted)
	if err != nil || len(version.URLs) == 0 {
		return pin, fmt.Errorf("the repository has no version %s of the chart %s", cmp.Or(wanted, "*"), name)
	}
	location, err := repo.ResolveReferenceURL(entry.URL, version.URLs[0])
	if err != nil {
		return pin, err
	}
	if strings.HasPrefix(location, "oci://") {
		pin.Resolved = version.Version
		// An index may list a chart that a registry holds, with its tag.
		image := strings.TrimSuffix(location, ":"+strings.ReplaceAll(version.Version, "+", "_"))
		return d.registry(ctx, remote.Request{Kind: remote.Chart, URL: image, Version: version.Version}, pin, dir)
	}
	scheme, _, _ := strings.Cut(location, "://")
	client, err := getters.ByScheme(scheme)
	if err != nil {
		return pin, err
	}
	archive, err := client.Get(location, getter.WithURL(entry.URL), getter.WithBasicAuth(entry.Username, entry.Password), getter.WithPassCredentialsAll(entry.PassCredentialsAll))
	if err != nil {
		return pin, err
	}
	pin.Resolved, pin.Digest = resolved(request, version.Version), digestOf(archive.Bytes())
	return pin, unpack(archive.Bytes(), dir, true)
}

// resolved returns a version unless it is the one that was written.
func resolved(request remote.Request, version string) string {
	if version == request.Version {
		return ""
	}
	return version
}

// entryOf returns a repository with the login and certificates that "helm repo add" has for it.
func entryOf(settings *helmcli.EnvSettings, address string) (*repo.Entry, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	login := parsed.User
	parsed.User = nil
	entry := &repo.Entry{URL: parsed.String()}
	known, _ := repo.LoadFile(settings.RepositoryConfig) // most users have none
	for _, other := range known.Repositories {
		if other != nil && strings.TrimRight(other.URL, "/") == entry.URL {
			*entry = *other
		}
	}
	if login != nil {
		entry.Username = login.Username()
		entry.Password, _ = login.Password()
	}
	entry.Name = "crdsmith"
	return entry, nil
}

func indexOf(entry *repo.Entry, getters getter.Providers) (*repo.IndexFile, error) {
	repository, err := repo.NewChartRepository(entry, getters)
	if err != nil {
		return nil, err
	}
	repository.CachePath, err = os.MkdirTemp("", "crdsmith-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(repository.CachePath)
	path, err := repository.DownloadIndexFile()
	if err != nil {
		return nil, err
	}
	return repo.LoadIndexFile(path)
}
