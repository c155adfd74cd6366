package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A location is a place in an object, with its old and its new schema.
// A schema is nil if the server prunes the value there.
type location struct {
	old, new *encode.Node
	parent   *location
	step     step
	name     string // of a field
}

type step int

const (
	toField step = iota
	toOthers
	toItems
)

func (s *location) field(name string) *location {
	return &location{s.old.Field(name), s.new.Field(name), s, toField, name}
}

func (s *location) others() *location {
	return &location{s.old.Others(), s.new.Others(), s, toOthers, ""}
}

func (s *location) items() *location { return &location{s.old.Items(), s.new.Items(), s, toItems, ""} }

// names lists the fields that either schema knows by name.
func (s *location) names() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.old.Names(), s.new.Names()))))
}

// String spells the location as spec.ports[*].labels.*, and the root as "".
func (s *location) String() string {
	if s.parent == nil {
		return ""
	}
	step := [...]string{toField: diag.Keys(s.name).String(), toOthers: "*", toItems: "[*]"}[s.step]
	if above := s.parent.String(); above != "" && !strings.HasPrefix(step, "[") {
		return above + "." + step
	}
	return s.parent.String() + step
}

// lift turns a formula on the location's value into one on the whole object.
func (s *location) lift(f *logic.Formula) *logic.Formula {
	for at := s; at != nil; at = at.parent {
		f = at.inParent(f)
	}
	return f
}

func (s *location) inParent(f *logic.Formula) *logic.Formula {
	switch {
	case s.parent == nil:
		return f
	case s.step == toOthers:
		return logic.Other(s.parent.names(), f)
	case s.step == toItems:
		return logic.Item(f)
	}
	return logic.Field(s.name, f)
}

// gainsRequired reports whether the new schema requires another field, here or above.
func (s *location) gainsRequired() bool {
	if s == nil {
		return false
	}
	if s.parent.gainsRequired() {
		return true
	}
	wasOptional := func(name string) bool { return !slices.Contains(s.old.Required, name) }
	return s.new != nil && slices.ContainsFunc(s.new.Required, wasOptional)
}

// liftRequired is lift that also asks for the fields which the new schema
// requires on the way, so that a witness breaks for one reason only.
func (s *location) liftRequired(f *logic.Formula) *logic.Formula {
	for at := s; at != nil; at = at.parent {
		for i := 0; at.new != nil && i < len(at.new.Required); i++ {
			if name := at.new.Required[i]; at.old.Field(name) != nil {
				f = logic.And(f, logic.When(logic.Object, logic.Has(name)))
			}
		}
		f = at.inParent(f)
	}
	return f
}

// paths returns where an object has values of the location.
func (s *location) paths(object map[string]any) (paths []diag.Path) {
	if s.parent == nil {
		return []diag.Path{nil}
	}
	for _, above := range s.parent.paths(object) {
		value, _ := above.In(object)
		fields, _ := value.(map[string]any)
		items, _ := value.([]any)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			isThisField := s.step == toField && name == s.name
			isOtherField := s.step == toOthers && !slices.Contains(s.parent.names(), name)
			if isThisField || isOtherField {
				paths = append(paths, above.Key(name))
			}
		}
		for i := 0; s.step == toItems && i < len(items); i++ {
			paths = append(paths, above.Index(i))
		}
	}
	return paths
}

// find returns the first path to a value of the location that meets f.
func (s *location) find(object map[string]any, f *logic.Formula) (_ diag.Path, found bool) {
	for _, path := range s.paths(object) {
		if value, _ := path.In(object); f.Holds(value) {
			return path, true
		}
	}
	return nil, false
}
