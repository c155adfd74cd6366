package corpustest

import (
	"bytes"
	"crypto/tls"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"testing"
	"time"
)

const crdCollection = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

// A client talks to an API server, real or crdsmith's.
type client struct {
	http        *http.Client
	server      string
	token       string
	accept      string
	contentType string
}

func newClient(server, token string, trust *tls.Config) client {
	transport := &http.Transport{TLSClientConfig: trust}
	return client{&http.Client{Transport: transport, Timeout: 2 * time.Minute}, server, token, "application/json", "application/yaml"}
}

// call sends YAML or JSON, and returns the answer's status and body.
func (c client) call(t *testing.T, method, path string, body []byte) (int, []byte) {
	t.Helper()
	// Cleanups make calls too, and they run after the test's context has ended.
	request, err := http.NewRequest(method, c.server+path, bytes.NewReader(body))
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", c.contentType)
	request.Header.Set("Accept", c.accept)
	response, err := c.http.Do(request)
	must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, answer
}

// expect is call, but ends the test on any other status than those allowed.
func (c client) expect(t *testing.T, method, path string, body []byte, allowed ...int) (int, []byte) {
	t.Helper()
	status, answer := c.call(t, method, path, body)
	if !slices.Contains(allowed, status) {
		t.Fatalf("%s %s: %d %.300s", method, path, status, answer)
	}
	return status, answer
}

func (c client) serves(t *testing.T, path string) bool {
	t.Helper()
	status, _ := c.expect(t, http.MethodGet, path, nil, http.StatusOK, http.StatusNotFound)
	return status == http.StatusOK
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// A definition is as much of a CRD as a client needs to find its objects.
type definition struct {
	Metadata struct{ Name string }
	Spec     struct {
		Group, Scope string
		Names        struct{ Kind, Plural string }
		Versions     []struct {
			Name   string
			Served bool
		}
	}
}

func (d definition) collection(version, namespace string) string {
	scope := ""
	if d.Spec.Scope == "Namespaced" {
		scope = "namespaces/" + url.PathEscape(namespace)
	}
	return path.Join("/apis", d.Spec.Group, version, scope, d.Spec.Names.Plural)
}
