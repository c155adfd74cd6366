// Package shape compares JSON values with the Go types that the server
// decodes them into. The server's decoder stops at the first wrong type and
// names no list index; this package finds every fault, with its path.
//
// type.go reads the fields of a Go type, and check.go walks a value beside it.
package shape

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	extv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
)

// A Type is a Go type seen as a schema.
type Type struct{ goType reflect.Type }

// Of returns the shape of a Go type.
func Of(goType reflect.Type) Type {
	for goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	return Type{goType}
}

// ObjectMeta is the shape of every object's metadata.
var ObjectMeta = Of(reflect.TypeFor[metav1.ObjectMeta]())

// schemaUnions hold a schema or something else, and decode themselves.
var schemaUnions = map[reflect.Type]reflect.Type{
	reflect.TypeFor[extv1.JSONSchemaPropsOrArray]():            reflect.TypeFor[extv1.JSONSchemaProps](),
	reflect.TypeFor[extv1.JSONSchemaPropsOrBool]():             reflect.TypeFor[extv1.JSONSchemaProps](),
	reflect.TypeFor[extv1.JSONSchemaPropsOrStringArray]():      reflect.TypeFor[extv1.JSONSchemaProps](),
	reflect.TypeFor[extv1beta1.JSONSchemaPropsOrArray]():       reflect.TypeFor[extv1beta1.JSONSchemaProps](),
	reflect.TypeFor[extv1beta1.JSONSchemaPropsOrBool]():        reflect.TypeFor[extv1beta1.JSONSchemaProps](),
	reflect.TypeFor[extv1beta1.JSONSchemaPropsOrStringArray](): reflect.TypeFor[extv1beta1.JSONSchemaProps](),
}

type details struct {
	fields        map[string]Type
	indexes       map[string][]int // of the fields that lie behind no pointer
	decodesItself bool
}

var detailsByType sync.Map

func (t Type) details() *details {
	if known, found := detailsByType.Load(t.goType); found {
		return known.(*details)
	}
	d := &details{decodesItself: reflect.PointerTo(t.goType).Implements(reflect.TypeFor[json.Unmarshaler]())}
	if t.goType.Kind() == reflect.Struct && !d.decodesItself {
		d.fields, d.indexes = map[string]Type{}, map[string][]int{}
		d.addFields(t.goType, []int{})
	}
	detailsByType.Store(t.goType, d)
	return d
}

// addFields takes the index of an embedded struct, or nil for one behind a pointer.
func (d *details) addFields(structType reflect.Type, at []int) {
	for field := range structType.Fields() {
		var index []int
		if at != nil && (!field.Anonymous || field.Type.Kind() != reflect.Pointer) {
			index = slices.Concat(at, field.Index)
		}
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "-" || !field.IsExported():
		case name == "" && field.Anonymous:
			d.addFields(Of(field.Type).goType, index)
		default:
			name = cmp.Or(name, field.Name)
			if d.fields[name] = Of(field.Type); index != nil {
				d.indexes[name] = index
			}
		}
	}
}

// Fields implements explain.Outline.
func (t Type) Fields() []string { return slices.Sorted(maps.Keys(t.details().fields)) }

// Child implements explain.Outline.
func (t Type) Child(step diag.Step) explain.Outline {
	child, found := t.details().fields[step.Key]
	if kind := t.goType.Kind(); kind == reflect.Slice && step.IsIndex || kind == reflect.Map && !step.IsIndex {
		child = Of(t.goType.Elem())
		found = true
	}
	if !found {
		return nil
	}
	if schema, isUnion := schemaUnions[child.goType]; isUnion {
		return Type{schema}
	}
	return child
}

// Name returns the type's package, without k8s.io, and its name.
func (t Type) Name() (pkg, name string) {
	return strings.TrimPrefix(t.goType.PkgPath(), "k8s.io/"), t.goType.Name()
}

// Element returns the type of the items or values of a list or map, however nested, or else t.
func (t Type) Element() Type {
	if kind := t.goType.Kind(); kind == reflect.Slice || kind == reflect.Map {
		return Of(t.goType.Elem()).Element()
	}
	return t
}

// Example returns a JSON value that fits the type at a path.
func (t Type) Example(path diag.Path) any {
	for _, step := range path {
		child, isKnown := t.Child(step).(Type)
		if !isKnown {
			return "a"
		}
		t = child
	}
	switch kind := t.goType.Kind(); {
	case kind == reflect.String:
		return "a"
	case kind == reflect.Bool:
		return true
	case kind == reflect.Slice && t.Element().goType.Kind() == reflect.Uint8:
		return "YQ=="
	case kind == reflect.Slice:
		return []any{}
	case kind == reflect.Map || t.details().fields != nil:
		return map[string]any{}
	}
	return int64(1)
}
