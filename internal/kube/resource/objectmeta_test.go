package resource

import (
	"reflect"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"

	"github.com/crdsmith/crdsmith/internal/kube/write"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func TestMetadataAgreesWithUpstream(t *testing.T) {
	for seed := range uint64(3000) {
		r, fields := random.New(seed), map[string]any{"name": "w"}
		for range r.IntN(4) {
			key := random.Pick(r, "name", "namespace", "labels", "labels", "annotations", "generateName", "finalizers", "other")
			fields[key] = random.Pick(r, r.Scalar(), any(map[string]any{}), any(map[string]any{r.Name(): r.Scalar()}), any([]any{r.Scalar()}))
		}
		object := map[string]any{"metadata": fields}
		want, _, wantUnknown, wantErr := objectmeta.GetObjectMetaWithOptions(object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
		got, unknown, err := readMetadata(object, refuseMalformed)
		if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(unknown, wantUnknown) || (err == nil) != (wantErr == nil) {
			t.Fatalf("%v is read as %+v, want %+v", fields, got, want)
		}
		if err != nil {
			continue
		}
		write.PrepareCreate(got, r.OneIn(2))
		wanted := map[string]any{}
		if setMetadata(object, got); objectmeta.SetObjectMeta(wanted, got) != nil || !reflect.DeepEqual(object, wanted) {
			t.Fatalf("%v is written as %v, want %v", fields, object, wanted)
		}
	}
}
