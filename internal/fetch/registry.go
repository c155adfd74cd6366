package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	helmcli "helm.sh/helm/v4/pkg/cli"
	helmregistry "helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry"
	orasremote "oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/crdsmith/crdsmith/internal/input/remote"
)

// registry downloads a chart or an artifact from an OCI registry. A pinned one is asked for by its digest.
func (d *downloader) registry(ctx context.Context, request remote.Request, pin remote.Pin, dir string) (remote.Pin, error) {
	repository, err := orasremote.NewRepository(strings.TrimPrefix(request.Source().Address, "oci://"))
	if err != nil {
		return pin, err
	}
	client, err := authorizer(ctx)
	if err != nil {
		return pin, err
	}
	repository.Client, repository.PlainHTTP = client, request.IsPlain || isLoopback(repository.Reference.Registry)
	reference := pin.Digest
	if reference == "" {
		reference, err = tagOf(ctx, repository, request.Version)
		pin.Resolved = resolved(request, reference)
	}
	if err != nil {
		return pin, err
	}
	// A tag cannot hold the + of a version.
	reference = strings.ReplaceAll(reference, "+", "_")
	pull := pullArtifact
	if request.Kind == remote.Chart {
		pull = pullChart
	}
	var archive []byte
	archive, pin.Digest, err = pull(ctx, repository, reference)
	if err != nil {
		return pin, err
	}
	return pin, unpack(archive, dir, request.Kind == remote.Chart)
}

// authorizer has the logins of "helm registry login", and then those of Docker.
// Helm's client keeps its own to itself, and lists no tag that starts with a v.
func authorizer(ctx context.Context) (*auth.Client, error) {
	var store credentials.Store
	options := credentials.StoreOptions{DetectDefaultNativeStore: true}
	store, err := credentials.NewStore(helmcli.New().RegistryConfig, options)
	if err != nil {
		return nil, err
	}
	if docker, err := credentials.NewStoreFromDocker(options); err == nil {
		store = credentials.NewStoreWithFallbacks(store, docker)
	}
	return &auth.Client{Client: &http.Client{Transport: newTransport(ctx, nil)}, Credential: credentials.Credential(store), Cache: auth.NewCache()}, nil
}

// isLoopback picks the registries that Docker too reaches without TLS.
func isLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = address
	}
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

func tagOf(ctx context.Context, repository *orasremote.Repository, version string) (string, error) {
	version = cmp.Or(version, "*")
	if !isRange(version) {
		return version, nil
	}
	tags, err := registry.Tags(ctx, repository)
	if err != nil {
		return "", err
	}
	for i, tag := range tags {
		tags[i] = strings.ReplaceAll(tag, "_", "+")
	}
	if slices.Contains(tags, version) {
		return version, nil
	}
	return newest(tags, version)
}

// isRange tells 1.x, 1.2 and >=1.2 from a version, a tag and a digest.
func isRange(version string) bool {
	_, isNoVersion := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	_, isNoRange := semver.NewConstraint(version)
	return isNoVersion != nil && isNoRange == nil
}

// newest returns the tag of the highest version in a range.
func newest(tags []string, versions string) (string, error) {
	constraint, err := semver.NewConstraint(versions)
	if err != nil {
		return "", fmt.Errorf("there is no %s", versions)
	}
	var best *semver.Version
	for _, tag := range tags {
		if version, err := semver.NewVersion(tag); err == nil && constraint.Check(version) && (best == nil || version.GreaterThan(best)) {
			best = version
		}
	}
	if best == nil {
		return "", fmt.Errorf("no tag matches %s", versions)
	}
	return best.Original(), nil
}

func pullChart(_ context.Context, repository *orasremote.Repository, reference string) (archive []byte, digest string, err error) {
	options := []helmregistry.ClientOption{helmregistry.ClientOptAuthorizer(*repository.Client.(*auth.Client))}
	if repository.PlainHTTP {
		options = append(options, helmregistry.ClientOptPlainHTTP())
	}
	client, err := helmregistry.NewClient(options...)
	if err != nil {
		return nil, "", err
	}
	name := repository.Reference
	name.Reference = reference
	pulled, err := client.Pull(name.String())
	if err != nil {
		return nil, "", err
	}
	return pulled.Chart.Data, pulled.Manifest.Digest, nil
}

// pullArtifact returns the first layer, as Flux does.
func pullArtifact(ctx context.Context, repository *orasremote.Repository, reference string) (archive []byte, digest string, err error) {
	descriptor, text, err := oras.FetchBytes(ctx, repository, reference, oras.DefaultFetchBytesOptions)
	if err != nil {
		return nil, "", err
	}
	var manifest ocispec.Manifest
	if err := json.Unmarshal(text, &manifest); err != nil || len(manifest.Layers) == 0 {
		return nil, "", errors.New("its manifest has no layer")
	}
	if manifest.Layers[0].Size > maxDownload {
		return nil, "", errTooLarge
	}
	archive, err = content.FetchAll(ctx, repository, manifest.Layers[0])
	return archive, descriptor.Digest.String(), err
}
