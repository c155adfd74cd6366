package crd

import (
	"maps"
	"slices"
	"strconv"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

func v1ThroughJSON(object map[string]any) (*internalCRD, error) {
	return toInternal(object, extv1.SetObjectDefaults_CustomResourceDefinition, extv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition)
}

// v1ToInternal gives what v1ThroughJSON gives. Upstream reads a schema's text
// once more for each list or map above it, so it gets numbered stand-ins here.
func v1ToInternal(object map[string]any) (*internalCRD, error) {
	spec, _ := object["spec"].(map[string]any)
	versions, _ := spec["versions"].([]any)
	var reader propsReader
	var roots []*schema.Props
	versions = slices.Clone(versions)
	for i := range versions {
		version, _ := versions[i].(map[string]any)
		holder, _ := version["schema"].(map[string]any)
		root := reader.node(holder["openAPIV3Schema"])
		if reader.unusual {
			break
		}
		// Upstream lets versions share a schema if all have the same.
		roots = append(roots, root)
		number := min(i, 1)
		if i > 0 && equality.Semantic.DeepEqual(root, roots[0]) {
			number = 0
		}
		versions[i] = with(version, "schema", map[string]any{"openAPIV3Schema": map[string]any{"id": strconv.Itoa(number)}})
	}
	if reader.unusual || len(versions) == 0 {
		return v1ThroughJSON(object)
	}
	crd, err := v1ThroughJSON(with(object, "spec", with(spec, "versions", versions)))
	if err != nil {
		return nil, err
	}
	if crd.Spec.Validation != nil {
		crd.Spec.Validation.OpenAPIV3Schema = roots[0]
		return crd, nil
	}
	for i, version := range crd.Spec.Versions {
		version.Schema.OpenAPIV3Schema = roots[i]
	}
	return crd, nil
}

func with(object map[string]any, key string, value any) map[string]any {
	object = maps.Clone(object)
	object[key] = value
	return object
}

// A propsReader reads the keywords that schemas commonly have.
type propsReader struct {
	// unusual is set on any other key, a null or a wrong type.
	unusual bool
}

func as[T any](r *propsReader, value any) T {
	typed, fits := value.(T)
	r.unusual = r.unusual || !fits
	return typed
}

func listOf[T any](r *propsReader, value any, read func(any) T) []T {
	items := as[[]any](r, value)
	list := make([]T, len(items))
	for i, item := range items {
		list[i] = read(item)
	}
	return list
}

func (r *propsReader) text(value any) string { return as[string](r, value) }

func (r *propsReader) number(value any) *float64 {
	if whole, isWhole := value.(int64); isWhole {
		return new(float64(whole))
	}
	return new(as[float64](r, value))
}

func (r *propsReader) json(value any) apiextensions.JSON { return runtime.DeepCopyJSONValue(value) }

func (r *propsReader) node(value any) *schema.Props { return new(r.props(value)) }

func (r *propsReader) props(value any) (s schema.Props) {
	for key, value := range as[map[string]any](r, value) {
		r.unusual = r.unusual || value == nil
		switch key {
		case "description":
			s.Description = r.text(value)
		case "title":
			s.Title = r.text(value)
		case "type":
			s.Type = r.text(value)
		case "format":
			s.Format = r.text(value)
		case "pattern":
			s.Pattern = r.text(value)
		case "nullable":
			s.Nullable = as[bool](r, value)
		case "default":
			s.Default = new(r.json(value))
		case "example":
			s.Example = new(r.json(value))
		case "enum":
			s.Enum = listOf(r, value, r.json)
		case "required":
			s.Required = listOf(r, value, r.text)
		case "minimum":
			s.Minimum = r.number(value)
		case "maximum":
			s.Maximum = r.number(value)
		case "multipleOf":
			s.MultipleOf = r.number(value)
		case "exclusiveMinimum":
			s.ExclusiveMinimum = as[bool](r, value)
		case "exclusiveMaximum":
			s.ExclusiveMaximum = as[bool](r, value)
		case "minLength":
			s.MinLength = new(as[int64](r, value))
		case "maxLength":
			s.MaxLength = new(as[int64](r, value))
		case "minItems":
			s.MinItems = new(as[int64](r, value))
		case "maxItems":
			s.MaxItems = new(as[int64](r, value))
		case "minProperties":
			s.MinProperties = new(as[int64](r, value))
		case "maxProperties":
			s.MaxProperties = new(as[int64](r, value))
		case schema.Properties:
			properties := as[map[string]any](r, value)
			s.Properties = make(map[string]schema.Props, len(properties))
			for name, property := range properties {
				s.Properties[name] = r.props(property)
			}
		case schema.Items:
			s.Items = &apiextensions.JSONSchemaPropsOrArray{Schema: r.node(value)}
		case schema.AdditionalProperties:
			allows, isBool := value.(bool)
			if s.AdditionalProperties = (&apiextensions.JSONSchemaPropsOrBool{Allows: allows || !isBool}); !isBool {
				s.AdditionalProperties.Schema = r.node(value)
			}
		case schema.AllOf:
			s.AllOf = listOf(r, value, r.props)
		case schema.AnyOf:
			s.AnyOf = listOf(r, value, r.props)
		case schema.OneOf:
			s.OneOf = listOf(r, value, r.props)
		case schema.Not:
			s.Not = r.node(value)
		case schema.IntOrString:
			s.XIntOrString = as[bool](r, value)
		case schema.Embedded:
			s.XEmbeddedResource = as[bool](r, value)
		case schema.PreserveUnknown:
			s.XPreserveUnknownFields = new(as[bool](r, value))
		case schema.ListType:
			s.XListType = new(r.text(value))
		case schema.ListMapKeys:
			s.XListMapKeys = listOf(r, value, r.text)
		case schema.MapType:
			s.XMapType = new(r.text(value))
		case schema.Validations:
			s.XValidations = listOf(r, value, r.rule)
		default:
			r.unusual = true
		}
	}
	return s
}

func (r *propsReader) rule(value any) (rule apiextensions.ValidationRule) {
	for key, value := range as[map[string]any](r, value) {
		switch key {
		case "rule":
			rule.Rule = r.text(value)
		case "message":
			rule.Message = r.text(value)
		case "messageExpression":
			rule.MessageExpression = r.text(value)
		case "fieldPath":
			rule.FieldPath = r.text(value)
		case "reason":
			rule.Reason = new(apiextensions.FieldValueErrorReason(r.text(value)))
		case "optionalOldSelf":
			rule.OptionalOldSelf = new(as[bool](r, value))
		default:
			r.unusual = true
		}
	}
	return rule
}
