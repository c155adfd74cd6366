package server_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/crdsmith/crdsmith/server"
)

const (
	backups    = "/apis/example.com/v1/namespaces/a/backups"
	configMaps = "/api/v1/namespaces/a/configmaps"
)

// family creates a Backup, and a ConfigMap of the same name that it owns.
func family(a api, name, finalizers string) {
	owner := a.expect(http.StatusCreated, http.MethodPost, backups, backup(name))
	a.create(configMaps, fmt.Sprintf(`metadata: {name: %[1]s, finalizers: [%[2]s],
  ownerReferences: [{apiVersion: example.com/v1, kind: Backup, name: %[1]s, uid: %[3]s, blockOwnerDeletion: true}]}`, name, finalizers, owner.at("metadata", "uid")))
}

func release(a api, path string) {
	a.expect(http.StatusOK, http.MethodPatch, path, `{"metadata":{"finalizers":null}}`, "Content-Type", mergePatch)
}

func TestGarbageCollection(t *testing.T) {
	a := start(t, backupCRD)
	// The first deletion comes before the collector has listed anything.
	family(a, "orphan", "")
	a.expect(http.StatusOK, http.MethodDelete, backups+"/orphan?propagationPolicy=Orphan", nil)
	a.await(http.StatusNotFound, http.MethodGet, backups+"/orphan", nil)
	if owners := a.get(configMaps+"/orphan").at("metadata", "ownerReferences"); owners != nil {
		t.Errorf("the orphan has the owners %v", owners)
	}

	family(a, "background", "")
	a.expect(http.StatusOK, http.MethodDelete, backups+"/background", nil)
	a.await(http.StatusNotFound, http.MethodGet, configMaps+"/background", nil)

	family(a, "foreground", "example.com/waits")
	a.expect(http.StatusOK, http.MethodDelete, backups+"/foreground?propagationPolicy=Foreground", nil)
	eventually(t, "the dependent is deleted", func() bool { return a.get(configMaps+"/foreground").at("metadata", "deletionTimestamp") != nil })
	a.get(backups + "/foreground")
	release(a, configMaps+"/foreground")
	a.await(http.StatusNotFound, http.MethodGet, backups+"/foreground", nil)
}

func TestANamespaceTerminatesOnceItsFinalizersAreGone(t *testing.T) {
	options := server.Options{DataDir: t.TempDir()}
	a := startWith(t, options)
	a.create("/api/v1/namespaces", "metadata: {name: a}")
	a.create(configMaps, "metadata: {name: held, finalizers: [example.com/waits]}")
	a.create("/api/v1/namespaces/a/persistentvolumeclaims", claim)
	a.create("/api/v1/namespaces/a/pods", pod)
	a.expect(http.StatusOK, http.MethodDelete, "/api/v1/namespaces/a", nil)
	a.expect(http.StatusForbidden, http.MethodPost, configMaps, object{"metadata": object{"name": "late"}})
	if err := a.Stop(); err != nil {
		t.Fatal(err)
	}
	a = startWith(t, options)
	if phase := a.get("/api/v1/namespaces/a").at("status", "phase"); phase != "Terminating" {
		t.Errorf("the phase is %v", phase)
	}
	release(a, configMaps+"/held")
	a.await(http.StatusNotFound, http.MethodGet, "/api/v1/namespaces/a", nil)
	a.create(configMaps, "metadata: {name: again}")
}

func TestEnvtestsBehaviourOnRequest(t *testing.T) {
	a := startWith(t, server.Options{CRDs: []string{backupCRD}, NoGarbageCollection: true, NoNamespaceTermination: true, RequireNamespaces: true})
	a.expect(http.StatusNotFound, http.MethodPost, backups, backup("early"))
	a.create("/api/v1/namespaces/default/configmaps", "metadata: {name: a}")
	a.create("/api/v1/namespaces", "metadata: {name: a}")
	family(a, "kept", "")
	a.expect(http.StatusOK, http.MethodDelete, backups+"/kept?propagationPolicy=Foreground", nil)
	a.expect(http.StatusOK, http.MethodDelete, "/api/v1/namespaces/a", nil)
	for _, path := range []string{"/api/v1/namespaces/a", backups + "/kept", configMaps + "/kept"} {
		a.get(path)
	}
}
