package servererr

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A RuleOutcome is how a CEL rule ended on a value.
type RuleOutcome int

// The outcomes that are errors.
const (
	RuleFalse RuleOutcome = iota
	RuleNotEvaluated
	RuleOverBudget
)

// A Rule is what the error of a CEL rule says.
type Rule struct {
	Outcome RuleOutcome
	// Text is the rule's message if it is false, or else why it cannot be evaluated.
	Text string
	// MissingKey is the absent field or key that the rule reads, if that is why.
	MissingKey string
}

var (
	overBudgetText = whole(`(?:validation|messageExpression evaluation) failed due to running out of cost budget, no further validation rules will be run` +
		`|(?:'[^']*': )?no further validation rules will be run due to call cost exceeds limit for (?:rule|messageExpression): .*`)
	notEvaluatedText = whole(`(.*?) evaluating rule: .*|'(no such overload.*?)': call arguments did not match a supported operator, function or macro signature for rule: .*`)
	missingKeyText   = whole(`no such key: (.*)`)
)

// AbsentKey returns the absent field or key that an error of CEL's interpreter is about, or "".
func AbsentKey(text string) string {
	if key := missingKeyText().FindStringSubmatch(text); key != nil {
		return key[1]
	}
	return ""
}

// ReadRule reads an error of upstream's CEL validator. value is the one at the
// error's field, and rules are those that the error may come from.
func ReadRule(err *field.Error, value any, rules []apiextensions.ValidationRule) Rule {
	if isUpstreamsOwn(err, value, rules) {
		if overBudgetText().MatchString(err.Detail) {
			return Rule{Outcome: RuleOverBudget}
		}
		if match := notEvaluatedText().FindStringSubmatch(err.Detail); match != nil {
			text := cmp.Or(match[1], match[2])
			return Rule{Outcome: RuleNotEvaluated, Text: text, MissingKey: AbsentKey(text)}
		}
	}
	for _, rule := range rules {
		if rule.Message == "" && err.Detail == FailureText(rule) {
			return Rule{Text: strings.TrimSpace(rule.Rule)}
		}
	}
	return Rule{Text: err.Detail}
}

// isUpstreamsOwn tells upstream's texts from a rule's message. With its own,
// upstream gives the name of the value's type in place of the value.
func isUpstreamsOwn(err *field.Error, value any, rules []apiextensions.ValidationRule) bool {
	shown, isText := err.BadValue.(string)
	isTypeName := isText && slices.Contains([]string{"", "array", "boolean", "integer", "number", "object", "string"}, shown)
	return isTypeName && !slices.ContainsFunc(rules, func(rule apiextensions.ValidationRule) bool {
		return err.Detail == FailureText(rule) || rule.MessageExpression != "" && value == shown
	})
}

// FailureText returns the detail that upstream gives when a rule without a messageExpression is false.
func FailureText(rule apiextensions.ValidationRule) string {
	if rule.Message == "" {
		return "failed rule: " + strings.TrimSpace(rule.Rule)
	}
	return strings.TrimSpace(rule.Message)
}

// MayBeFrom reports whether a rule can have given the error. Upstream's own
// texts end in the rule's message or, without one, in the rule.
func MayBeFrom(err *field.Error, rule apiextensions.ValidationRule) bool {
	return rule.MessageExpression != "" || err.Detail == "" ||
		strings.HasSuffix(err.Detail, strings.TrimSpace(cmp.Or(rule.Message, rule.Rule)))
}
