package fields

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/builtin/registry/models"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// OfBuiltIn returns the root of a kind that Kubernetes defines, or nil.
func OfBuiltIn(b *release.Behavior, apiVersion, kind string) *Field {
	if apiVersion == extv1.SchemeGroupVersion.String() && kind == crd.Kind {
		return OfType(b, reflect.TypeFor[extv1.CustomResourceDefinition]())
	}
	if found := builtin.Find(apiVersion, kind); found != nil && found.Type != nil {
		return OfType(b, found.Type)
	}
	return nil
}

// OfType returns the field of a Go type of Kubernetes, or nil.
func OfType(b *release.Behavior, goType reflect.Type) *Field {
	return modelled(b, spec.RefSchema(models.NameOf(goType)))
}

var schemaModel = extv1.JSONSchemaProps{}.OpenAPIModelName()

// unlistedEnums has the values of the fields of a CRD whose models list none, by model and key.
var unlistedEnums = map[[2]string][]string{
	{schemaModel, "type"}:          schema.Types,
	{schemaModel, schema.ListType}: {"atomic", "map", "set"},
	{schemaModel, schema.MapType}:  {"atomic", "granular"},
	{extv1.CustomResourceDefinitionSpec{}.OpenAPIModelName(), "scope"}: {"Cluster", "Namespaced"},
}

// modelled returns the field of a schema that may refer to a model.
func modelled(b *release.Behavior, own *spec.Schema) *Field {
	s, name := own, own.Ref.String()
	if strings.HasPrefix(name, schemaModel+"Or") { // a schema or a list, and the like
		name = schemaModel
	}
	if name != "" {
		if s = models.Named(name); s == nil {
			return nil
		}
	}
	f := &Field{Props: &schema.Props{Description: cmp.Or(own.Description, s.Description), Format: s.Format, Required: s.Required}}
	if f.XIntOrString = name == (intstr.IntOrString{}).OpenAPIModelName(); f.XIntOrString {
		f.Format = ""
	} else if len(s.Type) > 0 {
		f.Type = s.Type[0]
	}
	for _, value := range s.Enum {
		f.Enum = append(f.Enum, value)
	}
	// A model also names the zero value of a Go field as its default.
	if value := reflect.ValueOf(own.Default); value.IsValid() && !value.IsZero() && value.Kind() != reflect.Map {
		f.Default = new(apiextensions.JSON(own.Default))
	}
	parts := strings.Split(strings.TrimPrefix(name, "io.k8s."), ".")
	pkg, owner := strings.Join(parts[:len(parts)-1], "/"), parts[len(parts)-1]
	f.Keys = slices.DeleteFunc(slices.Sorted(maps.Keys(s.Properties)), func(key string) bool { return builtin.LacksField(b, pkg, owner, key) })
	f.Child = func(step diag.Step) *Field {
		switch {
		case step.IsIndex && s.Items != nil && s.Items.Schema != nil:
			return modelled(b, s.Items.Schema)
		case step.IsIndex:
			return nil
		case slices.Contains(f.Keys, step.Key):
			child := modelled(b, new(s.Properties[step.Key]))
			for _, value := range unlistedEnums[[2]string{name, step.Key}] {
				child.Enum = append(child.Enum, value)
			}
			return child
		case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
			return modelled(b, s.AdditionalProperties.Schema)
		}
		return nil
	}
	if item := f.Child(diag.Step{IsIndex: true}); item != nil {
		f.Items = &apiextensions.JSONSchemaPropsOrArray{Schema: item.Props}
	} else if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		if value := modelled(b, s.AdditionalProperties.Schema); value != nil {
			f.AdditionalProperties = &apiextensions.JSONSchemaPropsOrBool{Allows: true, Schema: value.Props}
		}
	}
	return f
}
