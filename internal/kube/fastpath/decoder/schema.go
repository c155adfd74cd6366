package decoder

import (
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// A schemaReader reads the keywords that schemas commonly have.
type schemaReader struct {
	// declined is set on any other key, a null or a wrong type.
	declined bool
	memo     *Memo
}

func as[T any](r *schemaReader, value any) T {
	typed, fits := value.(T)
	r.declined = r.declined || !fits
	return typed
}

func listOf[T any](r *schemaReader, value any, read func(any) T) []T {
	items := as[[]any](r, value)
	list := make([]T, len(items))
	for i, item := range items {
		list[i] = read(item)
	}
	return list
}

func (r *schemaReader) text(value any) string { return as[string](r, value) }

func (r *schemaReader) number(value any) *float64 {
	if whole, isWhole := value.(int64); isWhole {
		return new(float64(whole))
	}
	return new(as[float64](r, value))
}

func (r *schemaReader) json(value any) apiextensions.JSON { return runtime.DeepCopyJSONValue(value) }

func (r *schemaReader) node(value any) *schema.Props { return new(r.props(value)) }

func (r *schemaReader) props(value any) (s schema.Props) {
	for key, value := range as[map[string]any](r, value) {
		r.declined = r.declined || value == nil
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
			s.Properties = r.fields(as[map[string]any](r, value))
		case schema.Items:
			s.Items = &apiextensions.JSONSchemaPropsOrArray{Schema: r.node(value)}
		case schema.AdditionalProperties:
			allows, isBool := value.(bool)
			s.AdditionalProperties = &apiextensions.JSONSchemaPropsOrBool{Allows: allows || !isBool}
			if !isBool {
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
			r.declined = true
		}
	}
	return s
}

func (r *schemaReader) fields(written map[string]any) map[string]schema.Props {
	fields := r.memo.fields.Get(written, func() map[string]schema.Props {
		inner, fields := schemaReader{memo: r.memo}, make(map[string]schema.Props, len(written))
		for name, field := range written {
			fields[name] = inner.props(field)
		}
		if inner.declined {
			return nil
		}
		return fields
	})
	r.declined = r.declined || fields == nil
	return fields
}

func (r *schemaReader) rule(value any) (rule apiextensions.ValidationRule) {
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
			r.declined = true
		}
	}
	return rule
}
