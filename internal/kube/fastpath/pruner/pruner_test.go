package pruner_test

import (
	"reflect"
	"slices"
	"testing"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func TestAgreesWithUpstream(t *testing.T) {
	var changed, unknown, repeats int
	for seed := range uint64(testutil.Rounds(2500)) {
		r := random.New(seed)
		spec := r.Object(3)
		r.Enrich(spec)
		b := testutil.Must(release.Parse(random.Pick(r, "1.19", "1.34", "1.34")))[0].Behavior() // nulls are pruned from 1.20 on
		definition := &crd.Definition{Doc: source.FromObject("crd", random.CRD(spec))}
		if definition.Judge(b).CRD == nil {
			continue
		}
		version := definition.Version(b, "v1")
		for range 20 {
			object := random.Widget(r.Value(spec))
			sent, want, s := runtime.DeepCopyJSON(object), runtime.DeepCopyJSON(object), version.Structural()
			got, done := version.Pruner.Apply(object)
			if !done {
				continue
			}
			dropped := pruning.PruneWithOptions(want, s, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
			defaulting.PruneNonNullableNullsWithoutDefaults(want, s)
			defaulting.Default(want, s)
			repeated := len(listtype.ValidateListSetsAndMaps(nil, s, want)) > 0
			if !reflect.DeepEqual(got.Object, want) || !slices.Equal(got.Unknown, dropped) || repeated && !got.MayRepeat || !reflect.DeepEqual(object, sent) {
				t.Fatalf("seed %d: %v under %v:\n got %+v\nwant %v without %v", seed, sent, spec, got, want, dropped)
			}
			unknown += len(dropped)
			if !reflect.DeepEqual(want, sent) {
				changed++
			}
			if repeated {
				repeats++
			}
		}
	}
	if changed < testutil.Rounds(2000) || unknown < testutil.Rounds(1000) || repeats < testutil.Rounds(50) {
		t.Errorf("only %d objects changed, %d fields were unknown and %d objects repeated an item", changed, unknown, repeats)
	}
}
