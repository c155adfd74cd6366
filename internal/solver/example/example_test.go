package example

import (
	"encoding/json"
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

// compile returns nil if the server would refuse the schema.
func compile(t *testing.T, spec map[string]any) *crd.Version {
	t.Helper()
	text, err := json.Marshal(random.CRD(spec))
	if err != nil {
		t.Fatal(err)
	}
	accepted, _, err := check.Definitions(t.Context(), []*source.File{source.Bytes("crd.json", text)})
	if err != nil || len(accepted) == 0 {
		return nil
	}
	return accepted[0].Version(release.Newest.Behavior(), "v1")
}

func requiring(t *testing.T, field string) *crd.Version {
	t.Helper()
	var spec map[string]any
	if err := yaml.Unmarshal([]byte("{type: object, required: [f], properties: {unused: {type: string}, f: {"+field+"}}}"), &spec); err != nil {
		t.Fatal(err)
	}
	v := compile(t, spec)
	if v == nil {
		t.Fatalf("the server refuses %s", field)
	}
	return v
}

func TestSatisfies(t *testing.T) {
	const ab = "type: object, properties: {a: {type: string}, b: {type: integer}}, "
	cases := map[string]string{
		`type: string, enum: [b, a]`:                                                                       `"b"`,
		`type: string, maxLength: 2`:                                                                       `"ex"`,
		`type: string, pattern: '^[A-Z]{2}-\d+$', minLength: 6`:                                            `"AA-000"`,
		`type: integer, minimum: 10, exclusiveMinimum: true, multipleOf: 5`:                                `15`,
		`type: number, minimum: 0.25, maximum: 0.75`:                                                       `0.25`,
		`type: array, minItems: 2, x-kubernetes-list-type: set, items: {type: string}`:                     `["example","example2"]`,
		`type: object, minProperties: 2, additionalProperties: {type: boolean}`:                            `{"key":false,"key2":false}`,
		ab + `oneOf: [{required: [a]}, {required: [b]}], not: {required: [a]}`:                             `{"b":1}`,
		ab + `x-kubernetes-validations: [{rule: "has(self.a)"}, {rule: "!has(self.a) || self.a == 'on'"}]`: `{"a":"on"}`,
		ab + `x-kubernetes-validations: [{rule: "has(self.b)"}]`:                                           `{"b":1}`,
		`type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true`:   `{"apiVersion":"v1","kind":"ConfigMap"}`,
		`type: array, minItems: 2, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k], items: {type: object, properties: {k: {type: integer, default: 80}}}`: `[{},{"k":1}]`,
	}
	for _, format := range []string{
		"bsonobjectid", "uri", "email", "hostname", "ipv4", "ipv6", "cidr", "mac", "uuid", "uuid3", "uuid5", "isbn", "isbn13",
		"creditcard", "ssn", "hexcolor", "rgbcolor", "byte", "date", "date-time", "duration", "k8s-short-name", "k8s-long-name",
	} {
		cases["type: string, format: "+format] = "" // any value that is accepted
	}
	for field, want := range cases {
		object, refusal := Minimal(requiring(t, field))
		got, _ := json.Marshal(object["spec"])
		if refusal != nil || want != "" && string(got) != `{"f":`+want+`}` {
			t.Errorf("%s: got %s, refusal %v; want %s", field, got, refusal, want)
		}
	}
}

func TestGivesUp(t *testing.T) {
	for _, field := range []string{
		`type: array, minItems: 1000000000, items: {type: array, minItems: 1000000000, items: {type: string}}`,
		`type: string, minLength: 1000000000, pattern: '^(a*)*$'`,
		`type: object, minProperties: 1000000000, additionalProperties: {type: string}`,
		`type: integer, minimum: 2, maximum: 1`,
		`type: string, x-kubernetes-validations: [{rule: "false"}]`,
	} {
		object, refusal := Minimal(requiring(t, field))
		if text, _ := json.Marshal(object); refusal == nil || len(text) > 2*maxSize {
			t.Errorf("%s: refusal %v, %d bytes", field, refusal, len(text))
		}
	}
}

func TestSameObjectEachTime(t *testing.T) {
	tried := 0
	seeds := uint64(100)
	if testing.Short() {
		seeds = 20
	}
	for seed := range seeds {
		if v := compile(t, random.New(seed).Object(3)); v != nil {
			tried++
			first, _ := Minimal(v)
			if second, _ := Minimal(v); !reflect.DeepEqual(first, second) {
				t.Errorf("seed %d: got %v, then %v", seed, first, second)
			}
		}
	}
	if tried == 0 {
		t.Fatal("no random CRD was accepted")
	}
}
