package diff

import (
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// missingValue returns what one side stores for a field that is left out, or nil.
func (s *site) missingValue(parent, node *encode.Node) any {
	if _, isProperty := parent.Properties[s.name]; s.step != toField || !isProperty {
		return nil
	}
	return node.DefaultValue()
}

// compareMissing compares what is stored for a value that is left out or null.
func (c *comparer) compareMissing(s *site) {
	was, is := s.missingValue(s.parent.old, s.old), s.missingValue(s.parent.new, s.new)
	if (was == nil) != (is == nil) || was != nil && !reflect.DeepEqual(*s.old.Default, *s.new.Default) {
		q := question{site: s, breaks: logic.Among(was), sends: leftOut}
		if was == nil {
			q = s.missing()
		}
		c.compareDefaults(s, was, is, q, "every object had to set it")
	}
	before, after := s.old.OnNull(), s.new.OnNull()
	likeMissing := func(fate encode.NullFate, missing any) bool {
		return s.step == toField && (fate == encode.NullDropped || fate == encode.NullDefaulted && missing != nil)
	}
	isFlagged := s.old.Nullable != s.new.Nullable
	switch {
	case likeMissing(before, was) && likeMissing(after, is), c.storageOnly && after == encode.NullRefused:
	case before == encode.NullDefaulted && after == before:
		if !reflect.DeepEqual(*s.old.Default, *s.new.Default) {
			c.compareDefaults(s, s.old.DefaultValue(), s.new.DefaultValue(), s.sendingNull(), "")
		}
	case before == after && isFlagged, before == encode.NullRefused && (isFlagged || after == encode.NullDefaulted):
		c.noteNull(s, before, after)
	case before != after && before != encode.NullRefused:
		c.settle(c.noteNull(s, before, after), s.sendingNull(), "no object could have a null here")
	}
}

var fates = [...]string{
	encode.NullRefused: "refused", encode.NullKept: "kept", encode.NullDropped: "dropped", encode.NullDefaulted: "replaced by the default",
}

func (c *comparer) noteNull(s *site, before, after encode.NullFate) *change {
	rule, at := "null-changed", diag.Path(nil)
	if s.new.Nullable && !s.old.Nullable {
		rule, at = "nullable-added", diag.Keys("nullable")
	} else if s.old.Nullable && !s.new.Nullable {
		rule = "nullable-removed"
	}
	if before == after {
		return c.note(s, at, rule, "nullable changes, but a null is still %s", fates[after])
	}
	return c.note(s, at, rule, "a null was %s, and is now %s", fates[before], fates[after])
}

// missing asks for an object that is stored without the site's field.
func (s *site) missing() question {
	return question{site: s.parent, field: s.name, breaks: logic.And(logic.Is(logic.Object), logic.Not(logic.Has(s.name)))}
}

// sendingNull asks for an object that has a null at the site.
func (s *site) sendingNull() question {
	switch s.old.OnNull() {
	case encode.NullDefaulted:
		return question{site: s, breaks: logic.Among(s.old.DefaultValue()), sends: nulled}
	case encode.NullKept:
		return question{site: s, breaks: logic.Is(logic.Null)}
	}
	if s.step == toField {
		q := s.missing()
		q.sends = withNull(s.name)
		return q
	}
	name := "empty"
	for serial := 1; slices.Contains(s.parent.names(), name); serial++ {
		name = logic.Numbered("empty", serial)
	}
	return question{site: s.parent, breaks: logic.Is(logic.Object), field: name, sends: withNull(name)}
}

func (c *comparer) compareDefaults(s *site, was, is any, q question, argument string) {
	at := diag.Keys("default")
	switch {
	case was == nil:
		c.settle(c.note(s, at, "default-added", "the default %s is new", spell(is)), q, argument)
	case is == nil:
		c.settle(c.noteRemoval(s, at, "default-removed", "the default %s is removed", spell(was)), q, "no object could rely on it")
	default:
		change := c.note(s, at, "default-changed", "the default changes from %s to %s", spell(*s.old.Default), spell(*s.new.Default))
		if len(differences(s.old, nil, was, is)) > 0 || !c.storageOnly && !reflect.DeepEqual(s.new.WithDefaults(was), is) && s.isWatched() {
			c.settle(change, q, "no object could rely on it")
		} else {
			change.Reason = "the fields that existed are stored the same"
		}
	}
}

// isWatched reports whether a check above the site can read its fields.
func (s *site) isWatched() bool {
	above := s.parent
	return above != nil && (len(above.new.XValidations) > 0 || above.isWatched() ||
		slices.ContainsFunc(above.new.Checks(), func(c encode.Check) bool { return readsBelow(c.Keyword) }))
}
