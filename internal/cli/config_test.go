package cli

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"
)

func settingsSchema(t *testing.T) (schema spec.Schema) {
	t.Helper()
	text, err := os.ReadFile("../../docs/settings.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &schema); err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestSchemaHasEverySetting(t *testing.T) {
	schema := settingsSchema(t)
	for settings, described := range map[reflect.Type]*spec.Schema{
		reflect.TypeFor[config]():     &schema,
		reflect.TypeFor[configRoot](): schema.Properties["roots"].Items.Schema,
	} {
		got, want := slices.Sorted(maps.Keys(described.Properties)), slices.Sorted(slices.Values(settingsOf(settings)))
		if !slices.Equal(got, want) {
			t.Errorf("the schema has %q, want %q", got, want)
		}
	}
}

func TestSchemaAgreesWithTheReader(t *testing.T) {
	manual, err := os.ReadFile("../../docs/repositories.md")
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile("(?s)```yaml\n(# yaml-language-server.*?)```").FindSubmatch(manual)[1]
	schema := settingsSchema(t)
	for text, want := range map[string]bool{
		string(example):                    true,
		"kubernetes: 1.30":                 true,
		"requireSchemas: true":             true,
		"substitute: {A: 1, B: true}":      true,
		"kubernetes: newest":               false,
		"crd: [a]":                         false,
		"crds: a":                          false,
		"roots: [{values: [a]}]":           false,
		"roots: [{path: a, value: [a]}]":   false,
		"substitute: {A: [1]}":             false,
		"requireSchemas: {Widget: please}": false,
	} {
		var value any
		file := filepath.Join(t.TempDir(), configName)
		if yaml.Unmarshal([]byte(text), &value) != nil || os.WriteFile(file, []byte(text), 0o600) != nil {
			t.Fatalf("cannot prepare %q", text)
		}
		_, readErr := readConfig(file)
		schemaErr := validate.AgainstSchema(&schema, value, strfmt.Default)
		if (readErr == nil) != want || (schemaErr == nil) != want {
			t.Errorf("%q: the reader says %v, and the schema %v", text, readErr, schemaErr)
		}
	}
}
