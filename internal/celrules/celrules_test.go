package celrules_test

import (
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/crdsmith/crdsmith/internal/crd"
	"github.com/crdsmith/crdsmith/internal/random"
	"github.com/crdsmith/crdsmith/internal/release"
	"github.com/crdsmith/crdsmith/internal/source"
)

var rulesByType = map[any][]string{
	"string":  {"self.size() < 3", "self != 'a'", "self == oldSelf"},
	"integer": {"self > 0", "self != 3", "10 / self != 5", "self >= oldSelf"},
	"boolean": {"self"},
	"array":   {"self.size() < 3", "self == self", "self.size() == 0 || self[0] == self[0]"},
	"object":  {"self == self", "has(dyn(self).a)", "!has(dyn(self).b) || dyn(self).b != dyn(1)"},
}

func addRules(r random.Rand, schema map[string]any) {
	if rules := rulesByType[schema["type"]]; rules != nil && r.OneIn(2) {
		rule := map[string]any{"rule": random.Pick(r, rules...)}
		if r.OneIn(8) {
			rule = map[string]any{"rule": random.Pick(r, "oldSelf.hasValue()", "!oldSelf.hasValue()"), "optionalOldSelf": true}
		}
		schema["x-kubernetes-validations"] = []any{rule}
	}
	properties, _ := schema["properties"].(map[string]any)
	for _, child := range []any{properties["a"], properties["b"], properties["a.b"], schema["items"], schema["additionalProperties"]} {
		if child, isSchema := child.(map[string]any); isSchema {
			addRules(r, child)
		}
	}
}

func TestPassesOnlyWhatUpstreamPasses(t *testing.T) {
	var passed, failed, unsure int
	for seed := range uint64(500) {
		r := random.New(seed)
		spec := r.Object(3)
		addRules(r, spec)
		definition, b := &crd.Definition{Doc: source.FromObject("crd", random.CRD(spec))}, release.Newest.Behavior()
		if definition.Judge(b).CRD == nil {
			continue
		}
		version := definition.Version(b, "v1")
		oracle := cel.NewValidator(version.Structural(), true, celconfig.PerCallLimit)
		for i := 0; i < 20 && oracle != nil; i++ {
			object, budget := random.Widget(r.Value(spec)), random.Pick[int64](r, 3, 8, celconfig.RuntimeCELCostBudget)
			errs, _ := oracle.Validate(t.Context(), nil, version.Structural(), object, nil, budget)
			switch passes := version.QuickRules.Passes(t.Context(), object, budget); {
			case passes && len(errs) > 0:
				t.Fatalf("seed %d: %v passes %v, but upstream says %v", seed, object, spec, errs)
			case passes:
				passed++
			case len(errs) > 0:
				failed++
			default:
				unsure++
			}
		}
	}
	if passed < 500 || failed < 500 || unsure > passed/4 {
		t.Errorf("%d objects passed, %d failed, and %d were left to upstream without need", passed, failed, unsure)
	}
}
