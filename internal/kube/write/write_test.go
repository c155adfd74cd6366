package write

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestMayExceedMissesNothing(t *testing.T) {
	for _, value := range []any{nil, -1.2345678901234567e-300, strings.Repeat("<", 99), make([]any, 99), map[string]any{strings.Repeat("&", 99): true}} {
		object := map[string]any{"a": value}
		if !MayExceed(object, Size(object)-1) {
			t.Errorf("the bound for %v is below its size", value)
		}
	}
}

func TestCheckSizeAtTheLimit(t *testing.T) {
	room := MaxRequestBytes - Size(map[string]any{"a": ""})
	for length, want := range map[int]int{room: 0, room + 1: 1} {
		if got := CheckSize(map[string]any{"a": strings.Repeat("x", length)}); len(got) != want {
			t.Errorf("%d bytes: got %v", length, got)
		}
	}
}

func TestPrepareCreate(t *testing.T) {
	long := strings.Repeat("a", 70)
	for _, c := range []struct {
		meta       metav1.ObjectMeta
		namespaced bool
		want       string
	}{
		{meta: metav1.ObjectMeta{Name: "a", GenerateName: "b"}, namespaced: true, want: "default/a"},
		{meta: metav1.ObjectMeta{Name: "a", Namespace: "n", ResourceVersion: "7"}, want: "/a"},
		{meta: metav1.ObjectMeta{GenerateName: long, Namespace: "n"}, namespaced: true, want: "n/" + long[:58] + generatedSuffix},
	} {
		PrepareCreate(&c.meta, c.namespaced)
		if c.meta.Namespace+"/"+c.meta.Name != c.want || c.meta.ResourceVersion != "" || c.meta.Generation != 1 {
			t.Errorf("got %+v, want %s", c.meta, c.want)
		}
	}
}
