package crd_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

// withSpec returns a CRD whose spec has the schema, which is YAML.
func withSpec(schema string) *crd.Definition {
	spec := testutil.Must(source.DecodeValue([]byte(schema), source.YAML)).(map[string]any)
	return &crd.Definition{Doc: source.FromObject("crd.yaml", random.CRD(spec))}
}

func behavior(name string) *release.Behavior { return testutil.Must(release.Parse(name))[0].Behavior() }

func TestJudge(t *testing.T) {
	const mapList = "{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k], items: {type: object, properties: {k: {type: string}}}}"
	for _, c := range []struct {
		name, release, schema string
		want                  []string
	}{
		{"a check that came later", "1.17", mapList, nil},
		{"the same check once it exists", "1.18", mapList, []string{"error schema-list-type"}},
		{"a default out of range", "1.36", "{type: integer, format: int32, default: 3000000000}", []string{"error schema-default"}},
		{"the same before ranges were checked", "1.35", "{type: integer, format: int32, default: 3000000000}", nil},
		{"a library that came later", "1.30", "{type: string, maxLength: 9, x-kubernetes-validations: [{rule: isIP(self)}]}", []string{"error cel-compile"}},
		{"a key that is dropped", "1.24", "{type: string, x-kubernetes-validations: [{rule: nonsense}]}", []string{"warning dropped-by-release"}},
		{
			"faults of several stages at once", "1.37",
			"{type: object, properties: {a: {}, b: {type: string, default: 1}, c: {type: string, x-kubernetes-validations: [{rule: nonsense}]}}}",
			[]string{"error cel-compile", "error schema-default", "error structural-type"},
		},
		{
			"a rule's reason does not change what its failure on a default is", "1.37",
			"{type: string, default: a, x-kubernetes-validations: [{rule: 'false', reason: FieldValueRequired}]}",
			[]string{"error schema-default"},
		},
	} {
		var got []string
		for _, f := range withSpec(c.schema).Judge(behavior(c.release)).Findings {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Rule))
		}
		slices.Sort(got)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestASetPrefersACRDThatIsAccepted(t *testing.T) {
	refused, accepted := withSpec("{}"), withSpec("{type: string}")
	set := crd.NewSet([]*crd.Definition{refused}, []*crd.Definition{accepted})
	if set.Find(behavior("1.34"), accepted.Group(), accepted.Kind()) != accepted {
		t.Error("the refused CRD defines the kind")
	}
	if conflict := set.Conflict(accepted); conflict == nil || conflict.Rival != refused {
		t.Errorf("the conflict is %+v", conflict)
	}
}
