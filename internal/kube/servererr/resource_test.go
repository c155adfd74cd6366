package servererr

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"

	"github.com/crdsmith/crdsmith/internal/testutil"
)

func rootWith(t *testing.T, fieldSchema string) *apiextensions.JSONSchemaProps {
	return crdWith(t, withField(fieldSchema)).Spec.Validation.OpenAPIV3Schema
}

func schemaErrors(t *testing.T, fieldSchema string, value any) []error {
	t.Helper()
	validator, _, err := validation.NewSchemaValidator(rootWith(t, fieldSchema))
	if err != nil {
		t.Fatal(err)
	}
	return validator.Validate(map[string]any{"a": value}).Errors
}

func TestReadsKeywords(t *testing.T) {
	for _, c := range []struct {
		schema string
		value  any
		want   Keyword
	}{
		{"{maximum: 1}", int64(2), Keyword{Demand: "must be at most 1"}},
		{"{minimum: 3, exclusiveMinimum: true}", int64(2), Keyword{Demand: "must be greater than 3"}},
		{"{minLength: 2}", "a", Keyword{Demand: "must be at least 2 chars long", Limit: "at least 2"}},
		{"{maxItems: 0}", []any{true}, Keyword{Demand: "must have at most 0 items", Limit: "at most 0"}},
		{"{minProperties: 1}", map[string]any{}, Keyword{Demand: "must have at least 1 properties", Limit: "at least 1"}},
		{`{pattern: "should: '"}`, "a", Keyword{Demand: "must match 'should: ''", Pattern: "should: '"}},
		{"{x-kubernetes-int-or-string: true}", true, Keyword{Demand: "must be of type integer,string", Types: []string{"integer", "string"}}},
		{"{type: string, format: date}", `: "`, Keyword{Demand: "must be of type date", Types: []string{"date"}}},
	} {
		err, _ := errors.AsType[*openapierrors.Validation](schemaErrors(t, c.schema, c.value)[0])
		if got := ReadKeyword(err); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", c.schema, got, c.want)
		}
	}
}

func TestReadsJunctors(t *testing.T) {
	const key = `" must validate all the schemas (allOf)`
	for schema, want := range map[string]Junctor{
		"{anyOf: [{maximum: 0}]}": {Keyword: "anyOf"},
		"{allOf: [{maximum: 0}]}": {Keyword: "allOf"},
		"{oneOf: [{maximum: 0}]}": {Keyword: "oneOf"},
		"{oneOf: [{}, {}]}":       {Keyword: "oneOf", Several: true},
		"{not: {}}":               {Keyword: "not"},
	} {
		want.Name = "a." + key
		errs := schemaErrors(t, "{additionalProperties: "+schema+"}", map[string]any{key: int64(1)})
		if !slices.ContainsFunc(errs, func(err error) bool { got, _ := ReadJunctor(err); return got == want }) {
			t.Errorf("%s: none of %v is read as %+v", schema, errs, want)
		}
	}
}

func TestReadsRanges(t *testing.T) {
	for schema, want := range map[string]Range{
		"{type: integer, format: int32}": {Name: "a", Format: "int32"},
		"{type: integer, maximum: 1e30}": {Name: "a", InSchema: true},
	} {
		if got, _ := ReadRange(schemaErrors(t, schema, int64(1<<40))[0]); got != want {
			t.Errorf("%s: got %+v, want %+v", schema, got, want)
		}
	}
}

func TestReadsRules(t *testing.T) {
	const (
		plenty     = 1000
		overBudget = "validation failed due to running out of cost budget, no further validation rules will be run"
	)
	for _, c := range []struct {
		schemaType, rule string
		value            any
		perCall          uint64
		budget           int64
		want             Rule
	}{
		{"type: string", "{rule: 'false'}", "a", plenty, plenty, Rule{Text: "false"}},
		{"type: object, additionalProperties: {type: integer}", "{rule: self.b > 0}", map[string]any{}, plenty, plenty, Rule{RuleNotEvaluated, "no such key: b", "b"}},
		{"x-kubernetes-int-or-string: true", "{rule: self > 0}", "a", plenty, plenty, Rule{Outcome: RuleNotEvaluated, Text: "no such overload"}},
		{"type: string", "{rule: self.size() > 0}", "a", plenty, 1, Rule{Outcome: RuleOverBudget}},
		{"type: string", "{rule: self.size() > 0}", "a", 1, plenty, Rule{Outcome: RuleOverBudget}},
		{"type: string", "{rule: 'false', messageExpression: self + self}", "a", plenty, 1, Rule{Outcome: RuleOverBudget}},
		{"type: string", "{rule: 'false', messageExpression: self + self}", "a", 1, plenty, Rule{Outcome: RuleOverBudget}},
		// A user's message that copies upstream's text stays a message.
		{"type: string", "{rule: 'false', message: '" + overBudget + "'}", "string", plenty, plenty, Rule{Text: overBudget}},
		{"type: string", `{rule: 'false', messageExpression: "'a evaluating rule: b'"}`, "a", plenty, plenty, Rule{Text: "a evaluating rule: b"}},
		{"type: string", `{rule: 'false', messageExpression: "'` + overBudget + `'"}`, "string", plenty, plenty, Rule{Text: overBudget}},
		{"type: string", "{rule: 'false', message: 'failed rule: a'}", "a", plenty, plenty, Rule{Text: "failed rule: a"}},
	} {
		root := rootWith(t, "{"+c.schemaType+", x-kubernetes-validations: ["+c.rule+"]}")
		rules := root.Properties["a"].XValidations
		errs, _ := cel.NewValidator(testutil.Must(structural.NewStructural(root)), true, c.perCall).
			Validate(t.Context(), nil, nil, map[string]any{"a": c.value}, nil, c.budget)
		if got := ReadRule(errs[0], c.value, rules); got != c.want {
			t.Errorf("%s: %v is read as %+v, want %+v", c.rule, errs[0], got, c.want)
		}
		if c.want.Outcome != RuleOverBudget && !MayBeFrom(errs[0], rules[0]) {
			t.Errorf("%v is not traced to %s", errs[0], c.rule)
		}
	}
}

func TestReadsMetadata(t *testing.T) {
	for _, c := range []struct {
		meta      metav1.ObjectMeta
		cause     MetadataCause
		predicate string
	}{
		{metav1.ObjectMeta{}, NameMissing, "is required: name or generateName is required"},
		{
			metav1.ObjectMeta{Name: "A"}, NotRFC1123,
			"is invalid: a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character",
		},
		{
			metav1.ObjectMeta{Name: "a", Labels: map[string]string{"a": "-"}}, LabelValue,
			"is invalid: a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character",
		},
		{metav1.ObjectMeta{Name: "a", Generation: -1}, OtherMetadata, "must be greater than or equal to 0"},
	} {
		err := apivalidation.ValidateObjectMeta(&c.meta, false, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))[0]
		if ReadMetadata(err) != c.cause || Predicate(err) != c.predicate {
			t.Errorf("%v is read as %d, %q", err, ReadMetadata(err), Predicate(err))
		}
	}
}
