package resource_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/resource"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func decode(text string) any { return testutil.Must(source.DecodeValue([]byte(text), source.YAML)) }

const specSchema = `
type: object
properties:
  size: {type: integer, maximum: 9, default: 1}
  mode: {type: string, enum: [a, b]}
  id: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
  even: {type: integer, x-kubernetes-validations: [{rule: self % 2 == 0}]}
  tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
  pod: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
`

func TestWrite(t *testing.T) {
	definition := &crd.Definition{Doc: source.FromObject("crd.yaml", random.CRD(decode(specSchema).(map[string]any)))}
	for _, c := range []struct {
		release, old, spec string
		want               []string
		stored             string
	}{
		{release: "1.34", spec: "{mode: null}", stored: "{size: 1}"},
		{release: "1.34", spec: "{sise: 1}", want: []string{"error unknown-field spec.sise"}},
		{release: "1.24", spec: "{sise: 1}", want: []string{"warning unknown-field spec.sise"}, stored: "{size: 1}"},
		{release: "1.34", spec: "{size: 10, even: 1}", want: []string{"error range spec.size", "error cel-rule spec.even"}},
		{release: "1.34", spec: "{mode: c, even: 1}", want: []string{"error enum spec.mode", "warning cel-not-run "}},
		{release: "1.34", spec: "{tags: [a, a]}", want: []string{"error duplicate-item spec.tags[1]"}},
		{release: "1.34", spec: "{pod: {apiVersion: v1}}", want: []string{"error embedded-resource spec.pod.kind", "warning cel-not-run "}},
		{release: "1.34", old: "{id: a}", spec: "{id: b}", want: []string{"error cel-rule spec.id"}},
		{release: "1.34", old: "{size: 10, even: 1}", spec: "{size: 10, even: 1}", want: []string{"warning ratcheted spec.even"}, stored: "{size: 10, even: 1}"},
		{release: "1.29", old: "{size: 10}", spec: "{size: 10}", want: []string{"error range spec.size"}},
	} {
		b := testutil.Must(release.Parse(c.release))[0].Behavior()
		request := resource.Request{Version: definition.Version(b, "v1"), Doc: source.FromObject("new", random.Widget(decode(c.spec))), WantStored: true}
		if c.old != "" {
			request.Old = source.FromObject("old", random.Widget(decode(c.old)))
		}
		outcome := resource.Write(t.Context(), b, request)
		var got []string
		for _, f := range outcome.Findings {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Path))
		}
		if !slices.Equal(got, c.want) || !reflect.DeepEqual(outcome.Stored["spec"], decode(c.stored)) {
			t.Errorf("%s on %s: got %q and %v, want %q and %s", c.spec, c.release, got, outcome.Stored["spec"], c.want, c.stored)
		}
	}
}
