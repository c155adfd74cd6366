package mistakes

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apicel "k8s.io/apiserver/pkg/cel"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/prose"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/rulesearch"
)

const (
	maxSteps = 3_000_000 // for one version
	// maxShown is the length of the longest object in a message.
	maxShown = 300
)

// inRules returns findings with paths from the root schema.
func inRules(ctx context.Context, r release.Release, version *crd.Version) (findings []diag.Finding) {
	search := rulesearch.New(r, version, maxSteps)
	rules := search.Rules()
	// A Go type brings its rules to each place that uses it, and one place may leave a rule nothing to do.
	uses := map[[2]string][]rulesearch.Rule{}
	for _, rule := range rules {
		key := [2]string{rule.Rule, rule.Message}
		uses[key] = append(uses[key], rule)
	}
	for _, rule := range rules {
		findings = slices.Concat(findings, bypassed(ctx, search, rule), unguarded(ctx, search, rule))
		if missed := missedEnum(rule); missed != nil {
			findings = append(findings, missed...)
		} else if all := uses[[2]string{rule.Rule, rule.Message}]; slices.Equal(all[0].At, rule.At) {
			findings = append(findings, constant(ctx, search, all)...)
		}
	}
	return findings
}

func textOf(rule rulesearch.Rule) diag.Path { return rule.At.Key("rule") }

func subjectOf(path diag.Path) string { return schema.Split(path).Subject }

// show spells an object without what every object has.
func show(object map[string]any) string {
	object = maps.Clone(object)
	maps.DeleteFunc(object, func(key string, _ any) bool { return encode.IsStandard(key) })
	return prose.Shorten(encode.JSONText(object), maxShown)
}

func bypassed(ctx context.Context, search *rulesearch.Search, rule rulesearch.Rule) []diag.Finding {
	bypass := search.Bypass(ctx, rule)
	if bypass == nil {
		return nil
	}
	updated, _ := bypass.Field.In(bypass.Object)
	finding := diag.Warningf(diag.OptionalImmutable, textOf(rule),
		"%s is optional, so two updates get past this rule: in %s, remove it, and then set it to %s",
		subjectOf(rule.At), show(bypass.Old), prose.Shorten(encode.JSONText(updated), maxShown))
	finding.Repair = "make it required"
	if name, isReadable := apicel.Escape(bypass.Field.Last()); isReadable {
		finding.Repair += fmt.Sprintf(", or give its parent the rule !has(oldSelf.%[1]s) || has(self.%[1]s)", name)
	}
	return []diag.Finding{finding}
}

func unguarded(ctx context.Context, search *rulesearch.Search, rule rulesearch.Rule) []diag.Finding {
	read := search.UnguardedRead(ctx, rule)
	if read == nil {
		return nil
	}
	write := show(read.Object)
	if rule.Encoded().IsTransition && read.Old != nil {
		write = "the update of " + show(read.Old) + " to " + write
	}
	return []diag.Finding{diag.Warningf(diag.MissingHas, textOf(rule),
		"the rule reads %s, which is optional, so %s is refused with \"no such key: %s\"", read.Text, write, read.Key).
		WithRepair("write has(%[1]s) && … to refuse it with the rule's message, or !has(%[1]s) || … to accept it", read.Text)}
}

// missedEnum finds a comparison with a string that is nearly a value of the field's enum.
// One that is far from all may be meant for another use of the same Go type.
func missedEnum(rule rulesearch.Rule) []diag.Finding {
	for _, literal := range rule.Encoded().Literals() {
		var allowed []string
		for _, value := range literal.Field.Enum {
			if text, isText := value.(string); isText {
				allowed = append(allowed, text)
			}
		}
		if meant, isClose := prose.OnlyClosest(literal.Value, allowed); isClose && !slices.Contains(allowed, literal.Value) {
			return []diag.Finding{diag.Warningf(diag.ConstantRule, textOf(rule),
				"the rule compares %s with %q, which its enum does not allow, so the two are never equal", literal.Text, literal.Value).
				WithRepair("did you mean %q?", meant)}
		}
	}
	return nil
}

// constant reports the uses of one rule if it has the same outcome in all of them.
func constant(ctx context.Context, search *rulesearch.Search, uses []rulesearch.Rule) (findings []diag.Finding) {
	if uses[0].Encoded().IsConstant() {
		return nil // the rule false is the way to forbid a field
	}
	isProved := func(goal rulesearch.Goal, least rulesearch.Proof) bool {
		return !slices.ContainsFunc(uses, func(rule rulesearch.Rule) bool { return search.Prove(ctx, rule, goal) < least })
	}
	var message, repair string
	switch {
	// A rule that only repeats another check can still give a better message.
	case isProved(rulesearch.Fail, rulesearch.Never):
		message, repair = "the rule can never fail: it holds for every value of %s that reaches it", "compare it with the types, enums and limits of the fields that it reads, and correct or remove it"
	case isProved(rulesearch.Hold, rulesearch.NeverInValidObject):
		message, repair = "the rule can never hold in a valid object, so every write that it judges at %s is refused", "compare it with the enums, limits and other rules of the fields that it reads"
	default:
		return nil
	}
	for _, rule := range uses {
		findings = append(findings, diag.Warningf(diag.ConstantRule, textOf(rule), message, subjectOf(rule.At)).WithRepair("%s", repair))
	}
	return findings
}
