package server_test

import (
	"context"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func TestBuiltinKindsOverProtobuf(t *testing.T) {
	a, ctx := start(t), t.Context()
	protobuf := a.Config()
	protobuf.ContentType, protobuf.AcceptContentTypes = runtime.ContentTypeProtobuf, runtime.ContentTypeProtobuf
	core := kubernetes.NewForConfigOrDie(protobuf).CoreV1()
	secrets := core.Secrets("never-created")
	testutil.Must(secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "a"}, StringData: map[string]string{"k": "v"}}, metav1.CreateOptions{}))
	testutil.Must(secrets.Apply(ctx, applycorev1.Secret("b", "never-created").WithType("example.com/b"), metav1.ApplyOptions{FieldManager: "test"}))
	testutil.Must(secrets.Patch(ctx, "a", types.StrategicMergePatchType, []byte(`{"stringData":{"l":"w"}}`), metav1.PatchOptions{}))
	found := testutil.Must(secrets.List(ctx, metav1.ListOptions{FieldSelector: "type=Opaque"})).Items
	if len(found) != 1 || string(found[0].Data["k"])+string(found[0].Data["l"]) != "vw" || found[0].StringData != nil {
		t.Errorf("got %+v", found)
	}
	a.expect(http.StatusUnprocessableEntity, http.MethodPost, "/api/v1/namespaces/a/configmaps", object{"metadata": object{"name": "Not_Valid"}})
}

func TestDeletingANamespaceDeletesItsContents(t *testing.T) {
	a := start(t, backupCRD)
	a.expect(http.StatusCreated, http.MethodPost, "/api/v1/namespaces", object{"metadata": object{"name": "made"}})
	for _, namespace := range []string{"made", "implicit", "made-too"} {
		a.expect(http.StatusCreated, http.MethodPost, "/apis/example.com/v1/namespaces/"+namespace+"/backups", backup("a"))
		a.expect(http.StatusCreated, http.MethodPost, "/api/v1/namespaces/"+namespace+"/configmaps", object{"metadata": object{"name": "a"}})
	}
	expectLeft := func(want int) {
		t.Helper()
		for _, path := range []string{"/apis/example.com/v1/backups", "/api/v1/configmaps"} {
			if got := len(a.get(path).at("items").([]any)); got != want {
				t.Errorf("%s has %d objects, want %d", path, got, want)
			}
		}
	}
	a.expect(http.StatusOK, http.MethodDelete, "/api/v1/namespaces/made?dryRun=All", nil)
	a.expect(http.StatusConflict, http.MethodDelete, "/api/v1/namespaces/made", object{"preconditions": object{"uid": "other"}})
	expectLeft(3)
	a.expect(http.StatusOK, http.MethodDelete, "/api/v1/namespaces/made", nil)
	a.expect(http.StatusOK, http.MethodDelete, "/api/v1/namespaces/implicit", nil)
	a.expect(http.StatusNotFound, http.MethodDelete, "/api/v1/namespaces/implicit", nil)
	expectLeft(1)
}

func TestConversionWebhookByURL(t *testing.T) {
	webhook := httptest.NewTLSServer(http.HandlerFunc(convert))
	defer webhook.Close()
	crd := twoVersions()
	crd["spec"].(object)["conversion"] = object{"strategy": "Webhook", "webhook": object{"conversionReviewVersions": []string{"v1"}, "clientConfig": object{
		"url": webhook.URL, "caBundle": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw}),
	}}}
	a := start(t, writeFile(t, crd))
	a.expect(http.StatusCreated, http.MethodPost, "/apis/example.com/v1/widgets", random.Widget("original"))
	if got := a.get("/apis/example.com/v2/widgets/w").at("spec"); got != "converted" {
		t.Errorf("got %v", got)
	}
}

// The manager elects a leader, watches, and for each Backup sets the status,
// makes a ConfigMap and records an event.
func TestControllerRuntimeManager(t *testing.T) {
	a := start(t, backupCRD)
	m := testutil.Must(manager.New(a.Config(), manager.Options{
		LeaderElection: true, LeaderElectionID: "test", LeaderElectionNamespace: "system",
		Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	}))
	prototype := &unstructured.Unstructured{Object: object{"apiVersion": "example.com/v1", "kind": "Backup"}}
	c, events := m.GetClient(), m.GetEventRecorder("test")
	err := builder.ControllerManagedBy(m).For(prototype).Owns(&corev1.ConfigMap{}).Complete(reconcile.Func(func(ctx context.Context, r reconcile.Request) (reconcile.Result, error) {
		b := prototype.DeepCopy()
		if err := c.Get(ctx, r.NamespacedName, b); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		if err := c.Apply(ctx, applycorev1.ConfigMap(r.Name, r.Namespace), client.FieldOwner("test")); err != nil {
			return reconcile.Result{}, err
		}
		events.Eventf(b, nil, corev1.EventTypeNormal, "Copied", "Copy", "made a copy")
		b.Object["status"] = object{"lastRun": "2026-01-31T09:30:00Z"}
		return reconcile.Result{}, c.Status().Update(ctx, b)
	}))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- m.Start(ctx) }()

	a.expect(http.StatusCreated, http.MethodPost, "/apis/example.com/v1/namespaces/shop/backups", backup("a"))
	eventually(t, "the backup is reconciled", func() bool {
		return a.get("/apis/example.com/v1/namespaces/shop/backups/a").at("status", "lastRun") != nil &&
			len(a.get("/apis/events.k8s.io/v1/namespaces/shop/events?fieldSelector=regarding.name=a").at("items").([]any)) > 0
	})
	a.get("/api/v1/namespaces/shop/configmaps/a")
	a.get("/apis/coordination.k8s.io/v1/namespaces/system/leases/test")
	cancel()
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}
