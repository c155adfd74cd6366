package server_test

import (
	"net/http"
	"strings"
	"testing"

	"k8s.io/client-go/discovery"

	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/server"
)

const (
	deployments = "/apis/apps/v1/namespaces/a/deployments"
	deployment  = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}}`
	pod   = "{metadata: {name: p}, spec: {containers: [{name: c, image: i}]}}"
	claim = "{metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"

	mergePatch = "application/merge-patch+json"
	applyPatch = "application/apply-patch+yaml"
)

func TestEveryKindIsListedAndDescribed(t *testing.T) {
	a := start(t)
	count := 0
	for _, list := range testutil.Must(discovery.NewDiscoveryClientForConfigOrDie(a.Config()).ServerPreferredResources()) {
		prefix := strings.Replace("/apis/"+list.GroupVersion, "/apis/v1", "/api/v1", 1)
		a.get("/openapi/v3" + prefix)
		for _, resource := range list.APIResources {
			if strings.Contains(resource.Verbs.String(), "list") {
				count++
				a.get(prefix+"/"+resource.Name, "Accept", "application/json;as=Table;v=v1;g=meta.k8s.io")
			}
		}
	}
	if count < 55 {
		t.Errorf("only %d resources can be listed", count)
	}
	for _, path := range []string{
		"/api/v1/namespaces/kube-system", "/api/v1/namespaces/default/services/kubernetes", "/apis/scheduling.k8s.io/v1/priorityclasses/system-node-critical",
		"/apis/rbac.authorization.k8s.io/v1/clusterroles/cluster-admin", "/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas/exempt",
	} {
		a.get(path)
	}
}

func TestWorkloadsHaveDefaultsApplyStatusAndScale(t *testing.T) {
	a := start(t)
	applied := a.expect(http.StatusCreated, http.MethodPatch, deployments+"/web?fieldManager=one", deployment, "Content-Type", applyPatch)
	if got := applied.at("spec", "strategy", "type"); got != "RollingUpdate" {
		t.Errorf("the default strategy is %v", got)
	}
	a.expect(http.StatusConflict, http.MethodPatch, deployments+"/web?fieldManager=two", strings.Replace(deployment, "image: i", "image: j", 1), "Content-Type", applyPatch)
	a.expect(http.StatusOK, http.MethodPatch, deployments+"/web/scale", `{"spec":{"replicas":3}}`, "Content-Type", mergePatch)
	a.expect(http.StatusOK, http.MethodPatch, deployments+"/web/status", `{"status":{"replicas":2}}`, "Content-Type", mergePatch)
	if got := a.get(deployments + "/web"); got.at("spec", "replicas") != 3.0 || got.at("status", "replicas") != 2.0 {
		t.Errorf("got %s", got.body)
	}
	a.expect(http.StatusUnprocessableEntity, http.MethodPatch, deployments+"/web", `{"spec":{"replicas":-1}}`, "Content-Type", mergePatch)
}

func TestServicesKeepTheirAddressesAndPortsOverARestart(t *testing.T) {
	const services = "/api/v1/namespaces/a/services"
	options := server.Options{DataDir: t.TempDir()}
	a := startWith(t, options)
	address := a.create(services, "{metadata: {name: a}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30001}]}}").at("spec", "clusterIP").(string)
	if err := a.Stop(); err != nil || !strings.HasPrefix(address, "10.0.") {
		t.Fatal(address, err)
	}
	a = startWith(t, options)
	for _, spec := range []string{"{type: NodePort, ports: [{port: 80, nodePort: 30001}]}", "{clusterIP: " + address + ", ports: [{port: 80}]}"} {
		a.expect(http.StatusUnprocessableEntity, http.MethodPost, services, "{metadata: {name: b}, spec: "+spec+"}", "Content-Type", "application/yaml")
	}
	a.create(services, "{metadata: {name: b}, spec: {type: NodePort, ports: [{port: 80}]}}")
}

func TestBothEventAPIsShowTheSameEvents(t *testing.T) {
	a := start(t)
	a.create("/api/v1/namespaces/a/events", "{metadata: {name: e}, involvedObject: {namespace: a, name: w}, message: hello}")
	if got := a.get("/apis/events.k8s.io/v1/namespaces/a/events/e").at("note"); got != "hello" {
		t.Errorf("got %v", got)
	}
}

func TestPutCreatesALeaseAndThenNeedsItsVersion(t *testing.T) {
	a, lease := start(t), object{"metadata": object{"name": "l"}}
	a.expect(http.StatusCreated, http.MethodPut, "/apis/coordination.k8s.io/v1/namespaces/a/leases/l", lease)
	a.expect(http.StatusUnprocessableEntity, http.MethodPut, "/apis/coordination.k8s.io/v1/namespaces/a/leases/l", lease)
}

func TestNoRequestReachesANode(t *testing.T) {
	a := start(t)
	a.create("/api/v1/nodes", "{metadata: {name: node}, status: {addresses: [{type: InternalIP, address: 127.0.0.1}]}}")
	a.create("/api/v1/namespaces/a/pods", strings.Replace(pod, "spec: {", "spec: {nodeName: node, ", 1))
	if got := a.call(http.MethodGet, "/api/v1/namespaces/a/pods/p/log", nil); !strings.Contains(string(got.body), "runs no kubelet") {
		t.Errorf("got %s", got.body)
	}
}

func TestEmulation(t *testing.T) {
	const policies = "/apis/admissionregistration.k8s.io/%/mutatingadmissionpolicies"
	a := startWith(t, server.Options{
		Kubernetes:   "1.34",
		FeatureGates: map[string]bool{"MutatingAdmissionPolicy": true}, RuntimeConfig: map[string]bool{"admissionregistration.k8s.io/v1beta1": true},
	})
	if got := a.get("/version").at("minor"); got != "34" {
		t.Errorf("the minor version is %v", got)
	}
	a.get(strings.Replace(policies, "%", "v1beta1", 1))
	a.expect(http.StatusNotFound, http.MethodGet, strings.Replace(policies, "%", "v1", 1), nil)
	later := strings.Replace(deployment, "spec: {containers", "spec: {schedulingGroup: {podGroupName: g}, containers", 1)
	a.expect(http.StatusBadRequest, http.MethodPost, deployments+"?fieldValidation=Strict", later, "Content-Type", "application/yaml")
	const statefulSets = "/apis/apps/v1/namespaces/a/statefulsets"
	a.create(statefulSets+"?fieldValidation=Strict", strings.Replace(deployment, "Deployment", "StatefulSet", 1))
	if got := a.call(http.MethodPatch, statefulSets+"/web", `{"spec":{"serviceName":"b"}}`, "Content-Type", mergePatch); !strings.Contains(string(got.body), "updates to statefulset spec") {
		t.Errorf("not in the words of 1.34: %s", got.body)
	}
	for release, want := range map[string]string{"1.35": "another server in this process", "1.33": "from 1.34 to", "1.34..1.36": "one release"} {
		if _, err := server.Start(t.Context(), server.Options{Kubernetes: release}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", release, err)
		}
	}
	if err := a.Stop(); err != nil {
		t.Fatal(err)
	}
	start(t).get(strings.Replace(policies, "%", "v1", 1))
}
