package server_test

import (
	"bytes"
	"net/http"
	"reflect"
	"slices"
	"testing"

	"k8s.io/client-go/discovery"
	kubectlopenapi "k8s.io/kubectl/pkg/util/openapi"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/publish"
	"github.com/crdsmith/crdsmith/internal/publish/openapi"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func TestOpenAPIEqualsPublish(t *testing.T) {
	paths := []string{backupCRD, "../testdata/definitions/scale-valid.yaml", "../testdata/definitions/versions-two.yaml"}
	a := start(t, paths...)
	definitions, _, err := check.Definitions(t.Context(), testutil.Must(new(repository.Finder).Find(paths)))
	kinds, _, err := publish.Kinds(testutil.Must(definitions, err))
	served := a.get("/swagger.json")
	published := answer{body: testutil.Must(openapi.V2{}.Build(testutil.Must(kinds, err))).Files["swagger.json"]}
	for _, section := range []string{"definitions", "paths"} {
		entries := served.at(section).(object)
		for name, want := range published.at(section).(object) {
			if !reflect.DeepEqual(entries[name], want) {
				t.Errorf("%s differs in v2", name)
			}
		}
	}
	for name, want := range testutil.Must(openapi.V3(kinds)).Files {
		if !reflect.DeepEqual(a.get("/openapi/v3/"+name[:len(name)-len(".json")]).at(), answer{body: want}.at()) {
			t.Errorf("%s differs in v3", name)
		}
	}

	a.expect(http.StatusNotModified, http.MethodGet, "/openapi/v2", nil, "If-None-Match", served.header.Get("Etag"))
	client := discovery.NewDiscoveryClientForConfigOrDie(a.Config())
	protobuf := testutil.Must(client.OpenAPISchema())
	if got, want := len(protobuf.GetDefinitions().GetAdditionalProperties()), len(served.at("definitions").(object)); got != want {
		t.Errorf("the protobuf form has %d definitions, and JSON %d", got, want)
	}
	testutil.Must(kubectlopenapi.NewOpenAPIData(protobuf))
	for path, group := range testutil.Must(client.OpenAPIV3().Paths()) {
		if len(testutil.Must(group.Schema("application/com.github.proto-openapi.spec.v3@v1.0+protobuf"))) == 0 {
			t.Errorf("%s has no protobuf form", path)
		}
	}
}

func TestDocumentsAndDiscoveryFollowACRD(t *testing.T) {
	a := start(t)
	crd := random.CRD(object{"x-kubernetes-int-or-string": true})
	versions := crd["spec"].(object)["versions"].([]any)
	crd["spec"].(object)["versions"] = append(versions, object{"name": "v2", "served": true, "storage": false, "schema": versions[0].(object)["schema"]})
	expectServed := func(want ...string) {
		t.Helper()
		eventually(t, "the versions are those served", func() bool {
			v2, index := a.get("/openapi/v2"), a.get("/openapi/v3")
			plain, aggregated := a.get("/apis"), a.get("/apis", "Accept", "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList")
			for _, version := range []string{"v1", "v2"} {
				if slices.Contains([]bool{
					v2.at("definitions", "com.example."+version+".Widget") != nil,
					index.at("paths", "apis/example.com/"+version) != nil,
					a.call(http.MethodGet, "/openapi/v3/apis/example.com/"+version, nil).status == http.StatusOK,
					bytes.Contains(plain.body, []byte(`"example.com/`+version)),
					bytes.Contains(aggregated.body, []byte(`"version":"`+version+`","resources":[{"resource":"widgets"`)),
				}, !slices.Contains(want, version)) {
					return false
				}
			}
			return true
		})
	}
	a.expect(http.StatusCreated, http.MethodPost, crds, crd)
	expectServed("v1", "v2")
	a.expect(http.StatusCreated, http.MethodPost, "/apis/example.com/v1/widgets", random.Widget(80))
	a.expect(http.StatusOK, http.MethodPatch, crds+"/widgets.example.com", `[{"op":"replace","path":"/spec/versions/1/served","value":false}]`, "Content-Type", "application/json-patch+json")
	expectServed("v1")
	a.expect(http.StatusOK, http.MethodDelete, crds+"/widgets.example.com", nil)
	expectServed()

	metrics := a.get("/metrics").body
	for _, line := range []string{
		`apiextensions_openapi_v2_regeneration_count{crd="widgets.example.com",reason="add"} 1`,
		`apiextensions_openapi_v2_regeneration_count{crd="widgets.example.com",reason="update"} `,
		`apiextensions_openapi_v2_regeneration_count{crd="widgets.example.com",reason="remove"} 1`,
		`apiextensions_openapi_v3_regeneration_count{crd="widgets.example.com",group="example.com",reason="remove",version="v2"} 1`,
		`apiextensions_openapi_regeneration_duration_seconds_count{format="v3"} `,
		`apiserver_request_total{`,
	} {
		if !bytes.Contains(metrics, []byte(line)) {
			t.Errorf("the metrics lack %s", line)
		}
	}
}

func TestOneFailingCRDLeavesTheOthersPublished(t *testing.T) {
	// Its definitions would replace those of the types that all CRDs share.
	crd := random.CRD(object{"type": "string"})
	const group = "meta.apis.pkg.apimachinery.k8s.io"
	crd["metadata"] = object{"name": "widgets." + group, "annotations": object{"api-approved.kubernetes.io": "unapproved, a test"}}
	crd["spec"].(object)["group"] = group
	a := start(t, writeFile(t, crd), backupCRD)
	if a.get("/openapi/v2").at("definitions", "com.example.v1.Backup") == nil {
		t.Error("Backup is not published")
	}
	if want := `regeneration_failures_total{crd="widgets.` + group + `",format="v2"} 1`; !bytes.Contains(a.get("/metrics").body, []byte(want)) {
		t.Errorf("the metrics lack %s", want)
	}
}
