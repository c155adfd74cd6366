package servererr

import (
	"regexp"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A Cause is why the server refuses a CRD.
type Cause int

// The causes that crdsmith tells apart. Where one has an argument, the comment names it.
const (
	Other Cause = iota

	Immutable
	PreservesInV1
	StorageVersionCount
	StoredVersionRemoved
	DuplicateVersionNames
	JSONPathWithoutDot
	InvalidCABundle

	UnsupportedKeyword
	NotConvertible // the schema has an unsupported keyword, and the error does not say where
	ItemsIsList
	InvalidPattern // the complaint of Go's regexp package
	RootWithStatus
	MetadataConstrained
	MetadataType // the type that is wanted
	OnlyInJunctor
	MetadataInJunctor
	KeywordInJunctor
	EmbeddedWithoutFields
	EmbeddedWithAdditional
	EmbeddedNotObject
	IntOrStringWithExtension

	TypeForListType
	SetItemNotAtomic
	ListKeyOptional
	ListKeyNullable
	ListItemNullable
	MapListShape

	DefaultForbidden
	DefaultWithUnknownFields
	DefaultOutOfRange
	DefaultFailsKeyword // what the keyword demands, such as: must be at least 3 chars long

	RuleDoesNotCompile // the compiler's first complaint
	RuleResultType     // the type that is wanted, such as: a bool
	RuleNotInstantiated
	RuleUncorrelatable
	RuleCost   // how many times the budget
	SchemaCost // how many times the budget
	AmongCostliest

	// The causes below have no text to read. The caller knows them from context.

	DefaultInV1beta1
	DefaultFailsRule
)

const (
	quotedName         = `"(?:[^"\\]|\\.)*"`
	rangeFault         = `(Checked|MultipleOf|Maximum boundary|Minimum boundary) value must be of type \w+ (?:with format (\w+)|\(default format\)) in `
	overBudget         = ` exceeds budget by factor of ((?:more than )?\d+(?:\.\d{1,2})?)\d*x \(try simplifying .*\)`
	schemaCostText     = "x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema"
	amongCostliestText = "contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema"
	listTypeKey        = `x-kubernetes-list-type`
)

// definitionTexts must match an error's whole detail. The first group is the argument.
var definitionTexts = []struct {
	cause Cause
	text  string
}{
	{Immutable, `field is immutable`},
	{PreservesInV1, `cannot set to true, set x-kubernetes-preserve-unknown-fields to true in .*`},
	{StorageVersionCount, `must have exactly one version marked as storage version`},
	{StoredVersionRemoved, `missing from spec\.versions; .* was previously a storage version, .*`},
	{DuplicateVersionNames, `must contain unique version names`},
	{JSONPathWithoutDot, `must be a simple json path starting with \.`},
	{InvalidCABundle, `unable to load root certificates: .*`},

	{UnsupportedKeyword, `\$?\w+ is not supported`},
	{NotConvertible, `OpenAPIV3Schema '\$?\w+' (?:is not supported|must be a schema, but is an array)`},
	{ItemsIsList, `items must be a schema object and not an array`},
	{InvalidPattern, `must be a valid regular expression, but isn't: error parsing regexp: (.*)`},
	{RootWithStatus, `only (?:"object" is allowed as the type|\[[\w ]+\] fields are allowed) at the root of the schema if the status subresource is enabled`},
	{MetadataConstrained, `must not specify anything other than name and generateName, but metadata is implicitly specified`},
	{MetadataType, `must be (string|object)`},
	{OnlyInJunctor, `because it is defined in .*`},
	{MetadataInJunctor, `must not be specified in a nested context`},
	{KeywordInJunctor, `must be (?:empty|undefined|false) to be structural`},
	{EmbeddedWithoutFields, `must not be empty if x-kubernetes-embedded-resource is true without x-kubernetes-preserve-unknown-fields`},
	{EmbeddedWithAdditional, `must not be used if x-kubernetes-embedded-resource is set`},
	{EmbeddedNotObject, `must be object if x-kubernetes-embedded-resource is true`},
	{IntOrStringWithExtension, `must be false if x-kubernetes-int-or-string is true`},

	{TypeForListType, `must be (?:object if x-kubernetes-map-type|array if ` + listTypeKey + `) is specified`},
	{SetItemNotAtomic, `must be atomic as item of a list with ` + listTypeKey + `=set`},
	{ListKeyOptional, `this property is in x-kubernetes-list-map-keys, so it must have a default or be a required property`},
	{ListKeyNullable, `this property is in x-kubernetes-list-map-keys, so it cannot be nullable`},
	{ListItemNullable, `cannot be nullable when ` + listTypeKey + ` is (?:set|map)`},
	{MapListShape, `must [a-z ]+ if (?:parent array's )?` + listTypeKey + ` is map`},

	{DefaultForbidden, `must not be set (?:in top-level \w+|inside additionalProperties applying to object metadata)`},
	{DefaultWithUnknownFields, `must not have unknown fields`},

	{RuleDoesNotCompile, `(?:messageExpression )?compilation failed: ERROR: <input>:-?\d+:-?\d+: ([^\n]*).*`},
	{RuleResultType, `(?:cel expression|messageExpression) must evaluate to (a \w+)`},
	{RuleNotInstantiated, `(?:program|messageExpression) instantiation failed: .*`},
	{RuleUncorrelatable, `oldSelf cannot be used on the uncorrelatable portion of the schema within .*`},
	{RuleCost, `estimated (?:rule|messageExpression) cost` + overBudget},
	{SchemaCost, schemaCostText + overBudget},
	{AmongCostliest, amongCostliestText},
}

// A Definition is what an error on a CRD says.
type Definition struct {
	Cause    Cause
	Argument string
}

// IsCost reports whether the estimated cost of rules is at fault.
func (d Definition) IsCost() bool {
	return d.Cause == RuleCost || d.Cause == SchemaCost || d.Cause == AmongCostliest
}

var (
	definitionPatterns = sync.OnceValue(func() []*regexp.Regexp {
		patterns := make([]*regexp.Regexp, len(definitionTexts))
		for i, entry := range definitionTexts {
			patterns[i] = whole(entry.text)()
		}
		return patterns
	})
	defaultOutOfRange = whole(rangeFault + `.*`)
)

// ReadDefinition reads an error of CRD validation. It must not be given the
// failure of a rule on a default, whose whole text is the user's.
func ReadDefinition(err *field.Error) Definition {
	// A keyword's error starts with the user's keys, so it is recognised first.
	if demand, found := keywordDemandInDefault(err); found {
		return Definition{DefaultFailsKeyword, demand}
	}
	if strings.HasSuffix(err.Field, ".default") && defaultOutOfRange().MatchString(err.Detail) {
		return Definition{Cause: DefaultOutOfRange}
	}
	for i, pattern := range definitionPatterns() {
		match := pattern.FindStringSubmatch(err.Detail)
		switch len(match) {
		case 0:
		case 1:
			return Definition{Cause: definitionTexts[i].cause}
		default:
			return Definition{definitionTexts[i].cause, match[1]}
		}
	}
	return Definition{}
}

// keywordDemandInDefault reads "NAME in body DEMAND", where the error's field
// is that of a default, followed by NAME.
func keywordDemandInDefault(err *field.Error) (string, bool) {
	const marker = " in body "
	for start := 0; ; start++ {
		next := strings.Index(err.Detail[start:], marker)
		if next < 0 {
			return "", false
		}
		start += next
		name := strings.TrimPrefix(err.Detail[:start], ".")
		if strings.HasSuffix(err.Field, strings.TrimSuffix(".default."+name, ".")) {
			return plainDemand(err.Detail[start+len(marker):]), true
		}
	}
}

// selfType matches the name of the type of self, which upstream takes from the clock.
var selfType = regexp.MustCompile(`selfType\d+`)

// Repeatable returns an error's detail without what differs from run to run.
func Repeatable(detail string) string { return selfType.ReplaceAllString(detail, "self") }

// A Complaint is what the CEL compiler says of an expression.
type Complaint struct {
	Reason         string // without the grammar's list of expected tokens
	UndefinedField string // if that is the fault
}

var undefinedField = whole(`undefined field '(.*)'`)

// ReadComplaint reads the argument of RuleDoesNotCompile.
func ReadComplaint(text string) Complaint {
	reason, _, _ := strings.Cut(strings.TrimSuffix(text, " (in container '')"), " expecting {")
	complaint := Complaint{Reason: reason}
	if match := undefinedField().FindStringSubmatch(text); match != nil {
		complaint.UndefinedField = match[1]
	}
	return complaint
}
