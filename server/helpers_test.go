package server_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/server"
)

const (
	backupCRD = "../examples/backup/crd.yaml"
	crds      = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
)

type object = map[string]any

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

// An api is a server with a plain HTTP client.
type api struct {
	*server.Server
	t      *testing.T
	client *http.Client
}

func start(t *testing.T, paths ...string) api {
	t.Helper()
	return startWith(t, server.Options{CRDs: paths})
}

func startWith(t *testing.T, options server.Options) api {
	t.Helper()
	s, err := server.Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	})
	return api{s, t, testutil.Must(rest.HTTPClientFor(s.Config()))}
}

// as returns the server as another user sees it.
func (a api) as(config *rest.Config) api {
	return api{a.Server, a.t, testutil.Must(rest.HTTPClientFor(config))}
}

// create posts an object that is written as YAML.
func (a api) create(path, text string) answer {
	a.t.Helper()
	return a.expect(http.StatusCreated, http.MethodPost, path, text, "Content-Type", "application/yaml")
}

// await repeats a request until it has the status.
func (a api) await(status int, method, path string, body any) (got answer) {
	a.t.Helper()
	eventually(a.t, fmt.Sprint(method, " ", path, " gives ", status), func() bool {
		got = a.call(method, path, body)
		return got.status == status
	})
	return got
}

func writeFile(t *testing.T, content any) string {
	path := filepath.Join(t.TempDir(), "crd.json")
	if err := os.WriteFile(path, testutil.Must(json.Marshal(content)), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

type answer struct {
	status int
	header http.Header
	body   []byte
}

// at returns the JSON value at the keys, or nil.
func (a answer) at(keys ...string) any {
	var document any
	_ = json.Unmarshal(a.body, &document)
	value, _ := diag.Keys(keys...).In(document)
	return value
}

// call sends a string as it is, and any other body as JSON. Headers come in pairs.
func (a api) call(method, path string, body any, headers ...string) answer {
	text, isText := body.(string)
	if !isText && body != nil {
		text = string(testutil.Must(json.Marshal(body)))
	}
	request := testutil.Must(http.NewRequestWithContext(a.t.Context(), method, a.Config().Host+path, bytes.NewReader([]byte(text))))
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := a.client.Do(request)
	if err != nil {
		a.t.Fatal(err)
	}
	defer response.Body.Close()
	return answer{response.StatusCode, response.Header, testutil.Must(io.ReadAll(response.Body))}
}

func (a api) expect(status int, method, path string, body any, headers ...string) answer {
	a.t.Helper()
	got := a.call(method, path, body, headers...)
	if got.status != status {
		a.t.Fatalf("%s %s: got status %d, want %d: %.500s", method, path, got.status, status, got.body)
	}
	return got
}

func (a api) get(path string, headers ...string) answer {
	a.t.Helper()
	return a.expect(http.StatusOK, http.MethodGet, path, nil, headers...)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func backup(name string) object {
	return object{
		"apiVersion": "example.com/v1", "kind": "Backup", "metadata": object{"name": name},
		"spec": object{"volume": "a", "target": object{"bucket": "abc"}},
	}
}
