package resource

import (
	"context"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/kube/celrules"

	"github.com/crdsmith/crdsmith/internal/prose"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/apiserver/pkg/warning"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// blocksRules reports whether an error leaves the object in a state that
// rules, which are compiled against the schema, cannot safely run on.
func (a *attempt) blocksRules(err *field.Error) bool {
	return err.Type == field.ErrorTypeNotSupported && a.behavior.Has(release.EnumsBlockRules) || slices.Contains([]field.ErrorType{
		field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
	}, err.Type)
}

// forgiven collects the failures that ratcheting turns into warnings.
type forgiven map[string]bool

func (f forgiven) AddWarning(_, text string) { f[text] = true }

func (a *attempt) validateRules(ctx context.Context, unchanged *common.CorrelatedObject, earlier field.ErrorList) {
	quick := a.Version.QuickRules
	if quick == nil {
		return
	}
	if slices.ContainsFunc(earlier, a.blocksRules) {
		finding := diag.Warningf(diag.CELNotRun, nil, "the CRD's CEL rules were not run, because the server skips them until the errors above are repaired")
		finding.Cause = explain.FromServer(a.behavior, diag.CELNotRun, nil, servererr.RulesNotRun()).Cause
		a.report(finding.At(diag.AtDocument))
		return
	}
	a.traceRules(ctx, unchanged)
	if a.old == nil {
		if errs, sure := quick.Run(ctx, a.object, new(int64(celconfig.RuntimeCELCostBudget))); sure {
			for _, err := range errs {
				a.report(a.explainRule(ctx, err))
			}
			return
		}
	}
	rules := a.Version.Rules()
	if rules == nil {
		return
	}
	run := func(ctx context.Context, options ...cel.Option) field.ErrorList {
		var old any
		if a.old != nil {
			old = a.old
		}
		errs, _ := rules.Validate(ctx, nil, a.Version.Structural(), a.object, old, celconfig.RuntimeCELCostBudget, options...)
		return errs
	}
	warned := forgiven{}
	for _, err := range run(warning.WithWarningRecorder(ctx, warned), cel.WithRatcheting(unchanged)) {
		a.report(a.explainRule(ctx, err))
	}
	if len(warned) == 0 {
		return
	}
	// A warning is only text. Without ratcheting the same failure has a field.
	for _, err := range run(ctx) {
		if warned[err.Error()] {
			finding := a.explainRule(ctx, err)
			finding.Severity, finding.Rule = diag.Warning, diag.Ratcheted
			a.report(finding.WithRepair("the server allows it only because the value is unchanged"))
		}
	}
}

func (a *attempt) explainRule(ctx context.Context, err *field.Error) diag.Finding {
	if a.VerdictOnly {
		return diag.Errorf(diag.CELRule, nil, "%s", err.Detail)
	}
	path := diag.Resolve(a.object, err.Field, nil)
	f := explain.FromServer(a.behavior, diag.CELRule, path, err)
	subject := prose.Subject(path)
	candidates := a.rulesNear(path)
	rules := make([]apiextensions.ValidationRule, len(candidates))
	for i, candidate := range candidates {
		rules[i] = candidate.rule()
	}
	value, _ := path.In(a.object)
	said := servererr.ReadRule(err, value, rules)
	switch {
	case said.Outcome == servererr.RuleOverBudget:
		f.Rule, f.Message = diag.CELBudget, "the CEL rules ran out of their cost budget at "+subject+", and the rest were not run"
		f.Repair = "make the lists and strings that they read smaller"
	case said.MissingKey == celrules.UnjoinableLists:
		f.Message = "a rule on " + subject + " cannot be evaluated, because it joins lists of timestamps, durations or bytes"
		f.Repair = "in the CRD, test each list by itself, or require Kubernetes " + release.CELListsRepaired.Since()
		f.Server, f.Cause = "", ""
	case said.Outcome == servererr.RuleNotEvaluated:
		f.Message = "a rule on " + subject + " cannot be evaluated: " + said.Text
		if said.MissingKey != "" {
			f.Repair = "set " + said.MissingKey + ", or guard the rule with has()"
		}
	case err.Type == field.ErrorTypeDuplicate:
		f.Message = subject + " fails a rule against duplicates"
	default:
		f.Message = subject + " fails a rule: " + said.Text
	}
	a.adviseOnRule(&f, err, said, rules)
	if rule := a.findRule(ctx, candidates, err); rule != nil {
		f.Related = []diag.Related{a.relateToSchema(rule.path(), "the rule")}
		f.CEL = &diag.FailedRule{Self: rule.value, Text: rule.rule().Rule}
		if f.Server != "" {
			worded := explain.FromServer(a.behavior, f.Rule, path, servererr.RuleErrorOn(a.behavior, err, rule.node.Type))
			f.Server, f.Cause = worded.Server, worded.Cause
		}
	}
	return f
}

// A placedRule is a rule with the value that it ran on.
type placedRule struct {
	value diag.Path
	node  *schema.Props
	at    diag.Path // of the node in the schema
	index int
}

func (r placedRule) path() diag.Path {
	return r.at.Key(schema.Validations).Index(r.index).Key("rule")
}

func (r placedRule) rule() apiextensions.ValidationRule { return r.node.XValidations[r.index] }

// rulesNear returns the rules whose errors can name the path: those on its
// value, and those above it that have a fieldPath.
func (a *attempt) rulesNear(path diag.Path) (rules []placedRule) {
	for end := len(path); end >= 0; end-- {
		node, at := schema.Describing(a.Version.Schema.Root, path[:end])
		if node == nil {
			continue
		}
		for i, rule := range node.XValidations {
			if end == len(path) || rule.FieldPath != "" {
				rules = append(rules, placedRule{path[:end], node, at, i})
			}
		}
	}
	return rules
}

// findRule returns the rule behind an error, which does not name it.
func (a *attempt) findRule(ctx context.Context, candidates []placedRule, err *field.Error) *placedRule {
	candidates = slices.DeleteFunc(candidates, func(r placedRule) bool { return !servererr.MayBeFrom(err, r.rule()) })
	if len(candidates) == 0 {
		return nil
	}
	if len(candidates) > 1 {
		if i := slices.IndexFunc(candidates, func(r placedRule) bool { return a.failsAlone(ctx, r, err) }); i >= 0 {
			return &candidates[i]
		}
	}
	return &candidates[0]
}

// failsAlone runs one rule by itself, to tell apart rules that may say the same.
func (a *attempt) failsAlone(ctx context.Context, r placedRule, err *field.Error) bool {
	validator, known := a.singleRules[r.path().String()]
	if !known {
		node := r.node.DeepCopy()
		schema.Edit(node, func(n *schema.Node) { n.XValidations = nil })
		node.XValidations = r.node.XValidations[r.index : r.index+1]
		if alone, failure := structural.NewStructural(node); failure == nil {
			validator = cel.NewValidator(alone, len(r.value) == 0 || node.XEmbeddedResource, celconfig.PerCallLimit)
		}
		if a.singleRules == nil {
			a.singleRules = map[string]*cel.Validator{}
		}
		a.singleRules[r.path().String()] = validator
	}
	value, _ := r.value.In(a.object)
	old, _ := r.value.In(a.old)
	const self = "self"
	errs, _ := validator.Validate(ctx, field.NewPath(self), nil, value, old, celconfig.RuntimeCELCostBudget)
	if len(errs) == 0 {
		return false
	}
	fieldPath := strings.TrimPrefix(errs[0].Field, self)
	return errs[0].Detail == err.Detail && errs[0].Type == err.Type && strings.HasSuffix("."+err.Field, fieldPath)
}
