package admission

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/write"
	"github.com/crdsmith/crdsmith/internal/prose"
)

func compileValidating(p *policy, compiled *program) {
	validations := make([]plugincel.ExpressionAccessor, len(p.spec.Validations))
	messages := make([]plugincel.ExpressionAccessor, len(p.spec.Validations))
	for i, v := range p.spec.Validations {
		validations[i] = &validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason}
		if v.MessageExpression != "" {
			messages[i] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
		compiled.validations = append(compiled.validations, compiled.needs.of(v.Expression))
	}
	var annotations []plugincel.ExpressionAccessor
	for _, a := range p.spec.AuditAnnotations {
		annotations = append(annotations, &validating.AuditAnnotationCondition{Key: a.Key, ValueExpression: a.ValueExpression})
	}
	compiled.validator = validating.NewValidator(compiled.compile(validations), nil, compiled.compile(annotations), compiled.compile(messages), p.spec.FailurePolicy, nil)
}

func (r *request) validate(ctx context.Context) (findings []diag.Finding) {
	for _, i := range r.invocations(r.validating) {
		hasBindingFault := i.err != nil
		attributes := r.start(ctx, &i)
		if attributes == nil {
			if failure := r.failure(&i); hasBindingFault || i.cannotRun {
				findings = append(findings, failure...)
			} else if failure != nil {
				findings = append(findings, r.act(&i, failure[0], i.err.Error())...)
			}
			continue
		}
		compiled := i.program()
		result := compiled.validator.Validate(ctx, r.resource(i.version), attributes, i.params(), r.namespace, celconfig.RuntimeCELCostBudget, anyone)
		var ofPolicy []diag.Finding
		for index, decision := range result.Decisions {
			// A fault of the whole evaluation gives one decision, whatever the number of expressions.
			var n needs
			expression := diag.Keys("spec", "validations")
			if len(result.Decisions) == len(compiled.validations) {
				n, expression = compiled.validations[index], expression.Index(index).Key("expression")
				if r.Observe != nil && r.lacks(n) == "" {
					r.Observe(write.Validation{Policy: i.doc, Index: index, Held: decision.Evaluation == validating.EvalAdmit})
				}
			}
			if lacking := r.lacks(n); lacking != "" {
				ofPolicy = append(ofPolicy, r.act(&i, i.unchecked(lacking), "")...)
			} else if decision.Action == validating.ActionDeny {
				ofPolicy = append(ofPolicy, r.act(&i, r.denial(&i, n, expression, decision.Message), decision.Message)...)
			}
		}
		for index, annotation := range result.AuditAnnotations {
			if annotation.Action == validating.AuditAnnotationActionError && r.lacks(compiled.needs.of(i.spec.AuditAnnotations[index].ValueExpression)) == "" {
				denial := r.denial(&i, needs{}, diag.Keys("spec", "auditAnnotations").Index(index), annotation.Error)
				ofPolicy = append(ofPolicy, r.doubt(denial, i.held, i.binding.held))
			}
		}
		findings = append(findings, slices.CompactFunc(ofPolicy, func(x, y diag.Finding) bool { return x.Message == y.Message })...)
	}
	return findings
}

// act returns what a binding's actions make of a failed validation.
func (r *request) act(i *invocation, finding diag.Finding, message string) []diag.Finding {
	actions := i.binding.spec.ValidationActions
	switch {
	case slices.Contains(actions, admissionv1.Deny):
		return []diag.Finding{r.doubt(finding, i.held, i.binding.held, i.param, r.source)}
	case !slices.Contains(actions, admissionv1.Warn):
		return nil
	case finding.Rule == diag.PolicyDenied:
		finding.Severity = diag.Warning
		finding.Message = fmt.Sprintf("the policy %s warns of this object: %s", i.doc.Name(), prose.Shorten(message, 500))
		finding.Server = fmt.Sprintf("Validation failed for ValidatingAdmissionPolicy '%s' with binding '%s': %s", i.doc.Name(), i.binding.doc.Name(), message)
	}
	return []diag.Finding{finding}
}
