package jsonschema

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	oracle "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/resource"
	"github.com/crdsmith/crdsmith/internal/publish"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

type object = map[string]any

func parse(yaml string) object {
	chunk := source.Chunk{File: source.Bytes("test", nil), Line: 1, Column: 1, Text: []byte(yaml)}
	return chunk.Decode()[0].Object
}

func kindsOf(t *testing.T, crds ...object) []publish.Kind {
	t.Helper()
	var definitions []*crd.Definition
	for _, c := range crds {
		definitions = append(definitions, &crd.Definition{Doc: source.FromObject("crd", c)})
	}
	kinds, _, err := publish.Kinds(definitions)
	if err != nil {
		t.Fatal(err)
	}
	return kinds
}

// compile also holds the document to the draft-07 meta-schema.
func compile(t *testing.T, text []byte) *oracle.Schema {
	t.Helper()
	compiler := oracle.NewCompiler()
	compiler.UseLoader(oracle.SchemeURLLoader{}) // so it must be self-contained
	if err := compiler.AddResource("schema.json", testutil.Must(oracle.UnmarshalJSON(bytes.NewReader(text)))); err != nil {
		t.Fatal(err)
	}
	compiled, err := compiler.Compile("schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func serverAccepts(t *testing.T, kind publish.Kind, o object) bool {
	request := resource.Request{Version: kind.Version, Doc: source.FromObject("object", o)}
	return diag.FirstError(resource.Write(t.Context(), release.Newest.Behavior(), request).Findings) == nil
}

// strip removes, at any depth, the keywords for which drop is true.
func strip(value any, drop func(keyword string, value any) bool) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			strip(item, drop)
		}
	case object:
		maps.DeleteFunc(value, drop)
		for _, field := range value {
			strip(field, drop)
		}
	}
}

func TestRandomSchemasAgreeWithTheServer(t *testing.T) {
	inexact := []string{"format", "minProperties", "maxProperties", "x-kubernetes-list-type", "x-kubernetes-list-map-keys"}
	verdicts := map[bool]int{}
	seeds := 400
	if testing.Short() {
		seeds = 40
	}
	for seed := range uint64(seeds) {
		r := random.New(seed)
		spec := r.Object(3)
		exact := seed%4 != 0
		if exact {
			strip(spec, func(keyword string, _ any) bool { return slices.Contains(inexact, keyword) })
		}
		kinds := kindsOf(t, random.CRD(spec))
		if len(kinds) == 0 {
			continue
		}
		files := testutil.Must(Build(kinds)).Files
		one, all := compile(t, files["example.com/widget_v1.json"]), compile(t, files["all.json"])
		for range 25 {
			o := random.Widget(r.Value(spec))
			err, want := one.Validate(o), serverAccepts(t, kinds[0], o)
			if (all.Validate(o) == nil) != (err == nil) {
				t.Fatalf("seed %d: all.json differs on %s", seed, jsonText(o))
			}
			verdicts[want]++
			if (err == nil) != want && (exact || want) && !isKnownDifference(spec, o["spec"]) {
				t.Fatalf("seed %d: the server accepts: %v, but got %v\n%s\n%s", seed, want, err, jsonText(o["spec"]), jsonText(spec))
			}
		}
	}
	if atLeast := seeds * 5 / 2; verdicts[true] < atLeast || verdicts[false] < atLeast {
		t.Errorf("too few objects were tried: %v", verdicts)
	}
}

// isKnownDifference finds the cases that docs/json-schema.md lists as stricter.
func isKnownDifference(s object, value any) bool {
	switch value := value.(type) {
	case float64:
		return strings.Contains(jsonText(s), `"enum"`)
	case []any:
		items, _ := s["items"].(object)
		return s["format"] != nil || slices.ContainsFunc(value, func(item any) bool { return isKnownDifference(items, item) })
	case object:
		properties, _ := s["properties"].(object)
		for name, field := range value {
			child, declared := properties[name].(object)
			if !declared {
				child, _ = s["additionalProperties"].(object)
			}
			if field == nil && s["maxProperties"] != nil || isKnownDifference(child, field) {
				return true
			}
		}
	}
	return false
}

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		root           string
		valid, invalid []string
	}{
		"metadata": {
			`{metadata: {type: object, properties: {name: {type: string, maxLength: 3}, generateName: {type: string, pattern: ^g}}}}`,
			[]string{`metadata: {name: abc, creationTimestamp: null, labels: {a.b/c: ""}, annotations: {A.b/c: "x y"}}`},
			[]string{`metadata: {name: abcd}`, `metadata: {name: A}`, `metadata: {}`, `metadata: null`, `metadata: {name: a, generateName: x}`,
				`metadata: {name: a, label: {}}`, `metadata: {name: a, labels: {a: "x y"}}`, `metadata: {name: a, labels: {a: 1}}`},
		},
		"generateName": {`{}`, []string{`metadata: {generateName: a-}`}, []string{`metadata: {generateName: A}`, `spec: {}`}},
		"embedded": {
			`{spec: {type: object, x-kubernetes-embedded-resource: true, properties: {data: {type: string}}}}`,
			[]string{`spec: {apiVersion: v1, kind: A, metadata: {labels: {a: b}}, data: x}`, `spec: null`},
			[]string{`spec: {kind: A}`, `spec: {apiVersion: v1, kind: A, metadata: {nam: a}}`, `spec: {apiVersion: v1, kind: A, x: 1}`},
		},
		"status is discarded": {
			`{status: {type: object, required: [a], properties: {a: {type: integer, minimum: 1}}}}`,
			[]string{`status: {}`, `status: {a: 0}`, `status: null`}, []string{`status: {b: 1}`},
		},
		"defaults in junctors": {
			`{spec: {type: object, properties: {a: {type: string, default: x}, b: {type: string}}, oneOf: [{properties: {a: {enum: [z]}}}, {required: [b]}]}}`,
			[]string{`spec: {a: z}`, `spec: {b: b}`, `spec: {a: null, b: b}`, `spec: {a: z, b: null}`},
			[]string{`spec: {}`, `spec: {a: z, b: b}`, `spec: {b: null}`},
		},
		"a list passes on preserving": {
			`{spec: {type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: object}}}`,
			[]string{`spec: [{a: 1}]`}, []string{`spec: [1]`, `spec: [null]`},
		},
		"additionalProperties preserves nothing below it": {
			`{spec: {type: object, additionalProperties: true}}`,
			[]string{`spec: {a: 1, b: {}, c: [1, {}], d: null}`}, []string{`spec: {a: {b: 1}}`, `spec: {a: [{b: 1}]}`},
		},
		"set":      {`{spec: {type: array, x-kubernetes-list-type: set, items: {type: string}}}`, []string{`spec: [a, b]`}, []string{`spec: [a, a]`}},
		"bound":    {`{spec: {type: integer, maximum: 5, exclusiveMaximum: true}}`, []string{`spec: 4`}, []string{`spec: 5`}},
		"duration": {`{spec: {type: string, format: duration, pattern: ^1}}`, []string{`spec: 1h30m`, `spec: 1 day`}, []string{`spec: "1"`, `spec: 2h`}},
	} {
		t.Run(name, func(t *testing.T) {
			definition := random.CRD(nil)
			version := definition["spec"].(object)["versions"].([]any)[0].(object)
			version["subresources"] = object{"status": object{}}
			version["schema"] = widget(`s: {openAPIV3Schema: {type: object, properties: ` + c.root + `}}`)["s"]
			kinds := kindsOf(t, definition)
			compiled := compile(t, testutil.Must(Build(kinds)).Files["all.json"])
			for i, text := range slices.Concat(c.valid, c.invalid) {
				o, want := widget(text), i < len(c.valid)
				if err, server := compiled.Validate(o), serverAccepts(t, kinds[0], o); (err == nil) != want || server != want {
					t.Errorf("%s: want valid: %v, the server says %v, got %v", text, want, server, err)
				}
			}
		})
	}
}

// widget returns a Widget with the fields in the YAML.
func widget(yaml string) object {
	o := parse("apiVersion: example.com/v1\nkind: Widget\n" + yaml)
	if _, given := o["metadata"]; !given {
		o["metadata"] = object{"name": "w"}
	}
	return o
}

func TestAllChoosesByAPIVersionAndKind(t *testing.T) {
	all := compile(t, testutil.Must(Build(kindsOf(t, random.CRD(object{"type": "string"})))).Files["all.json"])
	for apiVersion, want := range map[string]bool{"example.com/v1": false, "example.com/v2": false, "example.org/v1": true} {
		if err := all.Validate(object{"apiVersion": apiVersion, "kind": "Widget"}); (err == nil) != want {
			t.Errorf("%s: want valid: %v, got %v", apiVersion, want, err)
		}
	}
}

func TestGroupNamedLikeTheBundleIsLeftOut(t *testing.T) {
	odd := random.CRD(object{"type": "string"})
	odd["spec"].(object)["group"], odd["metadata"] = "all.json", object{"name": "widgets.all.json"}
	output := testutil.Must(Build(kindsOf(t, odd, random.CRD(object{"type": "string"}))))
	if len(output.Files) != 2 || len(output.Notes) != 1 || output.LeftOut != 1 {
		t.Errorf("got %d files, %d kinds left out and the notes %v", len(output.Files), output.LeftOut, output.Notes)
	}
}

func TestLoosenedJunctorsAreReported(t *testing.T) {
	const date = `b: {format: date}`
	for junctor, want := range map[string]int{
		`not: {properties: {` + date + `}}`:                                                            1,
		`oneOf: [{properties: {` + date + `}}, {required: [b]}]`:                                       1,
		`oneOf: [{properties: {a: {enum: [x]}, ` + date + `}}, {properties: {a: {enum: [x, z]}}}]`:     1,
		`oneOf: [{properties: {a: {enum: [x]}, ` + date + `}}, {properties: {a: {not: {enum: [x]}}}}]`: 0,
	} {
		spec := widget(`spec: {type: object, properties: {a: {type: string, default: x}, b: {type: string}}, ` + junctor + `}`)["spec"].(object)
		if output := testutil.Must(Build(kindsOf(t, random.CRD(spec)))); len(output.Files) != 2 || len(output.Notes) != want {
			t.Errorf("%s: got %d files and the notes %v", junctor, len(output.Files), output.Notes)
		}
	}
}

func TestOrderDoesNotMatter(t *testing.T) {
	var crds []object
	for seed, group := range []string{"a.example", "b.example", "c.example", "d.example", "e.example"} {
		c := random.CRD(random.New(uint64(seed)).Object(3))
		c["spec"].(object)["group"], c["metadata"] = group, object{"name": "widgets." + group}
		crds = append(crds, c)
	}
	first := testutil.Must(Build(kindsOf(t, crds...))).Files
	slices.Reverse(crds)
	if second := testutil.Must(Build(kindsOf(t, crds...))).Files; len(first) < 3 || !reflect.DeepEqual(first, second) {
		t.Errorf("the %d files differ from the %d of the other order", len(first), len(second))
	}
}
