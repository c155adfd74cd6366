package rules_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/rules"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/testutil"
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
			// A rule that ran unmetered is charged more than it cost.
			case !slices.Equal(texts(got), texts(want)) || budget > wantLeft:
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

// Each rule is cheap on a small value, and past the limit on one rule with a large one.
func TestARuleThatMayReachTheLimitIsMetered(t *testing.T) {
	long := strings.Repeat("a", 200_000)
	text := map[string]any{"type": "string", "maxLength": int64(4)}
	for _, c := range []struct {
		schema       map[string]any
		rule         string
		small, large any
	}{
		{map[string]any{"type": "object", "maxProperties": int64(1), "additionalProperties": text}, "self.all(k, k.matches('" + strings.Repeat("a?", 200) + "'))", map[string]any{"a": ""}, map[string]any{long: ""}},
		{map[string]any{"type": "array", "maxItems": int64(2), "items": text}, "self.all(a, self.all(b, a == b))", []any{"a"}, slices.Repeat([]any{"a"}, 1000)},
		{text, "self.split('').all(a, self.split('').all(b, a == b))", "a", long[:1000]},
	} {
		c.schema["x-kubernetes-validations"] = []any{map[string]any{"rule": c.rule}}
		var props schema.Props
		var external extv1.JSONSchemaProps
		if json.Unmarshal(testutil.Must(json.Marshal(c.schema)), &external) != nil || extv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &props, nil) != nil {
			t.Fatalf("cannot convert %v", c.schema)
		}
		delete(c.schema, "x-kubernetes-validations")
		node := new(rules.Memo).PrepareField(&celrules.Compiler{}, &props)
		if errs, sure := node.Run(t.Context(), c.small, new(int64(celconfig.RuntimeCELCostBudget))); errs != nil || sure != fastpath.Rules.IsOn() {
			t.Errorf("%.40s on a small value: %v, %t", c.rule, errs, sure)
		}
		if _, sure := node.Run(t.Context(), c.large, new(int64(celconfig.RuntimeCELCostBudget))); sure {
			t.Errorf("%.40s ran past the limit", c.rule)
		}
	}
}

func texts(errs field.ErrorList) (all []string) {
	for _, err := range errs {
		all = append(all, err.Error())
	}
	slices.Sort(all)
	return all
}
