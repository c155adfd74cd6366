package diff

import (
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A ruleID is the same for rules that say the same.
type ruleID struct {
	text        string
	optionalOld bool
}

func idOfRule(r encode.Rule) ruleID { return ruleID{r.Text, r.OptionalOld} }

// notAmong returns the rules that are not among the others.
func notAmong(others, rules []encode.Rule) []encode.Rule {
	known := make(map[ruleID]bool, len(others))
	for _, other := range others {
		known[idOfRule(other)] = true
	}
	return slices.DeleteFunc(slices.Clone(rules), func(r encode.Rule) bool { return known[idOfRule(r)] })
}

func ruleAt(r encode.Rule) diag.Path {
	return diag.Keys(schema.Validations).Index(r.Index).Key("rule")
}

func quoteRule(rule apiextensions.ValidationRule) string {
	return "`" + prose.Shorten(strings.Join(strings.Fields(rule.Rule), " "), longestText) + "`"
}

// pairRules returns, for the index of each new rule, the old one that it replaces or nil, and the old ones that are left.
// Pairing only shortens the report: a rule is judged by all that the old schema says.
func (s *location) pairRules() (replaced map[int]*encode.Rule, left []encode.Rule) {
	before, after := s.old.Rules(), s.new.Rules()
	removed, added := notAmong(after, before), notAmong(before, after)
	byMessage := map[string][]*encode.Rule{}
	for i, was := range removed {
		if message := s.old.XValidations[was.Index].Message; message != "" {
			byMessage[message] = append(byMessage[message], &removed[i])
		}
	}
	replaced, isPaired := map[int]*encode.Rule{}, map[int]bool{}
	for _, is := range added {
		replaced[is.Index] = nil
		message := s.new.XValidations[is.Index].Message
		if alike := byMessage[message]; len(alike) > 0 {
			replaced[is.Index], byMessage[message] = alike[0], alike[1:]
			isPaired[alike[0].Index] = true
		}
	}
	left = slices.DeleteFunc(slices.Clone(removed), func(was encode.Rule) bool { return isPaired[was.Index] })
	if len(left) == 1 && len(added) > 0 && replaced[added[len(added)-1].Index] == nil {
		replaced[added[len(added)-1].Index] = &left[0]
		return replaced, nil
	}
	return replaced, left
}

func (c *comparer) compareRules(s *location) {
	replaced, removed := s.pairRules()
	for _, is := range s.new.Rules() {
		rule := s.new.XValidations[is.Index]
		switch was, isNew := replaced[is.Index]; {
		case c.shouldStop():
			return
		case was != nil:
			change := c.note(s, ruleAt(is), "rule-changed", "a rule changes to %s", quoteRule(rule))
			change.between(ruleValue(s.old, *was), ruleValue(s.new, is))
			c.decideRule(c.wasAt(change, slices.Concat(c.oldSchema.Path, s.old.Path, ruleAt(*was))), s, is, was.Index)
		case isNew:
			c.decideRule(c.note(s, ruleAt(is), "rule-added", "the rule %s is new", quoteRule(rule)).between("", ruleValue(s.new, is)), s, is, is.Index)
		case s.new.InputChanged():
			c.noteUnlessCompatible(func() {
				change := c.note(s, ruleAt(is), "rule-affected", "the rule %s is the same, but what it reads is not", quoteRule(rule))
				change.between(ruleValue(s.new, is), ruleValue(s.new, is))
				c.decideRule(change, s, is, is.Index)
			})
		}
	}
	for _, was := range removed {
		c.noteRemoval(s, ruleAt(was), "rule-removed", "the rule %s is removed", quoteRule(s.old.XValidations[was.Index])).between(ruleValue(s.old, was), "")
	}
}

// decideRule gives a rule its verdict. oldIndex is that of the old rule which most likely implies it.
func (c *comparer) decideRule(change *change, s *location, rule encode.Rule, oldIndex int) {
	c.decideInPlace(change, s, rule, oldIndex)
	isOpen := change.Impact == diag.Undecided && !change.isVacuous
	if isOpen && c.budget > 0 && c.emptyFieldAround(s) == "" && c.hasMoved(s, rule) {
		change.Impact = diag.Compatible
		change.Reason = "rules of the old schema above or below it say as much"
		change.try = nil
	}
}

// farthestMove is how many levels up or down a rule is looked for.
const farthestMove = 3

// hasMoved reports whether the old rules imply a new one, once all are written on a common parent.
func (c *comparer) hasMoved(s *location, rule encode.Rule) bool {
	if rule.OptionalOld {
		return false
	}
	for range farthestMove + 1 {
		holds, values := encode.Rule.OnCreate, s.old.Formula(encode.CreatedOrUpdated)
		if rule.IsTransition {
			holds, values = encode.Rule.OnUpdate, encode.Pair(values)
		}
		breaks := []*logic.Formula{logic.Not(logic.Is(logic.Null)), logic.Not(holds(rule)), values}
		for _, was := range s.old.RulesWithin(farthestMove) {
			if was.IsTransition == rule.IsTransition {
				breaks = append(breaks, holds(was))
			}
		}
		if c.solver.Refutes(breaks...) {
			return true
		}
		if s.parent == nil || s.step != toField {
			return false
		}
		lifted, exists := rule.Lifted(s.parent.new, s.name)
		if !exists {
			return false
		}
		rule, s = lifted, s.parent
	}
	return false
}

// decideInPlace decides a rule without looking for old rules at other levels.
func (c *comparer) decideInPlace(change *change, s *location, rule encode.Rule, oldIndex int) {
	if !rule.IsTransition || rule.OptionalOld {
		q := s.failing(rule.OnCreate())
		q.onCreation = rule.IsTransition
		if before := s.old.Rules(); oldIndex < len(before) && !before[oldIndex].IsTransition {
			q.replaces = before[oldIndex].OnCreate()
		}
		c.decide(change, q, implied)
	}
	if !rule.IsTransition || change.Impact == diag.Breaking {
		return
	}
	if c.broken[change.id()] {
		change.Impact = diag.Breaking
		return
	}
	if !c.affords(change, s.facts().width+s.facts().fields) {
		return
	}
	// An update breaks only if the old transition rules allowed it.
	breaks := []*logic.Formula{logic.Not(rule.OnUpdate())}
	for _, was := range s.old.Rules() {
		if was.IsTransition {
			breaks = append(breaks, was.OnUpdate())
		}
	}
	// What lies inside an immutable value cannot change either.
	immutable := s.old.Immutability()
	for above := s.parent; above != nil && s.old.Type != ""; above = above.parent {
		if slices.ContainsFunc(above.old.Rules(), func(r encode.Rule) bool { return idOfRule(r) == idOfRule(immutable) }) {
			breaks = append(breaks, immutable.OnUpdate())
		}
	}
	c.decideUpdate(change, s, logic.And(breaks...))
}
