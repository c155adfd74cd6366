package fix

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/diff"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

// checkSummary fails if fix says that no object is affected, and diff shows one that is. It reports whether it compared.
func checkSummary(t *testing.T, spec object) bool {
	text := testutil.Must(source.EncodeYAML(legacyCRD(spec)))
	if _, installs := install(text, "1.21"); !installs {
		return false
	}
	outcome := fixText(t, text, Options{Target: release.Target{release.Newest}})
	mayBreak := func(r diag.Repair) bool { return r.Effect != diag.Same && r.Effect != diag.Loosened }
	if slices.ContainsFunc(outcome.Repairs, mayBreak) {
		return false
	}
	definitions := func(text []byte) []*crd.Definition {
		found, _, err := load.Inherited(t.Context(), []*source.File{source.Bytes("crd.yaml", text)}, diag.Strict)
		return testutil.Must(found, err)
	}
	for _, change := range testutil.Must(diff.Compare(t.Context(), definitions(text), definitions(outcome.Raw), diff.Options{})).Changes {
		if change.Impact == diag.Breaking {
			t.Errorf("%s: %s: %v\nin %s", change.Field, change.Sentence(), change.Witness, testutil.Must(json.Marshal(spec)))
			break
		}
	}
	return true
}

func TestUntypedValuesAreRepairedWithoutLoss(t *testing.T) {
	for _, value := range []object{
		{},
		{"nullable": false},
		{"type": "array", "items": object{}},
		{"type": "object", "additionalProperties": object{}},
		{"anyOf": []any{object{"type": "integer"}, object{"type": "string"}}},
		{"allOf": []any{object{"type": "string"}}},
		{"enum": []any{"é"}}, // which the number 233 matches
	} {
		if !checkSummary(t, object{"type": "object", "properties": object{"value": value}}) {
			t.Errorf("%v was not repaired without loss", value)
		}
	}
}

func TestSummaryAgreesWithDiff(t *testing.T) {
	rounds, compared := testutil.Rounds(400), 0
	for seed := range uint64(rounds) {
		r := random.New(seed)
		spec := testutil.Must(source.DecodeValue(testutil.Must(json.Marshal(r.Object(2))), source.JSON)).(object)
		loosen(r, spec)
		if checkSummary(t, spec) {
			compared++
		}
	}
	if compared < rounds/2 {
		t.Errorf("only %d of %d were compared", compared, rounds)
	}
}
