package publish

import (
	"slices"
	"testing"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

func definition(plural, kind string) *crd.Definition {
	type object = map[string]any
	schema := object{"openAPIV3Schema": object{"type": "object"}}
	return &crd.Definition{Doc: source.FromObject(plural, object{
		"apiVersion": "apiextensions.k8s.io/v1",
		"kind":       "CustomResourceDefinition",
		"metadata":   object{"name": plural + ".example.com"},
		"spec": object{
			"group": "example.com",
			"scope": "Cluster",
			"names": object{"plural": plural, "kind": kind},
			"versions": []any{
				object{"name": "v1", "served": true, "storage": true, "schema": schema},
				object{"name": "v2", "served": false, "storage": false, "schema": schema},
			},
		},
	})}
}

func TestKindsBesideWidget(t *testing.T) {
	for _, c := range []struct {
		plural, kind string
		want         []string
		notes        int
	}{
		{"gadgets", "Gadget", []string{"Gadget", "Widget"}, 0},
		{"widgets", "Widget", []string{"Widget"}, 0},
		{"widgets", "Zidget", []string{"Widget"}, 1},
		{"zidgets", "WIDGET", []string{"Widget"}, 1},
		{"zidgets", "WidgetList", []string{"Widget"}, 1},
		{"Invalid", "Invalid", []string{"Widget"}, 0},
	} {
		widget := definition("widgets", "Widget")
		other := definition(c.plural, c.kind)
		for _, order := range [][]*crd.Definition{{widget, other}, {other, widget}} {
			kinds, notes, err := Kinds(order)
			var got []string
			for _, kind := range kinds {
				got = append(got, kind.Kind)
			}
			if err != nil || !slices.Equal(got, c.want) || len(notes) != c.notes {
				t.Errorf("%s, %s: got %v, %v, %v", c.plural, c.kind, got, notes, err)
			}
		}
	}
}
