package celrules_test

import (
	"slices"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func TestTraceRefusesAsOftenAsUpstream(t *testing.T) {
	results := map[celrules.Result]int{}
	for seed := range uint64(testutil.Rounds(300)) {
		r := random.New(seed)
		spec := r.Object(3)
		r.AddRules(spec)
		definition, b := &crd.Definition{Doc: source.FromObject("crd", random.CRD(spec))}, release.Newest.Behavior()
		version := definition.Served(b, "v1")
		if version == nil || version.Rules() == nil {
			continue
		}
		for range 20 {
			object := random.Widget(r.Value(spec))
			old := random.Pick(r, nil, object, random.Widget(r.Value(spec)))
			var unchanged *common.CorrelatedObject
			if old != nil {
				unchanged = common.NewCorrelatedObject(object, old, &model.Structural{Structural: version.Structural()})
			}
			want, _ := version.Rules().Validate(t.Context(), nil, version.Structural(), object, old, celconfig.RuntimeCELCostBudget, cel.WithRatcheting(unchanged))
			outcomes := version.Tracer().Trace(t.Context(), object, old, unchanged)
			for _, outcome := range outcomes {
				results[outcome.Result]++
			}
			if got := slices.DeleteFunc(outcomes, func(o celrules.Outcome) bool { return !o.Result.Refuses() }); len(got) != len(want) {
				t.Fatalf("seed %d: %v after %v against %v:\n got %v\nwant %v", seed, object, old, spec, got, want)
			}
		}
	}
	if results[celrules.Held] == 0 || results[celrules.Failed] == 0 || results[celrules.Forgiven] == 0 {
		t.Errorf("some result never came up: %v", results)
	}
}
