package pruner_test

import (
	"reflect"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/pruner"
	"github.com/crdsmith/crdsmith/internal/kube/write"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func TestMetadataAgreesWithUpstream(t *testing.T) {
	read, written, r := 0, 0, random.New(1)
	for range 2000 {
		metadata := map[string]any{}
		for range r.IntN(4) {
			texts := random.Pick[any](r, map[string]any{}, map[string]any{"a": "<b>"}, map[string]any{"a": r.Scalar()}, map[string]any{"\xff": ""})
			metadata[random.Pick(r, "name", "namespace", "generateName", "Name")] = random.Pick[any](r, "a", "a", "", "\xff", nil, r.Scalar())
			metadata[random.Pick(r, "labels", "annotations")] = random.Pick(r, texts, texts, texts, nil, r.Scalar())
		}
		object := map[string]any{"metadata": metadata}
		want, _, unknown, err := objectmeta.GetObjectMetaWithOptions(object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
		if got := pruner.ReadMetadata(object); got != nil {
			if read++; err != nil || unknown != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%#v is read as %#v, want %#v (%v, %v)", metadata, got, want, unknown, err)
			}
		}
		if err != nil {
			continue
		}
		if !r.OneIn(5) {
			write.PrepareCreate(want, r.OneIn(2))
		}
		if got := pruner.WriteMetadata(want); got != nil {
			if written++; objectmeta.SetObjectMeta(object, want) != nil || !reflect.DeepEqual(got, object["metadata"]) {
				t.Fatalf("got %#v, want %#v", got, object["metadata"])
			}
		}
	}
	if fastpath.Pruner.IsOn() && (read < 200 || written < 200) {
		t.Errorf("only %d were read and %d written", read, written)
	}
}
