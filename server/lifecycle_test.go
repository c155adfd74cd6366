package server_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/crdsmith/crdsmith"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
	"github.com/crdsmith/crdsmith/server"
)

func TestStopLeavesNothingBehind(t *testing.T) {
	scratch := t.TempDir()
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, scratch)
	}
	before := goleak.IgnoreCurrent()
	a := start(t, backupCRD)
	a.expect(http.StatusCreated, http.MethodPost, backups, backup("a"))
	a.get("/openapi/v2")
	useEverything(a)
	watch := testutil.Must(a.client.Get(a.Config().Host + backups + "?watch=true")) //nolint:bodyclose // closed below; the linter does not see through must
	defer watch.Body.Close()
	a.expect(http.StatusOK, http.MethodPatch, crds+"/backups.example.com", `{"spec":{"names":{"shortNames":["bk"]}}}`, "Content-Type", "application/merge-patch+json")

	if err := errors.Join(a.Stop(), a.Stop()); err != nil {
		t.Fatal(err)
	}
	goleak.VerifyNone(t, before)
	if left := testutil.Must(os.ReadDir(scratch)); len(left) > 0 {
		t.Errorf("files are left: %v", left)
	}
	testutil.Must(net.Listen("tcp", strings.TrimPrefix(a.Config().Host, "https://"))).Close()
}

// useEverything starts all that waits for its first use.
func useEverything(a api) {
	const registration = "/apis/admissionregistration.k8s.io/v1/"
	testutil.Must(a.WebhookServer())
	for kind, spec := range map[string]string{
		"mutatingwebhookconfigurations": "", "validatingwebhookconfigurations": "",
		"validatingadmissionpolicybindings": "spec: {policyName: p, validationActions: [Deny]}", "mutatingadmissionpolicybindings": "spec: {policyName: p}",
	} {
		a.create(registration+kind, "metadata: {name: a}\n"+spec)
	}
	for _, kind := range []string{"resourcequotas", "limitranges"} {
		a.create("/api/v1/namespaces/b/"+kind, "metadata: {name: a}")
	}
	a.create("/api/v1/namespaces/b/services", "{metadata: {name: a}, spec: {type: NodePort, ports: [{port: 1}]}}")
	a.create("/api/v1/namespaces/b/persistentvolumeclaims", claim)
	a.create("/api/v1/namespaces/b/configmaps", "metadata: {name: a, finalizers: [example.com/stays], ownerReferences: [{apiVersion: v1, kind: Secret, name: a, uid: a}]}")
	a.as(a.AddUser("someone")).get("/version")
	a.expect(http.StatusOK, http.MethodDelete, "/api/v1/namespaces/b", nil)
}

func TestFailedStartsLeaveNothingBehind(t *testing.T) {
	before := goleak.IgnoreCurrent()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := server.Start(cancelled, server.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
	if _, err := server.Start(t.Context(), server.Options{CRDs: []string{writeFile(t, random.CRD(object{"type": "array"}))}}); err == nil || !strings.Contains(err.Error(), `spec is an array without "items"`) {
		t.Errorf("got %v, want the finding", err)
	}
	// Valid by itself, but never established.
	unservable := random.CRD(object{"type": "string"})
	unservable["spec"].(object)["conversion"] = object{"strategy": "Webhook", "webhook": object{
		"conversionReviewVersions": []string{"v1"}, "clientConfig": object{"url": "https://127.0.0.1:1", "caBundle": "Cg=="},
	}}
	if _, err := server.Start(t.Context(), server.Options{CRDs: []string{writeFile(t, unservable)}}); err == nil || !strings.Contains(err.Error(), "CABundle is invalid") {
		t.Errorf("got %v, want the condition's message", err)
	}
	goleak.VerifyNone(t, before)
}

// Under the race detector, this shows that no extension depends on timing.
func TestFirstAnswersHaveEveryExtension(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many servers")
	}
	var running sync.WaitGroup
	for range 3 {
		running.Go(func() {
			for range 7 {
				a := start(t, backupCRD)
				checkExtensions(t, a.get("/openapi/v2"), "definitions", "com.example.v1.Backup", "io.k8s.api.core.v1.Secret",
					"io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceDefinition")
				checkExtensions(t, a.get("/openapi/v3/apis/example.com/v1"), "components schemas", "com.example.v1.Backup", "com.example.v1.BackupList")
				checkExtensions(t, a.get("/openapi/v3/api/v1"), "components schemas", "io.k8s.api.core.v1.Namespace")
				a.expect(http.StatusCreated, http.MethodPost, "/apis/example.com/v1/namespaces/a/backups", backup("only-here"))
				if err := a.Stop(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	running.Wait()
}

func checkExtensions(t *testing.T, document answer, section string, kinds ...string) {
	const gvk = "x-kubernetes-group-version-kind"
	definitions := document.at(strings.Fields(section)...).(object)
	for _, kind := range kinds {
		if definition, _ := definitions[kind].(object); definition[gvk] == nil {
			t.Errorf("%s lacks %s", kind, gvk)
		}
	}
	for path, item := range document.at("paths").(object) {
		for method, operation := range item.(object) {
			operation, isOperation := operation.(object)
			if isOperation && !strings.HasSuffix(path, "/") && (operation[gvk] == nil || operation["x-kubernetes-action"] == nil) {
				t.Errorf("%s %s lacks an extension", method, path)
			}
		}
	}
}

func TestChecksOfOldReleasesDoNotDisturbARunningServer(t *testing.T) {
	a := start(t)
	const recent = "../testdata/definitions/cel-library-semver.yaml"
	var running sync.WaitGroup
	for release, want := range map[string]crdsmith.Verdict{"1.25": crdsmith.Rejected, "1.33": crdsmith.Rejected, "1.34": crdsmith.Accepted} {
		running.Go(func() {
			checker := testutil.Must(crdsmith.NewChecker(t.Context(), crdsmith.Options{Kubernetes: release}))
			for range 10 {
				if got := testutil.Must(checker.Check(t.Context(), crdsmith.Path(recent)))[0].Verdict; got != want {
					t.Errorf("%s: got %s", release, got)
				}
			}
		})
	}
	for range 10 {
		a.expect(http.StatusCreated, http.MethodPost, crds+"?dryRun=All", string(testutil.Must(os.ReadFile(recent))), "Content-Type", "application/yaml")
	}
	running.Wait()
}

func TestOnlyHealthIsOpenWithoutTheToken(t *testing.T) {
	a := start(t)
	for _, token := range []string{"", "wrong"} {
		config := a.Config()
		config.BearerToken = token
		stranger := a.as(config)
		for _, path := range []string{"/livez", "/readyz", "/healthz", "/readyz/etcd"} {
			stranger.get(path)
		}
		for _, path := range []string{"/", "/version", "/metrics", "/api", "/apis", "/openapi/v2", "/swagger.json", "/api/v1/secrets", "/readyz/../api/v1/secrets", "/readyzz"} {
			stranger.expect(http.StatusUnauthorized, http.MethodGet, path, nil)
		}
	}
	if host := a.Config().Host; !strings.HasPrefix(host, "https://127.0.0.1:") {
		t.Errorf("the server is at %s", host)
	}
}
