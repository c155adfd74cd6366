package builtin

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestDefaultsShowInTheTable(t *testing.T) {
	meta := metav1.ObjectMeta{Name: "a"}
	for _, c := range []struct {
		object runtime.Object
		want   map[string]any
	}{
		{&corev1.Namespace{ObjectMeta: meta}, map[string]any{"Status": "Active"}},
		{&corev1.Secret{ObjectMeta: meta, StringData: map[string]string{"k": "v"}}, map[string]any{"Type": "Opaque", "Data": int64(1)}},
		{&corev1.Secret{ObjectMeta: meta, Type: "own"}, map[string]any{"Type": "own", "Data": int64(0)}},
		{&corev1.ConfigMap{ObjectMeta: meta, BinaryData: map[string][]byte{"k": nil}}, map[string]any{"Data": int64(1)}},
	} {
		strategy{}.PrepareForCreate(t.Context(), c.object)
		printed, err := table{}.ConvertToTable(t.Context(), c.object, nil)
		if err != nil {
			t.Fatal(err)
		}
		got := map[string]any{}
		for i, column := range printed.ColumnDefinitions {
			got[column.Name] = printed.Rows[0].Cells[i]
		}
		delete(got, "Age")
		c.want["Name"] = "a"
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%T: got %v, want %v", c.object, got, c.want)
		}
	}
}
