package diff

import (
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// missingValue returns what one side stores for a field that is left out, or nil.
func (s *location) missingValue(parent, node *encode.Node) any {
	if _, isProperty := parent.Properties[s.name]; s.step != toField || !isProperty {
		return nil
	}
	return node.DefaultValue()
}

// compareMissing compares what is stored for a value that is left out or null.
func (c *comparer) compareMissing(s *location) {
	was, is := s.missingValue(s.parent.old, s.old), s.missingValue(s.parent.new, s.new)
	isAddedOrRemoved := (was == nil) != (is == nil)
	if isAddedOrRemoved || was != nil && !reflect.DeepEqual(*s.old.Default, *s.new.Default) {
		q := question{location: s, breaks: logic.Among(was), sends: leftOut}
		if was == nil {
			q = s.missing()
		}
		c.compareDefaults(s, was, is, q, "every object had to set it")
	}
	c.compareNulls(s, was, is)
}

// compareNulls compares what is stored for a null. was and is are what is stored for a missing value.
func (c *comparer) compareNulls(s *location, was, is any) {
	before, after := s.old.OnNull(), s.new.OnNull()
	likeMissing := func(handling encode.NullHandling, missing any) bool {
		return s.step == toField && (handling == encode.NullDropped || handling == encode.NullDefaulted && missing != nil)
	}
	nullableChanged := s.old.Nullable != s.new.Nullable
	switch {
	case likeMissing(before, was) && likeMissing(after, is), c.storageOnly && after == encode.NullRefused:
	case before == encode.NullDefaulted && after == before:
		if !reflect.DeepEqual(*s.old.Default, *s.new.Default) {
			c.compareDefaults(s, s.old.DefaultValue(), s.new.DefaultValue(), s.sendingNull(), "")
		}
	case before == after && nullableChanged, before == encode.NullRefused && (nullableChanged || after == encode.NullDefaulted):
		c.noteNull(s, before, after)
	case before != after && before != encode.NullRefused:
		c.decide(c.noteNull(s, before, after), s.sendingNull(), "no object could have a null here")
	}
}

var nullHandlings = [...]string{
	encode.NullRefused: "refused", encode.NullKept: "kept", encode.NullDropped: "dropped", encode.NullDefaulted: "replaced by the default",
}

func (c *comparer) noteNull(s *location, before, after encode.NullHandling) *change {
	rule, at := "null-changed", diag.Path(nil)
	if s.new.Nullable && !s.old.Nullable {
		rule, at = "nullable-added", diag.Keys("nullable")
	} else if s.old.Nullable && !s.new.Nullable {
		rule = "nullable-removed"
	}
	message := "a null was " + nullHandlings[before] + ", and is now " + nullHandlings[after]
	if before == after {
		message = "nullable changes, but a null is still " + nullHandlings[after]
	}
	return c.note(s, at, rule, "%s", message).between(nullValue(s.old), nullValue(s.new))
}

// missing asks for an object that is stored without the location's field.
func (s *location) missing() question {
	return question{location: s.parent, field: s.name, breaks: logic.And(logic.Is(logic.Object), logic.Not(logic.Has(s.name)))}
}

// sendingNull asks for an object that has a null at the location.
func (s *location) sendingNull() question {
	switch s.old.OnNull() {
	case encode.NullDefaulted:
		return question{location: s, breaks: logic.Among(s.old.DefaultValue()), sends: nulled}
	case encode.NullKept:
		return question{location: s, breaks: logic.Is(logic.Null)}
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
	return question{location: s.parent, breaks: logic.Is(logic.Object), field: name, sends: withNull(name)}
}

func (c *comparer) compareDefaults(s *location, was, is any, q question, compatibleReason string) {
	at := diag.Keys("default")
	switch {
	case was == nil:
		c.decide(c.note(s, at, "default-added", "the default %s is new", valueText(is)).between("", defaultValue(s.new)), q, compatibleReason)
	case is == nil:
		c.decide(c.noteRemoval(s, at, "default-removed", "the default %s is removed", valueText(was)).between(defaultValue(s.old), ""), q, "no object could rely on it")
	default:
		change := c.note(s, at, "default-changed", "the default changes from %s to %s", valueText(*s.old.Default), valueText(*s.new.Default))
		change.between(defaultValue(s.old), defaultValue(s.new))
		changesOldFields := len(differences(s.old, was, is)) > 0
		changesCheckedValue := !c.storageOnly && !reflect.DeepEqual(s.new.WithDefaults(was), is) && s.isCheckedAbove()
		if changesOldFields || changesCheckedValue {
			c.decide(change, q, "no object could rely on it")
		} else {
			change.Reason = "the fields that existed are stored the same"
		}
	}
}

// isCheckedAbove reports whether a check above the location can read its fields.
func (s *location) isCheckedAbove() bool {
	above := s.parent
	if above == nil {
		return false
	}
	return len(above.new.XValidations) > 0 ||
		above.isCheckedAbove() ||
		slices.ContainsFunc(above.new.Checks(), func(c encode.Check) bool { return readsBelow(c.Keyword) })
}
