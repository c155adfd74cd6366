package registry

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/randfill"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/testutil"
)

// served returns the kinds of a release, without CRDs, which have a write path of their own.
func served(b *release.Behavior, config builtin.RuntimeConfig) (kinds []*builtin.Kind) {
	for _, api := range config.APIs(b) {
		last := strings.LastIndex(api, "/")
		if k := builtin.Find(api[:max(last, 0)], api[last+1:]); k != nil && k.Kind != "CustomResourceDefinition" {
			kinds = append(kinds, k)
		}
	}
	return kinds
}

func TestEveryServedKindIsKnown(t *testing.T) {
	server := &Server{}
	for _, r := range testutil.Must(release.Parse("1.29..1.37")) {
		var config builtin.RuntimeConfig
		if r == release.Newest {
			config = builtin.RuntimeConfig{"api/all": true}
		}
		kinds := served(r.Behavior(), config)
		if len(kinds) < 50 {
			t.Errorf("%s serves only %d kinds", r, len(kinds))
		}
		for _, k := range kinds {
			if k.Type == nil || !server.Has(k) {
				t.Errorf("%s serves %s, which is checked only by shape", r, k.GroupVersionKind)
			}
		}
	}
}

// Random objects of the right shape reach the errors that no example has.
func TestRandomObjectsGetAnAnswer(t *testing.T) {
	texts := []string{"", "a", "b", "Bad!", "10.0.0.1", "Always"}
	filler := randfill.NewWithSeed(1).NilChance(0.5).NumElements(0, 2).MaxDepth(9).
		SkipFieldsWithPattern(regexp.MustCompile(`^(ManagedFields|Status|Parameters|Data)$`)).
		Funcs(func(text *string, c randfill.Continue) { *text = texts[c.Intn(len(texts))] }, func(*runtime.RawExtension, randfill.Continue) {})
	random := func(k *builtin.Kind) *source.Document {
		typed := reflect.New(k.Type).Interface()
		filler.Fill(typed)
		object := testutil.Must(runtime.DefaultUnstructuredConverter.ToUnstructured(typed))
		object["apiVersion"], object["kind"] = k.GroupVersion().String(), k.Kind
		return source.FromObject("random", object)
	}
	config := builtin.RuntimeConfig{"api/all": true}
	for _, r := range []release.Release{testutil.Must(release.Parse("1.30"))[0], release.Newest} {
		for _, k := range served(r.Behavior(), nil) {
			for i := range 6 {
				request := builtin.Request{Doc: random(k), APIs: config, Registry: &Server{}, WantStored: true}
				if i%2 == 1 {
					request.Old = random(k)
				}
				sent := runtime.DeepCopyJSON(request.Doc.Object)
				outcome := k.Write(t.Context(), r.Behavior(), request)
				if !reflect.DeepEqual(sent, request.Doc.Object) {
					t.Fatalf("%s: the document was changed", k.Kind)
				}
				if isRefused := diag.FirstError(outcome.Findings) != nil; !outcome.Partial && isRefused == (outcome.Stored != nil) {
					t.Errorf("%s: got both or neither of an error and a stored object", k.Kind)
				}
			}
		}
	}
}
