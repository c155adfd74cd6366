package shape

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// Faults are the ways in which a value does not fit a type.
type Faults struct {
	// Undecodable values make the server refuse the whole request.
	Undecodable []diag.Finding
	// Unknown fields are those that strict validation reports.
	Unknown []diag.Path
	// Unnoticed fields are unknown too, but lie inside a type that decodes
	// itself, where strict validation does not reach.
	Unnoticed []diag.Path
}

// Check compares the value at a path of the document with the type.
func (t Type) Check(doc *source.Document, path diag.Path, value any) Faults {
	return t.CheckNamed(prose.Subject, doc, path, value)
}

// CheckNamed is Check with messages that call each value what nameOf returns.
func (t Type) CheckNamed(nameOf func(diag.Path) string, doc *source.Document, path diag.Path, value any) Faults {
	c := checker{nameOf: nameOf, doc: doc, path: slices.Clone(path)}
	c.check(t, value)
	return c.Faults
}

// A Field is a key in a value that is decoded into a struct.
type Field struct {
	Owner Type
	Path  diag.Path // reused, so clone it to keep it
	Value any
}

// CheckFields is Check for a whole object. It passes over each field for which skip returns true.
func (t Type) CheckFields(doc *source.Document, object map[string]any, skip func(Field) bool) Faults {
	c := checker{nameOf: prose.Subject, doc: doc, skip: skip}
	c.check(t, object)
	return c.Faults
}

type checker struct {
	Faults
	skip              func(Field) bool
	nameOf            func(diag.Path) string
	doc               *source.Document
	path              diag.Path // reused, so clone it to keep it
	selfDecodingDepth int       // how many of the enclosing types decode themselves
}

func (c *checker) descend(step diag.Step, t Type, value any) {
	c.path = append(c.path, step)
	c.check(t, value)
	c.path = c.path[:len(c.path)-1]
}

func (c *checker) check(t Type, value any) {
	if value == nil {
		return
	}
	details := t.details()
	if details.decodesItself {
		c.checkSelfDecoding(t, value)
		return
	}
	var wanted string
	var fits bool
	switch kind := t.goType.Kind(); kind {
	case reflect.Struct, reflect.Map:
		wanted = "object"
		fits = c.checkObject(t, details, value)
	case reflect.Slice:
		if _, isText := value.(string); t.goType.Elem().Kind() == reflect.Uint8 {
			wanted, fits = "string", isText
			if fits && decodeInto(t, value) != nil {
				c.refuse("is not base64", "encode the content with: base64 -w0")
			}
			break
		}
		var items []any
		items, fits = value.([]any)
		wanted = "array"
		for i, item := range items {
			c.descend(diag.Step{Index: i, IsIndex: true}, Of(t.goType.Elem()), item)
		}
	case reflect.String:
		_, fits = value.(string)
		wanted = "string"
	case reflect.Bool:
		_, fits = value.(bool)
		wanted = "boolean"
	case reflect.Float32, reflect.Float64:
		_, isWhole := value.(int64)
		_, fits = value.(float64)
		wanted, fits = "number", fits || isWhole
	case reflect.Interface:
		return
	default:
		_, fits = value.(int64)
		wanted = "integer"
		if fits && decodeInto(t, value) != nil {
			c.refuse("does not fit in an "+kind.String(), "")
		}
	}
	if !fits {
		c.refuseType(value, wanted)
	}
}

func (c *checker) checkObject(t Type, details *details, value any) bool {
	object, isObject := value.(map[string]any)
	for key, child := range object {
		childType, known := details.fields[key]
		switch {
		case details.fields == nil:
			c.descend(diag.Step{Key: key}, Of(t.goType.Elem()), child)
		case c.skip != nil && c.skip(Field{t, append(c.path, diag.Step{Key: key}), child}):
		case known:
			c.descend(diag.Step{Key: key}, childType, child)
		case c.selfDecodingDepth > 0:
			c.Unnoticed = append(c.Unnoticed, c.path.Key(key))
		default:
			c.Unknown = append(c.Unknown, c.path.Key(key))
		}
	}
	return isObject
}

func (c *checker) checkSelfDecoding(t Type, value any) {
	schema, isUnion := schemaUnions[t.goType]
	if _, isObject := value.(map[string]any); isUnion && isObject {
		c.selfDecodingDepth++
		c.check(Type{schema}, value)
		c.selfDecodingDepth--
		return
	}
	err := decodeInto(t, value)
	if err == nil {
		return
	}
	switch name := t.goType.Name(); name {
	case "Time":
		c.refuse("is not a time", "write it like "+time.DateOnly+"T"+time.TimeOnly+"Z")
	case "Quantity":
		c.refuseMeasure(explain.Quantity, value, "string", "number")
	case "Duration":
		c.refuseMeasure(explain.Duration, value, "string")
	case "JSONSchemaPropsOrBool":
		c.refuseType(value, "object", "boolean")
	default:
		c.refuse("is not a valid "+name+": "+strings.TrimPrefix(err.Error(), "json: "), "")
	}
}

func (c *checker) refuseMeasure(measure *explain.Measure, value any, types ...string) {
	text, isText := value.(string)
	if !isText {
		c.refuseType(value, types...)
		return
	}
	c.refuse("is "+prose.Value(text)+", which is not a "+measure.Name, measure.Advice(text, measure.Parses))
}

func (c *checker) refuseType(value any, wanted ...string) {
	c.Undecodable = append(c.Undecodable, explain.WrongTypeOf(c.nameOf(c.path), c.doc, slices.Clone(c.path), value, wanted...))
}

func (c *checker) refuse(predicate, repair string) {
	finding := diag.Errorf(diag.WrongType, slices.Clone(c.path), "%s %s", c.nameOf(c.path), predicate)
	finding.Repair = repair
	c.Undecodable = append(c.Undecodable, finding)
}

func decodeInto(t Type, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, reflect.New(t.goType).Interface())
}
