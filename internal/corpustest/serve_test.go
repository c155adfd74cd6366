//go:build unix

package corpustest

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v3"
)

// TestServeHandlesEachDefinition creates, uses, publishes and deletes each
// small v1 CRD that check accepts.
func TestServeHandlesEachDefinition(t *testing.T) {
	files := glob(t, corpus(t, "definitions/*.yaml"))
	server := startServe(t)
	tried := 0
	for _, file := range files {
		// One at a time, because many share a name.
		t.Run(filepath.Base(file), func(t *testing.T) {
			documents := readDocuments(t, file)
			for _, r := range check(t, file) {
				crd := documents[r.Document]
				if r.Verdict == "accepted" && at(crd.root, "apiVersion").Value == "apiextensions.k8s.io/v1" {
					tried++
					createUseAndDelete(t, server, withoutWebhook(t, crd))
				}
			}
		})
	}
	t.Logf("tried %d CRDs", tried)
	if tried == 0 {
		t.Error("check accepts no CRD")
	}
}

type groupVersionKind struct{ Group, Version, Kind string }

func createUseAndDelete(t *testing.T, server client, text string) {
	_, created := server.expect(t, http.MethodPost, crdCollection, []byte(text), http.StatusCreated)
	crd := decode[definition](t, created)
	published := map[groupVersionKind][]string{}
	defer func() {
		path := crdCollection + "/" + crd.Metadata.Name
		server.expect(t, http.MethodDelete, path, nil, http.StatusOK)
		eventually(t, "the CRD is deleted", func() bool { return !server.serves(t, path) })
		for kind, paths := range published {
			for _, path := range paths {
				eventually(t, "the kind is gone from "+path, func() bool { return !publishes(t, server, path, kind) })
			}
		}
	}()

	tables := server
	tables.accept = "application/json;as=Table;g=meta.k8s.io;v=v1"
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}
		kind := groupVersionKind{crd.Spec.Group, version.Name, crd.Spec.Names.Kind}
		apiVersion := kind.Group + "/" + kind.Version
		objects := crd.collection(version.Name, "default")
		eventually(t, objects+" is served", func() bool { return server.serves(t, objects) })
		// The schema may refuse either object, but the server must answer.
		for _, body := range []object{{}, {"spec": object{}}} {
			body["apiVersion"] = apiVersion
			body["kind"] = kind.Kind
			body["metadata"] = object{"generateName": "a"}
			server.expect(t, http.MethodPost, objects, encode(t, body), http.StatusCreated, http.StatusUnprocessableEntity)
		}
		tables.expect(t, http.MethodGet, objects, nil, http.StatusOK)
		published[kind] = []string{"/openapi/v2", "/openapi/v3/apis/" + apiVersion}
		for _, path := range published[kind] {
			eventually(t, "the kind is in "+path, func() bool { return publishes(t, server, path, kind) })
		}
	}
}

// publishes reports whether the OpenAPI document at path has a schema for the kind.
func publishes(t *testing.T, server client, path string, kind groupVersionKind) bool {
	t.Helper()
	status, body := server.expect(t, http.MethodGet, path, nil, http.StatusOK, http.StatusNotFound)
	if status == http.StatusNotFound {
		return false
	}
	type schemas map[string]struct {
		Kinds []groupVersionKind `json:"x-kubernetes-group-version-kind"`
	}
	openAPI := decode[struct {
		Definitions schemas
		Components  struct{ Schemas schemas }
	}](t, body)
	for _, section := range []schemas{openAPI.Definitions, openAPI.Components.Schemas} {
		for _, schema := range section {
			if slices.Contains(schema.Kinds, kind) {
				return true
			}
		}
	}
	return false
}

// TestServeAgreesWithCheck compares their verdicts on each project's resources.
func TestServeAgreesWithCheck(t *testing.T) {
	dryRuns := 0
	forEachProject(t, corpus(t, "."), func(t *testing.T, project string) {
		var texts []string
		for _, crd := range projectCRDs(t, project) {
			texts = append(texts, withoutWebhook(t, crd))
		}
		crdFile := writeTemp(t, "crds.yaml", []byte(strings.Join(texts, "---\n")))
		server := startServe(t, "--crds", crdFile)
		_, list := server.expect(t, http.MethodGet, crdCollection, nil, http.StatusOK)
		crds := decode[struct{ Items []definition }](t, list).Items

		documents := documentCache{}
		// The server gets each ${VARIABLE} as it is written, so check must take it so too.
		for _, r := range check(t, "--render=false", "--crds", crdFile, filepath.Join(project, "mutants.yaml"), filepath.Join(project, "resources")) {
			doc := documents.get(t, r.File, r.Document)
			group, version, _ := strings.Cut(at(doc.root, "apiVersion").Value, "/")
			index := slices.IndexFunc(crds, func(crd definition) bool {
				return crd.Spec.Group == group && crd.Spec.Names.Kind == at(doc.root, "kind").Value
			})
			if index < 0 {
				continue
			}
			dryRuns++
			namespace := cmp.Or(at(doc.root, "metadata", "namespace").Value, "default")
			path := crds[index].collection(version, namespace) + "?dryRun=All&fieldValidation=Strict"
			status, answer := server.call(t, http.MethodPost, path, []byte(doc.text))
			verdict := "rejected"
			if status == http.StatusCreated {
				verdict = "accepted"
			}
			if r.Verdict != verdict {
				t.Errorf("%s, document %d: check says %s, and serve %d %.300s", r.File, r.Document, r.Verdict, status, answer)
			}
		}
	})
	t.Logf("compared %d dry runs", dryRuns)
	if dryRuns == 0 {
		t.Error("no resource has a CRD")
	}
}

// withoutWebhook sets the conversion strategy to None, so that the server calls nobody.
func withoutWebhook(t *testing.T, crd document) string {
	t.Helper()
	conversion := at(crd.root, "spec", "conversion")
	if at(conversion, "strategy").Value != "Webhook" {
		return crd.text
	}
	must(t, conversion.Encode(object{"strategy": "None"}))
	text, err := yaml.Marshal(crd.root)
	must(t, err)
	return string(text)
}

// The server recovers from a panic, so only its log shows one.
var loggedFault = regexp.MustCompile(`.*(panic|level=ERROR).*`)

// startServe runs a server until the test ends, and then checks its exit status and log.
func startServe(t *testing.T, flags ...string) client {
	t.Helper()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	var log strings.Builder
	cmd := crdsmith(t, append([]string{"serve", "--verbose", "--write-kubeconfig", kubeconfig}, flags...)...)
	cmd.Stdout, cmd.Stderr = &log, &log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	must(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the cleanup checks the exit status
		close(ended)
	}()
	t.Cleanup(func() {
		<-ended
		faults := loggedFault.FindAllString(log.String(), 5)
		if !cmd.ProcessState.Success() || len(faults) > 0 {
			t.Errorf("serve ended with %s, and logged %.300q", cmd.ProcessState, faults)
		}
	})
	eventually(t, "the kubeconfig appears", func() bool {
		select {
		case <-ended:
			t.Fatalf("serve did not start:\n%s", &log)
		default:
		}
		_, err := os.Stat(kubeconfig)
		return err == nil
	})
	return clientFor(t, kubeconfig)
}

func clientFor(t *testing.T, kubeconfig string) client {
	t.Helper()
	config := readDocuments(t, kubeconfig)[0].root
	cluster := at(at(config, "clusters").Content[0], "cluster")
	user := at(at(config, "users").Content[0], "user")
	authority, err := base64.StdEncoding.DecodeString(at(cluster, "certificate-authority-data").Value)
	must(t, err)
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(authority)
	return newClient(at(cluster, "server").Value, at(user, "token").Value, &tls.Config{RootCAs: trusted})
}
