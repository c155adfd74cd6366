package servererr

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A Sort is a frequent error of built-in kinds.
type Sort int

// The sorts.
const (
	OfOther Sort = iota
	OfMissingName
	OfMissing // Bound is upstream's detail
	OfChoice
	OfSubdomain
	OfDNSLabel
	OfLetterFirst
	OfLabelValue
	OfKey
	OfDataKey
	OfLength
	OfPort
	OfPortName
	OfMinimum
	OfIP
	OfAPIServiceName // Bound is the right name
	OfCEL            // Bound is the compiler's first complaint
	OfRepeat
	OfReference
	OfSelector
	OfLimit // Choices holds the resource
	OfImmutable
)

// A Fault is an error of a built-in kind, as data.
type Fault struct {
	Sort    Sort
	Bound   string
	Choices []string
}

var builtInTexts = []struct {
	sort Sort
	text func() *regexp.Regexp
}{
	{OfSubdomain, whole(`a lowercase RFC 1123 subdomain must consist of .*`)},
	{OfDNSLabel, whole(`a lowercase RFC 1123 label must consist of .*|must not contain dots`)},
	{OfLetterFirst, whole(`a DNS-1035 label must consist of .*`)},
	{OfLabelValue, whole(`a valid label must be an empty string or consist of .*`)},
	{OfKey, whole(`(?:name part|a valid label key) must consist of .*|(?:name|prefix) part must be non-empty|prefix part a lowercase RFC 1123 .*`)},
	{OfDataKey, whole(`a valid config key must consist of .*`)},
	{OfLength, whole(`must be no more than (?P<bound>\d+) (?:characters|bytes)`)},
	{OfPort, whole(`must be between 1 and 65535, inclusive`)},
	{OfPortName, whole(`must contain at least one letter \(a-z\)|must contain only alpha-numeric characters \(a-z, 0-9\), and hyphens \(-\)|must not contain consecutive hyphens|must not begin or end with a hyphen`)},
	{OfMinimum, whole(`must be greater than or equal to (?P<bound>-?\d+)`)},
	{OfIP, whole(`must be a valid IP address(?:, \(e\.g\. .*)?`)},
	{OfAPIServiceName, whole("must be `spec.version\\+\"\\.\"\\+spec.group`: \"(?P<bound>.*)\"")},
	{OfCEL, whole(`compilation failed: ERROR: <input>:-?\d+:\d+: (?P<bound>[^\n]*).*`)},
	{OfRepeat, whole(`must be unique`)},
	{OfSelector, whole("`selector` does not match template `labels`")},
	{OfLimit, whole(`must be less than or equal to (?P<choice>\S+) limit of (?P<bound>\S+)`)},
	{OfImmutable, whole("field is immutable(?: when `immutable` is set)?|may not change once set|updates to \\w+ are forbidden\\.|" +
		`pod updates may not change fields other than .*|(?:spec|spec\.persistentvolumesource) is immutable after creation.*`)},
}

var validValuesText = whole(`valid values: (".*")`)

// ReadBuiltIn reads an error of a kind's strategy.
func ReadBuiltIn(err *field.Error) Fault {
	switch err.Type {
	case field.ErrorTypeRequired:
		if match := validValuesText().FindStringSubmatch(err.Detail); match != nil {
			return Fault{Sort: OfMissing, Choices: SupportedValues(&field.Error{Type: field.ErrorTypeNotSupported, Detail: "supported values: " + match[1]})}
		}
		if ReadMetadata(err) == NameMissing {
			return Fault{Sort: OfMissingName}
		}
		return Fault{Sort: OfMissing, Bound: err.Detail}
	case field.ErrorTypeNotSupported:
		if choices := SupportedValues(err); choices != nil {
			return Fault{Sort: OfChoice, Choices: choices}
		}
	case field.ErrorTypeDuplicate:
		return Fault{Sort: OfRepeat}
	case field.ErrorTypeNotFound:
		return Fault{Sort: OfReference}
	}
	for _, known := range builtInTexts {
		match := known.text().FindStringSubmatch(err.Detail)
		if match == nil {
			continue
		}
		fault := Fault{Sort: known.sort}
		if i := known.text().SubexpIndex("bound"); i >= 0 {
			fault.Bound = match[i]
		}
		if i := known.text().SubexpIndex("choice"); i >= 0 {
			fault.Choices = []string{match[i]}
		}
		return fault
	}
	return Fault{}
}

// Causes returns the errors in a status of the reason Invalid, whose values have become text.
func Causes(status metav1.Status) (errs field.ErrorList) {
	for _, cause := range status.Details.Causes {
		err := &field.Error{Type: field.ErrorType(cause.Type), Field: cause.Field, BadValue: field.OmitValueType{}}
		err.Detail = strings.TrimPrefix(strings.TrimPrefix(cause.Message, err.Type.String()), ": ")
		if match := valueText().FindStringSubmatch(err.Detail); match != nil {
			err.BadValue, err.Detail = readValue(match[1]), match[2]
		}
		errs = append(errs, err)
	}
	return errs
}

var valueText = whole(`("(?:[^"\\]|\\.)*"|-?\d+|\[.*?\]|null)(?:: (.*))?`)

func readValue(text string) (value any) {
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return number
	}
	if unquoted, err := strconv.Unquote(text); err == nil {
		return unquoted
	}
	_ = json.Unmarshal([]byte(text), &value) // a value that cannot be read is left out
	return value
}

var warningText = whole(`((?:metadata|spec|template|subsets|endpoints|data|webhooks|rules|parameters|reclaimPolicy|allowedTopologies|scheduling|addressType)(?:[.\[]\S*?)?)(?::| is) .*`)

// WarningField returns the field that a warning starts with, if it does.
func WarningField(text string) (string, bool) {
	match := warningText().FindStringSubmatch(text)
	if match == nil {
		return "", false
	}
	return match[1], true
}
