package gen

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"maps"
	"reflect"
	"slices"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/applyconfiguration"
	"sigs.k8s.io/controller-tools/pkg/crd"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"
	"sigs.k8s.io/controller-tools/pkg/markers"
	"sigs.k8s.io/controller-tools/pkg/schemapatcher"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/shape"
)

type props = extv1.JSONSchemaProps

// The names of crdsmith's markers.
const (
	schemaMarker       = "crdsmith:schema"
	overlayMarker      = "crdsmith:overlay"
	overlayTypeMarker  = "crdsmith:overlayType"
	nameMarker         = "crdsmith:name"
	generateNameMarker = "crdsmith:generateName"
	depthMarker        = "crdsmith:recursionDepth"
)

// readsSchemas reports whether a step derives schemas from Go types.
func readsSchemas(step Step) bool {
	return step.MakesCRDs() || is[schemapatcher.Generator](step) || is[applyconfiguration.Generator](step)
}

// allSteps has each generator once.
func allSteps() (steps []Step) {
	for _, name := range slices.Sorted(maps.Keys(generators)) {
		steps = append(steps, Step{name: name, generator: generators[name]})
	}
	return steps
}

// registryOf returns the markers that some steps read.
func registryOf(steps []Step) *markers.Registry {
	registry := &markers.Registry{}
	for _, step := range steps {
		if err := step.generator.RegisterMarkers(registry); err != nil {
			panic(err) // the definitions are constants
		}
	}
	if slices.ContainsFunc(steps, Step.MakesCRDs) {
		registerOwnMarkers(registry)
	}
	return registry
}

func registerOwnMarkers(registry *markers.Registry) {
	both := []markers.TargetType{markers.DescribesField, markers.DescribesType}
	onType := []markers.TargetType{markers.DescribesType}
	define := func(name string, targets []markers.TargetType, prototype any, help string) {
		for _, target := range targets {
			definition := markers.Must(markers.MakeDefinition(name, target, prototype))
			_, isRaw := prototype.(markers.RawArguments)
			definition.Strict = !isRaw        // so that it needs no argument
			_ = registry.Register(definition) // fails only for an unknown target
			registry.AddHelp(definition, markers.SimpleHelp("crdsmith", help))
		}
	}
	define(schemaMarker, both, rawSchema(""), "replaces the generated schema with this YAML.")
	define(overlayMarker, both, "", "adds the constraints in this YAML to the generated schema.")
	define(overlayTypeMarker, both, "", "adds the constraints of another Go type to the generated schema.")
	define(nameMarker, onType, "", "adds the constraints in this YAML to metadata.name of a kind.")
	define(generateNameMarker, onType, "", "adds the constraints in this YAML to metadata.generateName of a kind.")
	define(depthMarker, onType, 0, "unrolls a recursive type so many levels, and preserves what lies deeper.")
	define(ignoreMarker, both, markers.RawArguments(nil), "silences the warnings of these rules on this declaration.")
	define(enumMarker, onType, markers.RawArguments(nil), "makes an enum of the constants of a string type, unless the arguments are controller-gen's.")
}

// rawSchema is the argument of +crdsmith:schema.
type rawSchema string

// ApplyPriority lets kubebuilder's markers apply on top.
func (rawSchema) ApplyPriority() crdmarkers.ApplyPriority { return crdmarkers.ApplyPriorityFirst - 100 }

func (r rawSchema) ApplyToSchema(_ *crdmarkers.SchemaContext, into *props) error {
	parsed, _ := parseSchema(string(r)) // checkMarkers reports a fault, at the marker
	parsed.Description = cmp.Or(parsed.Description, into.Description)
	*into = parsed
	return nil
}

var schemaShape = shape.Of(reflect.TypeFor[props]())

func parseSchema(text string) (parsed props, err error) {
	value, err := source.DecodeValue([]byte(text), source.YAML)
	if err != nil {
		return parsed, errors.New("is not valid YAML: " + strings.TrimPrefix(err.Error(), "yaml: "))
	}
	object, isObject := value.(map[string]any)
	if !isObject {
		return parsed, errors.New("must be a schema in backquotes, such as `{maxLength: 20}`")
	}
	doc := source.FromObject("", object)
	faults := schemaShape.Check(doc, nil, object)
	for _, path := range slices.Concat(faults.Unknown, faults.Unnoticed) {
		unknown, _ := explain.Unknown(doc, schemaShape, path)
		faults.Undecodable = append(faults.Undecodable, unknown)
	}
	diag.Sort(faults.Undecodable)
	if len(faults.Undecodable) > 0 {
		return parsed, fmt.Errorf("is no valid schema: %s", faults.Undecodable[0].Sentence())
	}
	encoded, _ := json.Marshal(object) // decoded JSON values always encode
	err = json.Unmarshal(encoded, &parsed)
	return parsed, err
}

// hideReplaced keeps controller-tools from looking into what +crdsmith:schema
// replaces, which may be something that it refuses.
func (g *generator) hideReplaced(ident crd.TypeIdent, info *markers.TypeInfo) {
	for _, field := range info.Fields {
		if field.Markers.Get(schemaMarker) != nil {
			field.Markers[crdmarkers.SchemalessName] = []any{crdmarkers.Schemaless{}}
		}
	}
	if info.Markers.Get(schemaMarker) == nil {
		return
	}
	// As an empty struct the type pulls in nothing, and its markers still apply.
	spec := *info.RawSpec
	spec.Type = &ast.StructType{Struct: spec.Type.Pos(), Fields: &ast.FieldList{Closing: spec.Type.End() - 1}}
	g.replaced[ident] = true
	info.RawSpec = &spec
	// Keep TypeMeta and ObjectMeta, by which a kind is recognised.
	info.Fields = slices.DeleteFunc(info.Fields, func(field markers.FieldInfo) bool {
		return !isEmbedded(field, "TypeMeta") && !isEmbedded(field, "ObjectMeta")
	})
}

// A Marker is an entry of the list of known markers.
type Marker struct{ Usage, Targets, Help string }

// Markers lists all markers that gen knows, by name.
func Markers() []Marker {
	registry := registryOf(allSteps())
	definitions := registry.AllDefinitions()
	slices.SortFunc(definitions, func(a, b *markers.Definition) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Target, b.Target))
	})
	var list []Marker
	for i, definition := range definitions {
		if i > 0 && definitions[i-1].Name == definition.Name {
			list[len(list)-1].Targets += ", " + definition.Target.String()
			continue
		}
		marker := Marker{Usage: "+" + definition.Name, Targets: definition.Target.String()}
		if definition.AnonymousField() {
			marker.Usage += "=<" + definition.Fields[""].TypeString() + ">"
		} else if !definition.Empty() {
			marker.Usage += ":" + strings.Join(slices.Sorted(maps.Keys(definition.Fields)), "=,") + "="
		}
		if help := registry.HelpFor(definition); help != nil {
			marker.Help = strings.Join(strings.Fields(help.Summary), " ")
		}
		list = append(list, marker)
	}
	return list
}
