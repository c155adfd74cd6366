package servererr_test

import (
	"reflect"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

func TestKustomizeReason(t *testing.T) {
	const object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
	for base, want := range map[string]string{
		`{resources: [a.yaml], patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}'}]}`:      "the patch matches no object: there is no ConfigMap.v1/b",
		`{resources: [a.yaml], patches: [{target: {name: a}, patch: '[{"op": "remove", "path": "/spec/size"}]'}]}`: `remove operation does not apply: doc is missing path: "/spec/size": missing value`,
		`{resources: [a.yaml, b.yaml]}`:                "may not add resource with an already registered id: ConfigMap.v1/a",
		`{resources: [a.yaml], components: [../part]}`: "resource with name web does not match a config with the following GVK [Deployment StatefulSet ReplicaSet ReplicationController]",
	} {
		files := filesys.MakeFsInMemory()
		for name, text := range map[string]string{
			"overlay/kustomization.yaml": "resources: [../base]", "base/kustomization.yaml": base, "base/a.yaml": object, "base/b.yaml": object,
			"part/kustomization.yaml": "{kind: Component, replicas: [{name: web, count: 1}]}",
		} {
			if err := files.WriteFile("/top/"+name, []byte(text)); err != nil {
				t.Fatal(err)
			}
		}
		_, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, "/top/overlay")
		if err == nil {
			t.Fatalf("%s builds", base)
		}
		if got := servererr.KustomizeReason(err, "/top"); got != want {
			t.Errorf("%v\ngives %q\n want %q", err, got, want)
		}
	}
}

func TestReadTemplateFault(t *testing.T) {
	type places = []servererr.TemplatePlace
	const file, helpers = "shop/templates/a.yaml", "shop/templates/_helpers.tpl"
	for text, want := range map[string]servererr.TemplateFault{
		"\n{{ nosuch }}":                 {places{{file, 2, 1}}, `function "nosuch" not defined`},
		"\n{{ .Values\n\n":               {places{{file, 2, 1}}, "unclosed action"},
		`a: {{ required "give a" nil }}`: {places{{file, 1, 7}}, "give a"},
		"a: {{ .Values.a.b }}":           {places{{file, 1, 14}}, "<.Values.a.b>: nil pointer evaluating interface {}.b"},
		`a: {{ include "name" . }}`:      {places{{file, 1, 7}, {helpers, 2, 11}}, "<.Values.a.b>: nil pointer evaluating interface {}.b"},
	} {
		c := &chart.Chart{Metadata: &chart.Metadata{Name: "shop"}, Templates: []*common.File{
			{Name: "templates/a.yaml", Data: []byte(text)},
			{Name: "templates/_helpers.tpl", Data: []byte("{{ define \"name\" }}\n{{ .Values.a.b }}{{ end }}")},
		}}
		_, err := engine.Engine{}.RenderWithContext(t.Context(), c, common.Values{"Values": map[string]any{}})
		if err == nil {
			t.Fatalf("%q renders", text)
		}
		if got := servererr.ReadTemplateFault(err); !reflect.DeepEqual(got, want) {
			t.Errorf("%v\ngives %+v\n want %+v", err, got, want)
		}
	}
}
