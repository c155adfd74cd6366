package server_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"gomodules.xyz/jsonpatch/v2"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
	"github.com/crdsmith/crdsmith/server"
)

// webhookConfiguration is as kubebuilder generates it.
func webhookConfiguration(kind, path string) object {
	return object{
		"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": object{"name": "w"},
		"webhooks": []object{{
			"name": "w.example.com", "admissionReviewVersions": []string{"v1"}, "sideEffects": "None",
			"clientConfig": object{"service": object{"namespace": "system", "name": "webhook-service", "path": path}},
			"rules":        []object{{"apiGroups": []string{""}, "apiVersions": []string{"v1"}, "resources": []string{"configmaps"}, "operations": []string{"CREATE"}}},
		}},
	}
}

func convert(w http.ResponseWriter, r *http.Request) {
	var review struct {
		Request struct {
			UID, DesiredAPIVersion string
			Objects                []object
		}
	}
	_ = json.NewDecoder(r.Body).Decode(&review)
	for _, o := range review.Request.Objects {
		o["apiVersion"], o["spec"] = review.Request.DesiredAPIVersion, "converted"
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(object{"apiVersion": "apiextensions.k8s.io/v1", "kind": "ConversionReview", "response": object{
		"uid": review.Request.UID, "result": object{"status": "Success"}, "convertedObjects": review.Request.Objects,
	}})
}

func twoVersions() object {
	crd := random.CRD(object{"type": "string"})
	spec := crd["spec"].(object)
	first := spec["versions"].([]any)[0].(object)
	spec["versions"] = []any{first, object{"name": "v2", "served": true, "storage": false, "schema": first["schema"]}}
	return crd
}

func TestWebhooksThatNameAService(t *testing.T) {
	a := startWith(t, server.Options{
		CRDs: []string{writeFile(t, twoVersions())}, Conversions: []string{"widgets.example.com"},
		Webhooks: []string{writeFile(t, webhookConfiguration("MutatingWebhookConfiguration", "/mutate")), writeFile(t, webhookConfiguration("ValidatingWebhookConfiguration", "/validate"))},
	})
	if got := a.call(http.MethodPost, configMaps, object{"metadata": object{"name": "a"}}); !strings.Contains(string(got.body), "--service system/webhook-service=") {
		t.Errorf("without an address: %s", got.body)
	}
	place := testutil.Must(a.WebhookServer())
	hooks := webhook.NewServer(webhook.Options{Host: place.Host, Port: place.Port, CertDir: place.CertDir})
	hooks.Register("/convert", http.HandlerFunc(convert))
	hooks.Register("/mutate", &webhook.Admission{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
		return admission.Patched("", jsonpatch.NewOperation("add", "/data", object{"by": "webhook"}))
	})})
	hooks.Register("/validate", &webhook.Admission{Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
		return admission.ValidationResponse(r.Name != "bad", "")
	})})
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- hooks.Start(ctx) }()

	if got := a.await(http.StatusCreated, http.MethodPost, configMaps, object{"metadata": object{"name": "a"}}).at("data", "by"); got != "webhook" {
		t.Errorf("got %v", got)
	}
	a.expect(http.StatusForbidden, http.MethodPost, configMaps, object{"metadata": object{"name": "bad"}})
	a.expect(http.StatusCreated, http.MethodPost, "/apis/example.com/v1/widgets", random.Widget("original"))
	if got := a.get("/apis/example.com/v2/widgets/w").at("spec"); got != "converted" {
		t.Errorf("got %v", got)
	}
	cancel()
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}

func TestPoliciesAndPodSecurity(t *testing.T) {
	const registration = "/apis/admissionregistration.k8s.io/v1/"
	a := start(t, backupCRD)
	a.create(registration+"validatingadmissionpolicies", `{metadata: {name: p}, spec: {paramKind: {apiVersion: v1, kind: ConfigMap},
  matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], resources: [backups], operations: [CREATE]}]},
  validations: [{expression: "object.metadata.name != params.data.name && namespaceObject.metadata.name == 'a'"}]}}`)
	a.create(configMaps, "{metadata: {name: refused}, data: {name: bad}}")
	a.create(registration+"validatingadmissionpolicybindings", `{metadata: {name: p}, spec: {policyName: p, validationActions: [Deny],
  paramRef: {name: refused, parameterNotFoundAction: Deny}}}`)
	a.await(http.StatusCreated, http.MethodPost, backups, backup("good"))
	a.expect(http.StatusUnprocessableEntity, http.MethodPost, backups, backup("bad"))

	a.create("/api/v1/namespaces", "metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: restricted}}")
	a.expect(http.StatusForbidden, http.MethodPost, "/api/v1/namespaces/strict/pods", pod, "Content-Type", "application/yaml")
	if got := a.create("/api/v1/namespaces/a/pods", pod).at("spec", "tolerations"); got == nil {
		t.Error("the pod has no default tolerations")
	}
}
