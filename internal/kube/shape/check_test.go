package shape

import (
	"reflect"
	"slices"
	"testing"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

func TestCheck(t *testing.T) {
	type object = map[string]any
	props := Of(reflect.TypeFor[extv1.JSONSchemaProps]())
	for _, c := range []struct {
		shape Type
		value object
		want  []string
	}{
		{ObjectMeta, object{"name": "a", "labels": nil}, nil},
		{ObjectMeta, object{"Name": "a"}, []string{"unknown Name"}},
		{ObjectMeta, object{"labels": object{"a": true}}, []string{"undecodable labels.a"}},
		{ObjectMeta, object{"finalizers": []any{true, "a", 1.5}}, []string{"undecodable finalizers[0]", "undecodable finalizers[2]"}},
		{ObjectMeta, object{"creationTimestamp": "today"}, []string{"undecodable creationTimestamp"}},
		{props, object{"minimum": int64(1), "minLength": 1.5}, []string{"undecodable minLength"}},
		{props, object{"items": object{"typo": "string"}}, []string{"unnoticed items.typo"}},
	} {
		faults := c.shape.Check(source.FromObject("", c.value), nil, c.value)
		var got []string
		for _, finding := range faults.Undecodable {
			got = append(got, "undecodable "+finding.Path.String())
		}
		for _, path := range faults.Unknown {
			got = append(got, "unknown "+path.String())
		}
		for _, path := range faults.Unnoticed {
			got = append(got, "unnoticed "+path.String())
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%v: got %q, want %q", c.value, got, c.want)
		}
	}
}
