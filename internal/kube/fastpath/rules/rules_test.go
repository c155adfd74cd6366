package rules_test

import (
	"slices"
	"testing"

	"github.com/crdsmith/crdsmith/internal/testutil"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func TestGivesUpstreamsErrors(t *testing.T) {
	var passed, failed, unsure int
	for seed := range uint64(testutil.Rounds(500)) {
		r := random.New(seed)
		spec := r.Object(3)
		r.AddRules(spec)
		definition, b := &crd.Definition{Doc: source.FromObject("crd", random.CRD(spec))}, release.Newest.Behavior()
		if definition.Judge(b).CRD == nil {
			continue
		}
		version := definition.Version(b, "v1")
		oracle := cel.NewValidator(version.Structural(), true, celconfig.PerCallLimit)
		for i := 0; i < 20 && oracle != nil; i++ {
			object, budget := random.Widget(r.Value(spec)), random.Pick[int64](r, 3, 8, celconfig.RuntimeCELCostBudget)
			want, wantLeft := oracle.Validate(t.Context(), nil, version.Structural(), object, nil, budget)
			switch got, sure := version.QuickRules.Run(t.Context(), object, &budget); {
			case !sure:
				unsure++
			case !slices.Equal(texts(got), texts(want)) || budget != wantLeft:
				t.Fatalf("seed %d: %v against %v:\n got %v with %d left\nwant %v with %d", seed, object, spec, got, budget, want, wantLeft)
			case len(got) > 0:
				failed++
			default:
				passed++
			}
		}
	}
	if passed < testutil.Rounds(500) || failed < testutil.Rounds(500) {
		t.Errorf("only %d objects passed and %d failed, and %d were left to upstream", passed, failed, unsure)
	}
}

func texts(errs field.ErrorList) (all []string) {
	for _, err := range errs {
		all = append(all, err.Error())
	}
	slices.Sort(all)
	return all
}
