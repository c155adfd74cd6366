// Package fields describes the fields of custom and built-in kinds in one way.
package fields

import (
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// A Field is the schema of a value.
type Field struct {
	// Props has the keywords. Use Keys and Child for the schemas below it.
	*schema.Props
	// Version is nil for a field that Kubernetes defines. InCRD is the path of the schema in its CRD.
	Version *crd.Version
	InCRD   diag.Path

	Keys []string
	// Child returns the field of a key or item, or nil.
	Child func(diag.Step) *Field
}

// At returns the field at a path below f, or nil. f may be nil.
func (f *Field) At(path diag.Path) *Field {
	for i := 0; i < len(path) && f != nil; i++ {
		f = f.Child(path[i])
	}
	return f
}

// OfVersion returns the root of a custom resource.
func OfVersion(b *release.Behavior, v *crd.Version) *Field {
	root := v.Schema.Root
	if root == nil {
		root = &schema.Props{Type: "object"}
	}
	return custom(b, v, root, v.Schema.Path, true)
}

func custom(b *release.Behavior, v *crd.Version, s *schema.Props, inCRD diag.Path, isResource bool) *Field {
	f := &Field{Props: s, Version: v, InCRD: inCRD, Keys: slices.Collect(maps.Keys(s.Properties))}
	standard := []string{"apiVersion", "kind", "metadata"}
	if isResource {
		f.Keys = append(f.Keys, standard...)
	}
	slices.Sort(f.Keys)
	f.Keys = slices.Compact(f.Keys)
	f.Child = func(step diag.Step) *Field {
		if isResource && slices.Contains(standard, step.Key) {
			return AnyObject(b).Child(step)
		}
		child, path := schema.Child(s, step)
		if child == nil {
			return nil
		}
		return custom(b, v, child, inCRD.Join(path), child.XEmbeddedResource)
	}
	return f
}

// AnyObject returns the fields that objects of all kinds have.
func AnyObject(b *release.Behavior) *Field {
	text := func(description string) *Field {
		return &Field{Props: &schema.Props{Type: "string", Description: description}, Child: func(diag.Step) *Field { return nil }}
	}
	return &Field{Props: &schema.Props{Type: "object"}, Keys: []string{"apiVersion", "kind", "metadata"}, Child: func(step diag.Step) *Field {
		switch step.Key {
		case "apiVersion":
			return text("The group and version of the object's API.")
		case "kind":
			return text("The kind of the object.")
		case "metadata":
			return OfType(b, reflect.TypeFor[metav1.ObjectMeta]())
		}
		return nil
	}}
}
