package rulesearch

import (
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// refusal returns what the server says of the rule, and its other errors. The text
// leaves out the field and its value, which releases spell in different ways.
func (q *query) refusal(t trial) (text string, others []diag.Finding) {
	explained := t.request
	explained.VerdictOnly = false
	outcome := q.write(explained)
	var own []diag.Finding
	findings := errorsOf(outcome)
	diag.Sort(findings)
	for _, f := range findings {
		isOwn := f.CEL != nil && f.CEL.Text == q.rule.Rule && slices.ContainsFunc(outcome.Rules, func(o celrules.Outcome) bool {
			return slices.Equal(o.Rule, q.rule.At) && slices.Equal(o.Value, f.CEL.Self)
		})
		if isOwn {
			own = append(own, f)
		} else if t.otherErrors > 0 {
			others = append(others, f)
		}
	}
	switch {
	case t.isError:
	case q.rule.Reason != nil && *q.rule.Reason == apiextensions.FieldValueDuplicate:
		return field.ErrorTypeDuplicate.String(), others // the server drops the message
	case q.rule.MessageExpression == "":
		return servererr.FailureText(q.rule.ValidationRule), others
	}
	// An error that is left unexplained has only the server's detail as its message.
	details := errorsOf(q.write(t.request))
	diag.Sort(details)
	for _, f := range details {
		endsInDetail := func(own diag.Finding) bool { return strings.HasSuffix(own.Server, f.Message) }
		isOwn := t.otherErrors == 0 || slices.ContainsFunc(own, endsInDetail)
		if isOwn && len(f.Message) > len(text) {
			text = f.Message
		}
	}
	if text == "" && len(own) > 0 {
		text = own[0].Field
	}
	return text, others
}
