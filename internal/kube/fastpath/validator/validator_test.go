package validator_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/crdsmith/crdsmith/internal/testutil"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func TestAgreesWithUpstream(t *testing.T) {
	valid, invalid := 0, 0
	for seed := range uint64(testutil.Rounds(600)) {
		r := random.New(seed)
		spec := r.Object(3)
		definition, b := &crd.Definition{Doc: source.FromObject("crd", random.CRD(spec))}, release.Newest.Behavior()
		if definition.Judge(b).CRD == nil {
			continue
		}
		version := definition.Version(b, "v1")
		oracle, _, err := validation.NewSchemaValidator(version.Schema.Root)
		if err != nil {
			t.Fatal(err)
		}
		for range 20 {
			object, old := random.Widget(r.Value(spec)), random.Widget(r.Value(spec))
			if shared, isObject := old["spec"].(map[string]any); isObject {
				fields, _ := object["spec"].(map[string]any)
				maps.Copy(shared, fields)
				delete(shared, r.Name())
			}
			pair := func() *common.CorrelatedObject { return nil }
			want := oracle.Validate(object)
			if r.OneIn(2) {
				pair = func() *common.CorrelatedObject {
					return common.NewCorrelatedObject(object, old, &model.Structural{Structural: version.Structural()})
				}
				want = oracle.ValidateUpdate(object, old, validation.WithRatcheting(pair()))
			}
			got, wanted := map[string]bool{}, map[string]bool{}
			for _, fault := range version.Validator.Validate(object, pair()) {
				got[fault.Err.Error()] = true
			}
			for _, err := range want.Errors {
				wanted[err.Error()] = true
			}
			if !maps.Equal(got, wanted) {
				t.Fatalf("seed %d: %v against %v:\n got %q\nwant %q", seed, object, spec, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(wanted)))
			}
			if len(got) == 0 {
				valid++
			} else {
				invalid++
			}
		}
	}
	if valid < testutil.Rounds(1000) || invalid < testutil.Rounds(1000) {
		t.Errorf("only %d valid and %d invalid objects were tried", valid, invalid)
	}
}
