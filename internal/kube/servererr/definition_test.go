package servererr

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"
)

// crdWith returns a valid CRD but for its root schema.
func crdWith(t *testing.T, root string) *apiextensions.CustomResourceDefinition {
	t.Helper()
	var external extv1.CustomResourceDefinition
	text := `{metadata: {name: ws.example.com, resourceVersion: "1"}, spec: {group: example.com, scope: Cluster, names: {kind: W, plural: ws},
		versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: ` + root + `}}]}}`
	if err := yaml.Unmarshal([]byte(text), &external); err != nil {
		t.Fatal(err)
	}
	extv1.SetObjectDefaults_CustomResourceDefinition(&external)
	var crd apiextensions.CustomResourceDefinition
	if err := extv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&external, &crd, nil); err != nil {
		t.Fatal(err)
	}
	return &crd
}

func withField(schema string) string { return "{type: object, properties: {a: " + schema + "}}" }

func withRule(rule string) string {
	return withField("{type: array, items: {type: string, x-kubernetes-validations: [" + rule + "]}}")
}

func mapList(item string) string {
	return withField("{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k], items: " + item + "}")
}

var schemaCases = []struct {
	root string
	want Definition
}{
	{withField("{type: string, $ref: a}"), Definition{Cause: UnsupportedKeyword}},
	{withField("{type: string, $schema: a}"), Definition{Cause: NotConvertible}},
	{withField("{type: array, items: [{type: string}]}"), Definition{Cause: ItemsIsList}},
	{withField("{type: string, pattern: '('}"), Definition{InvalidPattern, "missing closing ): `(`"}},
	{"{type: object, properties: {metadata: {type: object, description: a}}}", Definition{Cause: MetadataConstrained}},
	{"{type: object, properties: {kind: {type: integer}}}", Definition{MetadataType, "string"}},
	{"{type: object, allOf: [{properties: {a: {}}}]}", Definition{Cause: OnlyInJunctor}},
	{"{type: object, allOf: [{properties: {metadata: {}}}]}", Definition{Cause: MetadataInJunctor}},
	{"{type: object, allOf: [{nullable: true}]}", Definition{Cause: KeywordInJunctor}},
	{withField("{type: object, x-kubernetes-embedded-resource: true}"), Definition{Cause: EmbeddedWithoutFields}},
	{withField("{type: object, x-kubernetes-embedded-resource: true, additionalProperties: true}"), Definition{Cause: EmbeddedWithAdditional}},
	{withField("{type: string, x-kubernetes-embedded-resource: true}"), Definition{Cause: EmbeddedNotObject}},
	{withField("{x-kubernetes-int-or-string: true, x-kubernetes-preserve-unknown-fields: true}"), Definition{Cause: IntOrStringWithExtension}},

	{withField("{type: string, x-kubernetes-list-type: set}"), Definition{Cause: TypeForListType}},
	{withField("{type: string, x-kubernetes-map-type: atomic}"), Definition{Cause: TypeForListType}},
	{withField("{type: array, x-kubernetes-list-type: set, items: {type: object}}"), Definition{Cause: SetItemNotAtomic}},
	{mapList("{type: object, properties: {k: {type: string}}}"), Definition{Cause: ListKeyOptional}},
	{mapList("{type: object, properties: {k: {type: string, nullable: true}}}"), Definition{Cause: ListKeyNullable}},
	{mapList("{type: object, nullable: true}"), Definition{Cause: ListItemNullable}},
	{mapList("{type: string}"), Definition{Cause: MapListShape}},

	{"{type: object, properties: {kind: {type: string, default: W}}}", Definition{Cause: DefaultForbidden}},
	{withField("{type: object, default: {b: 1}}"), Definition{Cause: DefaultWithUnknownFields}},
	{withField("{type: integer, format: int32, default: 3000000000}"), Definition{Cause: DefaultOutOfRange}},
	{withField("{type: integer, maximum: 1, default: 2}"), Definition{DefaultFailsKeyword, "must be at most 1"}},
	{withField("{type: string, default: 2}"), Definition{DefaultFailsKeyword, "must be of type string"}},
	// The user's key starts upstream's text, and must not be read as part of it.
	{
		withField("{type: object, additionalProperties: {type: integer, minimum: 1}, default: {'because it is defined in body x': 0}}"),
		Definition{DefaultFailsKeyword, "must be at least 1"},
	},

	{withRule("{rule: nothing}"), Definition{RuleDoesNotCompile, "undeclared reference to 'nothing' (in container '')"}},
	{withRule("{rule: 'true', messageExpression: nothing}"), Definition{RuleDoesNotCompile, "undeclared reference to 'nothing' (in container '')"}},
	{withRule("{rule: '1'}"), Definition{RuleResultType, "a bool"}},
	{withRule("{rule: 'true', messageExpression: '1'}"), Definition{RuleResultType, "a string"}},
	{withRule(`{rule: "self.find('(') == ''"}`), Definition{Cause: RuleNotInstantiated}},
	{withRule("{rule: self == oldSelf}"), Definition{Cause: RuleUncorrelatable}},
	{withRule("{rule: self.contains(self)}"), Definition{RuleCost, "more than 100"}},
	{withRule("{rule: self.contains(self)}"), Definition{SchemaCost, "more than 100"}},
	{withRule("{rule: self.contains(self)}"), Definition{Cause: AmongCostliest}},
	{withRule("{rule: '" + strings.Repeat("self.size() > 0 && ", 3) + "self.size() < 9'}"), Definition{RuleCost, "1.25"}},
}

type crdSpec = apiextensions.CustomResourceDefinitionSpec

var updateCases = []struct {
	change func(*crdSpec)
	want   Cause
}{
	{func(s *crdSpec) { s.Scope = apiextensions.NamespaceScoped }, Immutable},
	{func(s *crdSpec) { s.PreserveUnknownFields = new(true) }, PreservesInV1},
	{func(s *crdSpec) { s.Versions[0].Storage = false }, StorageVersionCount},
	{func(s *crdSpec) { s.Versions[0].Name = "v2" }, StoredVersionRemoved},
	{func(s *crdSpec) { s.Versions = append(s.Versions, s.Versions[0]) }, DuplicateVersionNames},
	{func(s *crdSpec) {
		s.AdditionalPrinterColumns = []apiextensions.CustomResourceColumnDefinition{{Name: "A", Type: "string", JSONPath: "a"}}
	}, JSONPathWithoutDot},
	{func(s *crdSpec) {
		s.Conversion = &apiextensions.CustomResourceConversion{
			Strategy:            apiextensions.WebhookConverter,
			WebhookClientConfig: &apiextensions.WebhookClientConfig{URL: new("https://example.com"), CABundle: []byte("\n")},
		}
	}, InvalidCABundle},
	{func(s *crdSpec) {
		s.Subresources = &apiextensions.CustomResourceSubresources{Status: &apiextensions.CustomResourceSubresourceStatus{}}
		s.Validation.OpenAPIV3Schema.MinProperties = new(int64(1))
	}, RootWithStatus},
}

func TestReadsEachErrorOnACRD(t *testing.T) {
	tested := map[Cause]bool{}
	expect := func(errs field.ErrorList, want Definition) {
		tested[want.Cause] = true
		if !slices.ContainsFunc(errs, func(err *field.Error) bool { return ReadDefinition(err) == want }) {
			t.Errorf("no error is read as %+v: %v", want, errs)
		}
	}
	for _, c := range schemaCases {
		expect(validation.ValidateCustomResourceDefinition(t.Context(), crdWith(t, c.root)), c.want)
	}
	for _, c := range updateCases {
		old := crdWith(t, "{type: object}")
		apiextensions.SetCRDCondition(old, apiextensions.CustomResourceDefinitionCondition{Type: apiextensions.Established, Status: apiextensions.ConditionTrue})
		crd := old.DeepCopy()
		c.change(&crd.Spec)
		expect(validation.ValidateCustomResourceDefinitionUpdate(t.Context(), crd, old), Definition{Cause: c.want})
	}
	for cause := Other + 1; cause < DefaultInV1beta1; cause++ {
		if !tested[cause] {
			t.Errorf("no test has upstream produce cause %d", cause)
		}
	}
}

func TestReadsTheCompilersComplaints(t *testing.T) {
	for rule, want := range map[string]Complaint{
		"self.b == 1": {"undefined field 'b'", "b"},
		"nothing":     {Reason: "undeclared reference to 'nothing'"},
		"self ==":     {Reason: "Syntax error: mismatched input '<EOF>'"},
		"self == 1":   {Reason: "found no matching overload for '_==_' applied to '(self, int)'"},
	} {
		errs := validation.ValidateCustomResourceDefinition(t.Context(), crdWith(t, withField("{type: object, x-kubernetes-validations: [{rule: '"+rule+"'}]}")))
		errs[0].Detail = Repeatable(errs[0].Detail)
		if got := ReadComplaint(ReadDefinition(errs[0]).Argument); got != want {
			t.Errorf("%s: got %+v, want %+v", rule, got, want)
		}
	}
}
