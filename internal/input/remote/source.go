// Package remote names what a repository depends on, and finds it in the lock and the cache.
// It opens no connection: package fetch does.
package remote

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// A Kind is a sort of source.
type Kind string

// The kinds.
const (
	File     Kind = "url"
	Git      Kind = "git"
	Chart    Kind = "chart"    // its address is that of its repository, a slash and its name
	Artifact Kind = "artifact" // a tar file in an OCI registry, as Flux pushes it
	Cluster  Kind = "cluster"
)

// A Source is something that a repository asks for. It holds no credential.
type Source struct {
	Kind    Kind
	Address string
	// Version is as it was written: a version, a range, a tag, a branch, a commit or a digest.
	Version string
}

func (s Source) String() string { return strings.TrimSuffix(s.Address+"@"+s.Version, "@") }

func (s Source) compare(other Source) int {
	return cmp.Or(cmp.Compare(s.Address, other.Address), cmp.Compare(s.Kind, other.Kind), cmp.Compare(s.Version, other.Version))
}

// A Request is a source as it is written, with what a download of it needs.
type Request struct {
	Kind    Kind
	URL     string
	Version string
	// IsPlain says that a registry has no TLS.
	IsPlain bool
}

// ChartIn returns the request for a chart of a repository or registry.
func ChartIn(repository, name, version string) Request {
	return Request{Kind: Chart, URL: strings.TrimRight(repository, "/") + "/" + name, Version: version}
}

// Source returns the request without its login. A query may hold a token, so only its digest stays.
func (r Request) Source() Source {
	address, query, hasQuery := strings.Cut(unescapedLogin.ReplaceAllString(r.URL, "://"), "?")
	if parsed, err := url.Parse(address); err != nil || parsed.User != nil {
		address = login.ReplaceAllString(address, "://")
		// The user of SSH is no secret, and git needs it.
		if err == nil && parsed.Scheme == "ssh" {
			address = strings.Replace(address, "://", "://"+parsed.User.Username()+"@", 1)
		}
	}
	if hasQuery {
		address += fmt.Sprintf("?%.4x", sha256.Sum256([]byte(query)))
	}
	return Source{r.Kind, strings.TrimRight(address, "/"), r.Version}
}

var (
	login = regexp.MustCompile(`://[^/\s]*@`)
	// unescapedLogin has a / or ? in its password, which then cannot be a port.
	unescapedLogin = regexp.MustCompile(`://[^\s/@:\[]*:\d*[^\d\s/?@][^\s@]*[/?][^\s@]*@`)
	query          = regexp.MustCompile(`(://[^\s?"']*)\?[^\s"']*`)
)

// Redact removes the login and the query of each URL in a text.
func Redact(text string) string {
	text = login.ReplaceAllString(unescapedLogin.ReplaceAllString(text, "://"), "://")
	return query.ReplaceAllString(text, "$1")
}

// The files of a download are named as in fetched:example.com/charts/shop@1.2.0//templates/service.yaml.
const (
	namePrefix    = "fetched:"
	nameSeparator = "//"
)

// OwnerOf returns the name of the download that a file is part of, if it is.
func OwnerOf(file string) (name string, isFetched bool) {
	rest, isFetched := strings.CutPrefix(file, namePrefix)
	name, _, _ = strings.Cut(rest, nameSeparator)
	return name, isFetched
}

// IsFetched reports whether a file, by the name that findings use, is part of a download.
func IsFetched(file string) bool { return strings.HasPrefix(file, namePrefix) }
