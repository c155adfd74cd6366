package servererr

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// rewordings give, newest first, how an error was worded before a feature.
var rewordings = []struct {
	since     release.Feature
	errorType field.ErrorType
	field     func() *regexp.Regexp
	detail    func() *regexp.Regexp
	before    string // may refer to the groups of detail, as ${1}
}{
	{release.WordsOf135, field.ErrorTypeInvalid, inMetadata, whole(`((?:name part )?must be no more than 63) bytes`), "${1} characters"},
	{release.WordsOf135, field.ErrorTypeInvalid, inMetadata, whole(`a valid label key (must consist of .*)`), "a qualified name ${1}"},
	{release.WordsOf134, field.ErrorTypeTooMany, anyField, whole(`must have at most 1 item`), "must have at most 1 items"},
	{release.WordsOf134, field.ErrorTypeTooLong, anyField, whole(`may not be more than 1 byte`), "may not be more than 1 bytes"},
	{release.WordsOf134, field.ErrorTypeInvalid, whole(`.*x-kubernetes-validations\[\d+\]\.message`), anyDetail, "message ${0}"},
	{release.WordsOf134, field.ErrorTypeInvalid, whole(`.*x-kubernetes-validations\[\d+\]\.fieldPath`), anyDetail, "fieldPath ${0}"},
	{release.WordsOf134, field.ErrorTypeRequired, whole(`spec\.versions\[\d+\]\.schema\.openAPIV3Schema`), whole(``), "schemas are required"},
	{release.WordsOf133, field.ErrorTypeInvalid, whole(`status\.storedVersions\[\d+\]`), anyDetail, "must appear in spec.versions"},
	{release.WordsOf132, field.ErrorTypeTooLong, whole(`.*metadata\.(?:annotations|managedFields\[\d+\]\.\w+)`), whole(`may not be more than (\d+) bytes`), "must have at most ${1} bytes"},
	{release.WordsOf132, field.ErrorTypeTooLong, anyField, whole(`may not be more than (\d+) bytes`), "may not be longer than ${1}"},
}

var (
	anyField   = whole(`.*`)
	anyDetail  = anyField
	inMetadata = whole(`(?:.*\.)?metadata\.(?:labels|annotations|finalizers)`)
)

// Body returns an error without its field, as the release words it. A value
// that may be as large as a whole schema is left out.
func Body(b *release.Behavior, err *field.Error) string {
	worded := *err
	for _, r := range rewordings {
		if r.errorType == err.Type && r.field().MatchString(err.Field) && r.detail().MatchString(worded.Detail) && !b.Has(r.since) {
			worded.Detail = r.detail().ReplaceAllString(worded.Detail, r.before)
		}
	}
	value := reflect.Indirect(reflect.ValueOf(err.BadValue))
	switch {
	case !value.IsValid():
		if !b.Has(release.WordsOf134) {
			worded.BadValue = "null"
		}
	case value.CanInt(), value.CanFloat(), value.Kind() == reflect.String, value.Kind() == reflect.Bool:
		worded.BadValue = value.Interface()
	case !isBrief(err.BadValue):
		worded.BadValue = field.OmitValueType{}
	case !b.Has(release.WordsOf134):
		return inGoSyntax(worded)
	}
	return worded.ErrorBody()
}

func isBrief(value any) bool {
	switch value.(type) {
	case []string, []any, map[string]any, map[string]string, *metav1.LabelSelector, apiextensions.ValidationRule:
		return true
	}
	return false
}

// inGoSyntax shows the value as releases before 1.34 do.
func inGoSyntax(err field.Error) string {
	showsValue := slices.Contains([]field.ErrorType{field.ErrorTypeInvalid, field.ErrorTypeTypeInvalid, field.ErrorTypeNotSupported, field.ErrorTypeDuplicate}, err.Type)
	// A rule holds pointers, whose addresses the server prints.
	if _, isRule := err.BadValue.(apiextensions.ValidationRule); isRule || !showsValue {
		err.BadValue = field.OmitValueType{}
		return err.ErrorBody()
	}
	body := fmt.Sprintf("%s: %#v", err.Type, err.BadValue)
	if err.Detail != "" {
		body += ": " + err.Detail
	}
	return body
}

// RuleErrorOn returns the error of a rule as the release gives it. schemaType is that of the rule's node.
func RuleErrorOn(b *release.Behavior, err *field.Error, schemaType string) *field.Error {
	if b.Has(release.WordsOf135) {
		return err
	}
	older := *err
	older.BadValue = schemaType
	return &older
}

// RulesNotRun returns the error that the server adds where other errors keep it from running the rules.
func RulesNotRun() *field.Error {
	return field.Invalid(nil, nil, "some validation rules were not checked because the object was invalid; correct the existing errors to complete validation")
}

// The functions below word errors that an older release gives, and upstream's code no longer does.

// OverBudget returns the error for one expression. key is rule or messageExpression.
func OverBudget(path *field.Path, key string, cost uint64) *field.Error {
	return field.Forbidden(path, "estimated "+key+" cost"+exceeds(cost, validation.StaticEstimatedCostLimit))
}

// OverTotalBudget returns the errors for a schema whose rules together cost too much, if they do.
func OverTotalBudget(root *field.Path, total validation.TotalCost) (errs field.ErrorList) {
	if total.Total <= validation.StaticEstimatedCRDCostLimit {
		return nil
	}
	for _, expensive := range total.MostExpensive {
		errs = append(errs, field.Forbidden(expensive.Path, amongCostliestText))
	}
	return append(errs, field.Forbidden(root, schemaCostText+exceeds(total.Total, validation.StaticEstimatedCRDCostLimit)))
}

func exceeds(cost, limit uint64) string {
	ratio := float64(cost) / float64(limit)
	factor := fmt.Sprintf("%.1f", ratio)
	if ratio > 100 {
		factor = "more than 100"
	} else if ratio < 1.5 {
		factor = fmt.Sprintf("%f", ratio)
	}
	return " exceeds budget by factor of " + factor +
		"x (try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared)"
}

// CompileErrorText returns the detail for an expression that does not compile. key is rule or messageExpression.
func CompileErrorText(key, complaint string) string {
	text := "compilation failed: ERROR: <input>:1:1: " + complaint
	if key == "messageExpression" {
		return key + " " + text
	}
	return text
}

// InvalidPatternText returns the detail for a pattern that does not compile.
func InvalidPatternText(complaint error) string {
	return "must be a valid regular expression, but isn't: " + complaint.Error()
}

// UnknownFieldText returns what strict decoding says of an unknown field.
func UnknownFieldText(name string) string { return `unknown field "` + name + `"` }
