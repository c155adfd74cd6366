package shape

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/randfill"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// A decoded value holds all that it was decoded from, and not a field that was dropped on the way.
func TestHoldsSeesEveryDroppedField(t *testing.T) {
	converter := runtime.DefaultUnstructuredConverter
	holds := func(received, sent map[string]any) bool {
		var decoded corev1.PodSpec
		if err := converter.FromUnstructured(received, &decoded); err != nil {
			t.Fatal(err)
		}
		return Holds(reflect.ValueOf(&decoded), sent, nil)
	}
	for seed := range 100 {
		var spec corev1.PodSpec
		randfill.NewWithSeed(int64(seed)).NilChance(0.4).NumElements(1, 2).SkipFieldsWithPattern(managedFields).Fill(&spec)
		sent, err := converter.ToUnstructured(&spec)
		if err != nil {
			t.Fatal(err)
		}
		if !holds(sent, sent) {
			t.Fatalf("seed %d: a whole value is said to lack a field", seed)
		}
		fields := map[string]diag.Path{}
		diag.Walk(sent, func(path diag.Path, value any) {
			if len(path) > 0 && !path[len(path)-1].IsIndex && hasContent(value) {
				fields[path.String()] = slices.Clone(path)
			}
		})
		names, r := slices.Sorted(maps.Keys(fields)), rand.New(rand.NewPCG(uint64(seed), 0))
		for range 10 {
			path, received := fields[names[r.IntN(len(names))]], runtime.DeepCopyJSON(sent)
			parent, _ := path.Parent().In(received)
			delete(parent.(map[string]any), path.Last())
			if holds(received, sent) {
				t.Errorf("seed %d: the loss of %s goes unseen", seed, path)
			}
		}
	}
}

// hasContent reports whether a JSON value has a scalar in it that is not zero.
func hasContent(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), hasContent)
	case []any:
		return slices.ContainsFunc(value, hasContent)
	}
	return value != nil && !reflect.ValueOf(value).IsZero()
}

// Random bytes are no JSON, which these fields must be.
var managedFields = regexp.MustCompile("^ManagedFields$")
