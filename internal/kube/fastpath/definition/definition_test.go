package definition

import (
	"reflect"
	"slices"
	"testing"

	"github.com/crdsmith/crdsmith/internal/kube/release"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath/decoder"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/json"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/crdsmith/crdsmith/internal/kube/celrules"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/rules"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

// faultyKeywords are keywords of which each is a fault in most places.
var faultyKeywords = []string{
	"type: ''", "type: 'null'", "type: text", "type: string", "type: array", "type: object", "pattern: '('", "uniqueItems: true", "id: a", "$ref: a",
	"items: {}", "items: {type: string}", "items: [{type: string}]", "properties: {}", "properties: {metadata: {type: string}}", "properties: {a: {}}",
	"additionalProperties: false", "additionalProperties: {type: string}", "definitions: {a: {}}", "patternProperties: {a: {}}", "nullable: true",
	"default: 1", "default: a", "default: true", "{default: a, enum: [b]}", "{default: é, minLength: 2}", "{default: a, format: uuid}", "default: {z: 1}", "default: null", "enum: []", "required: []", "maxLength: 1.5", "maximum: a", "allOf: [{type: string}]", "anyOf: [{properties: {z: {}}}]",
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

// flawedCRD has one or two versions, and often a faulty keyword.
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
		for key, value := range testutil.Must(source.DecodeValue([]byte(random.Pick(r, faultyKeywords...)), source.YAML)).(map[string]any) {
			node[key] = value
		}
	}
	return object
}

// shareEqualFields does to a value what package blocks does to a text.
func shareEqualFields(object map[string]any, known map[string]any) {
	diag.Walk(object, func(_ diag.Path, value any) {
		if node, _ := value.(map[string]any); node[schema.Properties] != nil {
			text := string(testutil.Must(json.Marshal(node[schema.Properties])))
			if known[text] == nil {
				known[text] = node[schema.Properties]
			}
			node[schema.Properties] = known[text]
		}
	})
}

func decode(object map[string]any) (*apiextensions.CustomResourceDefinition, error) {
	var external extv1.CustomResourceDefinition
	if err := json.Unmarshal(testutil.Must(json.Marshal(object)), &external); err != nil {
		return nil, err
	}
	extv1.SetObjectDefaults_CustomResourceDefinition(&external)
	var crd apiextensions.CustomResourceDefinition
	return &crd, extv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&external, &crd, nil)
}

// This tests package decoder too, on the same CRDs.
func TestAgreesWithUpstream(t *testing.T) {
	var passed, refused, declined int
	var (
		decoded  decoder.Memo
		memo     Memo
		prepared rules.Memo
		compiler celrules.Compiler
	)
	known := map[string]any{}
	for seed := range uint64(testutil.Rounds(8000)) {
		// Each CRD comes twice, so that what the first run has noted counts in the second.
		object := flawedCRD(random.New(seed / 2))
		shareEqualFields(object, known)
		want, wantErr := decode(object)
		crd, err := decoded.Decode(object, decode)
		if !reflect.DeepEqual(crd, want) || (err == nil) != (wantErr == nil) {
			t.Fatalf("seed %d: %v is decoded as\n%+v, %v, want\n%+v, %v", seed, object, crd, err, want, wantErr)
		}
		if err != nil {
			continue
		}
		valid := memo.IsValid(&compiler, &prepared, crd)
		if !reflect.DeepEqual(crd, want) {
			t.Fatalf("seed %d: %v was changed", seed, object)
		}
		switch errs := validation.ValidateCustomResourceDefinition(t.Context(), crd); {
		case valid && len(errs) > 0:
			t.Fatalf("seed %d: %v passes, and upstream says %v", seed, object, errs)
		case valid:
			passed++
			compareCosts(t, &compiler, testutil.Must(apiextensions.GetSchemaForVersion(crd, "v1")).OpenAPIV3Schema)
		case len(errs) > 0:
			refused++
		default:
			declined++
		}
	}
	if passed < testutil.Rounds(500) || refused < testutil.Rounds(500) || declined > passed/20 {
		t.Errorf("%d CRDs passed, %d were refused, and %d went to upstream without need", passed, refused, declined)
	}
}

func compareCosts(t *testing.T, compiler *celrules.Compiler, root *schema.Props) {
	t.Helper()
	environments := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	celrules.Walk(root, func(n *schema.Node, context *validation.CELSchemaContext) {
		types := testutil.Must(context.TypeInfo())
		var want []uint64
		for _, result := range testutil.Must(cel.Compile(types.Schema, types.DeclType, celconfig.PerCallLimit, environments, cel.NewExpressionsEnvLoader())) {
			want = append(want, costsOf(result)...)
		}
		var got []uint64
		for _, cost := range compiler.Estimate(release.Newest.Behavior(), n.XValidations, types.DeclType, nil) {
			got = append(got, cost.Max)
		}
		if !slices.Equal(got, want) {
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
