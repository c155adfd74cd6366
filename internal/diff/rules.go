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

func isSameRule(a, b encode.Rule) bool { return a.Text == b.Text && a.OptionalOld == b.OptionalOld }

// notAmong returns the rules that are not among the others.
func notAmong(others, rules []encode.Rule) []encode.Rule {
	return slices.DeleteFunc(slices.Clone(rules), func(r encode.Rule) bool {
		return slices.ContainsFunc(others, func(other encode.Rule) bool { return isSameRule(r, other) })
	})
}

func ruleAt(r encode.Rule) diag.Path {
	return diag.Keys(schema.Validations).Index(r.Index).Key("rule")
}

func quoteRule(rule apiextensions.ValidationRule) string {
	return "`" + prose.Shorten(strings.Join(strings.Fields(rule.Rule), " "), longestText) + "`"
}

func (c *comparer) compareRules(s *location) {
	before, after := s.old.Rules(), s.new.Rules()
	removed, added := notAmong(after, before), notAmong(before, after)
	for _, is := range after {
		rule := s.new.XValidations[is.Index]
		if c.shouldStop() {
			return
		}
		if len(notAmong(before, []encode.Rule{is})) == 0 {
			if s.new.InputChanged() {
				c.noteUnlessCompatible(func() {
					change := c.note(s, ruleAt(is), "rule-affected", "the rule %s is the same, but what it reads is not", quoteRule(rule))
					c.decideRule(change, s, is)
				})
			}
			continue
		}
		// Pairing only shortens the report: a rule is judged by all that the old schema says.
		replaced := slices.IndexFunc(removed, func(was encode.Rule) bool {
			hasSameMessage := rule.Message != "" && s.old.XValidations[was.Index].Message == rule.Message
			isLastPair := len(removed) == 1 && is.Index == added[len(added)-1].Index
			return hasSameMessage || isLastPair
		})
		if replaced < 0 {
			c.decideRule(c.note(s, ruleAt(is), "rule-added", "the rule %s is new", quoteRule(rule)), s, is)
			continue
		}
		change := c.note(s, ruleAt(is), "rule-changed", "a rule changes to %s", quoteRule(rule))
		c.decideRule(c.wasAt(change, slices.Concat(c.oldSchema.Path, s.old.Path, ruleAt(removed[replaced]))), s, is)
		removed = slices.Delete(removed, replaced, replaced+1)
	}
	for _, was := range removed {
		c.noteRemoval(s, ruleAt(was), "rule-removed", "the rule %s is removed", quoteRule(s.old.XValidations[was.Index]))
	}
}

func (c *comparer) decideRule(change *change, s *location, rule encode.Rule) {
	c.decideInPlace(change, s, rule)
	if change.Impact == diag.Undecided && c.hasMoved(s, rule) {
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
		for _, was := range rulesWithin(s.old, farthestMove) {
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

// rulesWithin returns a node's rules, and those of its fields as rules on it.
func rulesWithin(n *encode.Node, levels int) []encode.Rule {
	rules := n.Rules()
	if levels == 0 {
		return rules
	}
	for _, name := range n.Names() {
		for _, rule := range rulesWithin(n.Field(name), levels-1) {
			if lifted, exists := rule.Lifted(n, name); exists {
				rules = append(rules, lifted)
			}
		}
	}
	return rules
}

// decideInPlace decides a rule without looking for old rules at other levels.
func (c *comparer) decideInPlace(change *change, s *location, rule encode.Rule) {
	if !rule.IsTransition || rule.OptionalOld {
		q := s.failing(rule.OnCreate())
		q.onCreation = rule.IsTransition
		c.decide(change, q, implied)
	}
	if !rule.IsTransition || change.Impact == diag.Breaking {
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
		if slices.ContainsFunc(above.old.Rules(), func(r encode.Rule) bool { return isSameRule(r, immutable) }) {
			breaks = append(breaks, immutable.OnUpdate())
		}
	}
	c.decideUpdate(change, s, logic.And(breaks...))
}
