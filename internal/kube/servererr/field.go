package servererr

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/prose"
)

// Predicate words an error so that it can follow the name of its field.
func Predicate(err *field.Error) string {
	detail, _, _ := strings.Cut(err.Detail, " (e.g. ")
	detail, _, _ = strings.Cut(detail, ", regex used for")
	detail = strings.TrimSpace(detail)
	switch {
	case err.Type == field.ErrorTypeRequired && (detail == "" || strings.HasSuffix(detail, "not specified")):
		return "is required"
	case strings.HasPrefix(detail, "required "):
		return "is " + detail
	case err.Type == field.ErrorTypeRequired && !strings.HasPrefix(detail, "must "):
		return "is required: " + detail
	case err.Type == field.ErrorTypeDuplicate:
		return "repeats " + prose.Value(err.BadValue)
	case err.Type == field.ErrorTypeNotSupported:
		return fmt.Sprintf("is %s, but must be one of %s", prose.Value(err.BadValue), strings.TrimPrefix(detail, "supported values: "))
	}
	for _, verb := range []string{"must ", "should ", "may ", "can ", "cannot ", "is "} {
		if strings.HasPrefix(detail, verb) {
			return detail
		}
	}
	return "is invalid: " + detail
}

// SupportedValues returns the strings that an error of the type NotSupported offers.
func SupportedValues(err *field.Error) (values []string) {
	list, found := strings.CutPrefix(err.Detail, "supported values: ")
	for found && err.Type == field.ErrorTypeNotSupported {
		quoted, failure := strconv.QuotedPrefix(list)
		if failure != nil {
			break
		}
		value, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
		values = append(values, value)
		list, found = strings.CutPrefix(list[len(quoted):], ", ")
	}
	return values
}

// A MetadataCause is why the server refuses an object's metadata.
type MetadataCause int

// The causes that crdsmith tells apart.
const (
	OtherMetadata MetadataCause = iota
	NameMissing
	NotRFC1123
	LabelValue
)

var rfc1123Text = whole(`(?:prefix part )?a lowercase RFC 1123 (?:subdomain|label) must consist of .*`)

// ReadMetadata reads an error of ObjectMeta validation.
func ReadMetadata(err *field.Error) MetadataCause {
	switch {
	case err.Origin == "format=k8s-label-value":
		return LabelValue
	case err.Detail == "name or generateName is required":
		return NameMissing
	case rfc1123Text().MatchString(err.Detail):
		return NotRFC1123
	}
	return OtherMetadata
}
