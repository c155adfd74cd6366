package diff

import (
	"context"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A guarantee is something that the old CRD rules out, and that its clients rely on.
type guarantee struct {
	// harm says what happens to clients without it.
	harm string
	// decide runs with the CRDs swapped, so a witness is an object that only the new one accepts.
	decide func(c *comparer, verdict *change, s *location)
}

// decodedFormats are those from which a generated client takes the type of a field.
var decodedFormats = []string{"int32", "byte", "date", "date-time", "duration"}

// guaranteeAtRisk returns what a change may take from clients, or nil.
func (c *change) guaranteeAtRisk() *guarantee {
	const undecodable = "a typed client fails to decode such a value, and with it any list that holds the object"
	switch c.Rule {
	case "required-removed":
		return &guarantee{"clients may rely on the field being there", decideRequired}
	case "enum-value-added", "enum-value-removed", "enum-removed":
		// In the spec, a new value appears only if a user chooses it.
		if c.location.isInStatus() {
			return &guarantee{"clients that read the status may not know the new value", decideKeyword("enum")}
		}
	case "type-changed", "type-removed", "field-undeclared":
		return &guarantee{undecodable, decideKeyword("type")}
	case "format-changed", "format-removed":
		if slices.Contains(decodedFormats, c.From) {
			return &guarantee{undecodable, decideKeyword("format")}
		}
	case "nullable-added":
		return &guarantee{"clients may rely on the value not being null", decideNull}
	case "rule-removed", "rule-changed":
		for _, rule := range c.location.old.Rules() {
			if rule.IsTransition && ruleValue(c.location.old, rule) == c.From {
				return &guarantee{"controllers may rely on such an update being refused", decideTransition(c.From)}
			}
		}
	}
	return nil
}

// judgeForClients gives a change the verdict for clients, where that is more severe than the one for objects.
func (p *pair) judgeForClients(ctx context.Context, version string, releases []release.Release, changes []*change) {
	for _, r := range releases {
		swapped := replay{ctx: ctx, before: p.serve(p.new, version, r), after: p.serve(p.old, version, r)}
		c := (&pair{old: p.new, new: p.old, options: p.options}).newComparer(swapped, swapped.after)
		for _, found := range changes {
			risk := found.guaranteeAtRisk()
			if risk == nil || found.Impact == diag.Breaking || ctx.Err() != nil {
				continue
			}
			verdict := &change{Change: diag.Change{Impact: diag.Compatible}}
			risk.decide(c, verdict, found.location.below(c.root))
			switch {
			case verdict.Impact == diag.Breaking:
				found.adopt(verdict)
				found.HurtsClients, found.Reason = true, risk.harm
				found.try = nil
			case verdict.Impact == diag.Undecided && found.Impact == diag.Compatible:
				found.Impact, found.HurtsClients = diag.Undecided, true
				found.Reason = risk.harm + "; crdsmith could not tell whether the new CRD allows more than the old one did"
			}
		}
	}
}

// below returns the same place under another root.
func (s *location) below(root *location) *location {
	switch {
	case s.parent == nil:
		return root
	case s.step == toItems:
		return s.parent.below(root).items()
	case s.step == toOthers:
		return s.parent.below(root).others()
	}
	return s.parent.below(root).field(s.name)
}

func (s *location) isInStatus() bool {
	switch {
	case s.parent == nil:
		return false
	case s.parent.parent == nil:
		return s.name == "status"
	}
	return s.parent.isInStatus()
}

func decideRequired(c *comparer, verdict *change, s *location) {
	c.decide(verdict, s.missing(), "")
}

func decideNull(c *comparer, verdict *change, s *location) {
	if s.old.OnNull() == encode.NullKept && s.new.OnNull() != encode.NullKept {
		c.decide(verdict, s.sendingNull(), "")
	}
}

func decideKeyword(keyword string) func(*comparer, *change, *location) {
	return func(c *comparer, verdict *change, s *location) {
		if check := indexChecks(s.new.Checks())[checkID{keyword: keyword}]; check != nil {
			c.decide(verdict, s.failing(check.Formula), "")
		}
	}
}

// decideTransition looks for an update that fails the transition rule with that ruleValue.
func decideTransition(value string) func(*comparer, *change, *location) {
	return func(c *comparer, verdict *change, s *location) {
		rules := s.new.Rules()
		index := slices.IndexFunc(rules, func(rule encode.Rule) bool { return ruleValue(s.new, rule) == value })
		switch {
		case index < 0: // the release drops it
		case rules[index].OptionalOld:
			// decideRule would settle for a new object, but only updates matter here.
			breaks := []*logic.Formula{logic.Not(rules[index].OnUpdate())}
			for _, kept := range s.old.Rules() {
				if kept.IsTransition {
					breaks = append(breaks, kept.OnUpdate())
				}
			}
			c.decideUpdate(verdict, s, logic.And(breaks...))
		default:
			c.decideRule(verdict, s, rules[index], index)
		}
	}
}
