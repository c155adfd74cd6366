package crd

import (
	"reflect"
	"slices"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

// slips are keywords of which each is a fault in most places.
var slips = []string{
	"type: ''", "type: 'null'", "type: text", "type: string", "type: array", "type: object", "pattern: '('", "uniqueItems: true", "id: a", "$ref: a",
	"items: {}", "items: {type: string}", "items: [{type: string}]", "properties: {}", "properties: {metadata: {type: string}}", "properties: {a: {}}",
	"additionalProperties: false", "additionalProperties: {type: string}", "definitions: {a: {}}", "patternProperties: {a: {}}", "nullable: true",
	"default: 1", "default: {z: 1}", "default: null", "enum: []", "required: []", "maxLength: 1.5", "maximum: a", "allOf: [{type: string}]", "anyOf: [{properties: {z: {}}}]",
	"x-kubernetes-int-or-string: true", "x-kubernetes-embedded-resource: true", "x-kubernetes-preserve-unknown-fields: false",
	"x-kubernetes-list-type: set", "x-kubernetes-list-type: map", "x-kubernetes-list-type: atomic", "x-kubernetes-list-map-keys: [a]",
	"x-kubernetes-map-type: atomic", "x-kubernetes-map-type: other",
	"x-kubernetes-validations: [{rule: ' '}]", "x-kubernetes-validations: [{rule: self.a == 1}]", "x-kubernetes-validations: [{rule: '1'}]",
	"x-kubernetes-validations: [{rule: 'true', message: ' '}]", `x-kubernetes-validations: [{rule: "true ||\n true"}]`,
	"x-kubernetes-validations: [{rule: 'false'}]", "x-kubernetes-validations: [{rule: 'true', fieldPath: .a}]",
	"x-kubernetes-validations: [{rule: 'true', reason: Other}]", "x-kubernetes-validations: [{rule: 'true', messageExpression: self}]",
	"x-kubernetes-validations: [{rule: 'true', optionalOldSelf: false}]", "x-kubernetes-validations: [{rule: 'self.all(a, self.all(b, a == b))'}]",
	"x-kubernetes-validations: [{rule: 'self.contains(self)'}]", `x-kubernetes-validations: [{rule: "self.matches('(')"}]`,
}

// flawedCRD has one or two versions, and often a slip.
func flawedCRD(r random.Rand) map[string]any {
	spec := r.Object(2)
	if r.OneIn(2) {
		r.AddRules(spec)
	}
	if r.OneIn(3) {
		r.Enrich(spec)
	}
	object := random.CRD(spec)
	versions := object["spec"].(map[string]any)["versions"].([]any)
	if r.OneIn(4) {
		second := runtime.DeepCopyJSONValue(versions[0]).(map[string]any)
		second["name"], second["storage"] = "v2", false
		object["spec"].(map[string]any)["versions"] = append(versions, second)
	}
	for range r.IntN(3) {
		node := random.Pick(r, random.Nodes(spec)...)
		for key, value := range testutil.Must(source.DecodeValue([]byte(random.Pick(r, slips...)), false)).(map[string]any) {
			node[key] = value
		}
	}
	return object
}

func TestShortcutsAgreeWithUpstream(t *testing.T) {
	var vouched, refused, unsure int
	for seed := range uint64(4000) {
		object := flawedCRD(random.New(seed))
		want, wantErr := v1ThroughJSON(object)
		got, err := v1ToInternal(object)
		if !reflect.DeepEqual(got, want) || (err == nil) != (wantErr == nil) {
			t.Fatalf("seed %d: %v is decoded as\n%+v, %v, want\n%+v, %v", seed, object, got, err, want, wantErr)
		}
		if err != nil {
			continue
		}
		d, crd := &Definition{Doc: source.FromObject("crd", object)}, prepare(got, nil)
		switch valid, errs := d.isSurelyValid(crd), validateUpstream(crd, nil); {
		case valid && len(errs) > 0 || !reflect.DeepEqual(got, want):
			t.Fatalf("seed %d: %v passes or was changed, and upstream says %v", seed, object, errs)
		case valid:
			vouched++
			compareCosts(t, d, crd)
		case len(errs) > 0:
			refused++
		default:
			unsure++
		}
	}
	if vouched < 500 || refused < 500 || unsure > vouched/20 {
		t.Errorf("%d CRDs passed, %d were refused, and %d went to upstream without need", vouched, refused, unsure)
	}
}

func compareCosts(t *testing.T, d *Definition, crd *internalCRD) {
	t.Helper()
	walkRules(d.Schemas(crd)[0].Root, func(n *schema.Node, context *validation.CELSchemaContext) {
		var want []uint64
		for _, result := range compileAt(context, environment.DefaultCompatibilityVersion()) {
			want = append(want, costsOf(result)...)
		}
		if got, _ := d.compiler().Estimate(n.XValidations, testutil.Must(context.TypeInfo()).DeclType, nil); !slices.Equal(got, want) {
			t.Fatalf("%v costs %v, want %v", n.XValidations, got, want)
		}
	})
}

func costsOf(result cel.CompilationResult) []uint64 {
	if result.MessageExpression != nil {
		return []uint64{result.MaxCost * result.MaxCardinality, result.MessageExpressionMaxCost}
	}
	return []uint64{result.MaxCost * result.MaxCardinality}
}
