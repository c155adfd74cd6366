package builtin

import (
	"reflect"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/generated/openapi"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// Definitions returns the OpenAPI definitions of all the server's own types.
// Those of the built-in kinds are published only with Kubernetes itself, which
// is no library, so they are read off the Go types.
func Definitions(ref common.ReferenceCallback) map[string]common.OpenAPIDefinition {
	d := definer{openapi.GetOpenAPIDefinitions(ref), ref}
	for _, k := range kinds() {
		d.define(reflect.TypeOf(k.object).Elem())
		d.define(reflect.TypeOf(k.list).Elem())
	}
	return d.definitions
}

type definer struct {
	definitions map[string]common.OpenAPIDefinition
	ref         common.ReferenceCallback
}

func (d definer) define(structType reflect.Type) (name string) {
	name = util.GetCanonicalTypeName(reflect.New(structType).Interface())
	if _, known := d.definitions[name]; !known {
		var definition common.OpenAPIDefinition
		d.addFields(&definition, structType)
		definition.Schema.Typed("object", "").WithDescription(documentation(structType)[""])
		d.definitions[name] = definition
	}
	return name
}

func documentation(structType reflect.Type) map[string]string {
	if documented, ok := reflect.New(structType).Interface().(interface{ SwaggerDoc() map[string]string }); ok {
		return documented.SwaggerDoc()
	}
	return nil
}

func (d definer) addFields(definition *common.OpenAPIDefinition, structType reflect.Type) {
	for field := range structType.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			d.addFields(definition, field.Type)
			continue
		}
		property := d.schemaOf(definition, field.Type).WithDescription(documentation(structType)[name])
		if key := field.Tag.Get("patchMergeKey"); key != "" {
			property.AddExtension("x-kubernetes-patch-strategy", field.Tag.Get("patchStrategy"))
			property.AddExtension("x-kubernetes-patch-merge-key", key)
			property.AddExtension("x-kubernetes-list-type", "map")
			property.AddExtension("x-kubernetes-list-map-keys", []any{key})
		}
		definition.Schema.SetProperty(name, *property)
	}
}

func (d definer) schemaOf(owner *common.OpenAPIDefinition, goType reflect.Type) *spec.Schema {
	switch goType.Kind() {
	case reflect.Pointer:
		return d.schemaOf(owner, goType.Elem())
	case reflect.Struct:
		name := d.define(goType)
		owner.Dependencies = append(owner.Dependencies, name)
		return &spec.Schema{SchemaProps: spec.SchemaProps{Ref: d.ref(name)}}
	case reflect.Map:
		return spec.MapProperty(d.schemaOf(owner, goType.Elem()))
	case reflect.Slice:
		if goType.Elem().Kind() == reflect.Uint8 {
			return spec.StrFmtProperty("byte")
		}
		return spec.ArrayProperty(d.schemaOf(owner, goType.Elem()))
	default:
		return new(spec.Schema).Typed(common.OpenAPITypeFormat(goType.Kind().String()))
	}
}
