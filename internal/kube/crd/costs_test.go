package crd_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

// Each rule must fit the budget exactly as often as a real server's estimate says.
func TestRecordedCosts(t *testing.T) {
	const dir = "../../../testdata/costs"
	recordings := testutil.Must(filepath.Glob(dir + "/expected-*.json"))
	if len(recordings) == 0 {
		t.Fatal("no recordings")
	}
	if testing.Short() {
		recordings = recordings[:1]
	}
	itemSchema := testutil.Must(os.ReadFile(dir + "/item.json"))
	var compiler celrules.Compiler
	for _, recording := range recordings {
		name := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(recording), "expected-"), ".json")
		var costs map[string]*int64
		if err := json.Unmarshal(testutil.Must(os.ReadFile(recording)), &costs); err != nil {
			t.Fatal(err)
		}
		for rule, cost := range costs {
			expect := func(items int64, accepted bool) {
				var item map[string]any
				if err := json.Unmarshal(itemSchema, &item); err != nil {
					t.Fatal(err)
				}
				item["x-kubernetes-validations"] = []any{map[string]any{"rule": rule}}
				text := testutil.Must(json.Marshal(random.CRD(map[string]any{"type": "array", "maxItems": items, "items": item})))
				definition := &crd.Definition{Doc: firstDocument(text), Compiler: &compiler}
				if refusal := definition.Judge(behavior(name)).Refusal(); (refusal == nil) != accepted {
					t.Errorf("on %s, %s on %d items must be accepted: %v, but the answer is %+v", name, rule, items, accepted, refusal)
				}
			}
			if cost == nil {
				expect(1, false)
				continue
			}
			fitting := validation.StaticEstimatedCostLimit / *cost
			expect(fitting, true)
			expect(fitting+1, false)
		}
	}
}

func firstDocument(text []byte) *source.Document {
	for chunk := range source.Bytes("crd.json", text).Chunks() {
		return chunk.Decode()[0]
	}
	return nil
}
