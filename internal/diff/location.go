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

	known *facts
}

// The facts of a location are what each change at or below it asks about.
type facts struct {
	oldRequired, newRequired map[string]bool
	// gainsRequired says that the new schema requires another field, here or above.
	gainsRequired bool
	// isWide says that an outline leaves out fields, here or above.
	isWide bool
	// width counts the checks, rules and defaults that a witness meets, here and above. fields counts the fields.
	width, fields int
	// emptyField is filled in by comparer.emptyField.
	emptyField *string
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func (s *location) facts() *facts {
	if s == nil {
		return &facts{}
	}
	if s.known != nil {
		return s.known
	}
	above := s.parent.facts()
	f := &facts{
		oldRequired:   setOf(s.old.Required),
		gainsRequired: above.gainsRequired,
		isWide:        above.isWide || s.old.IsWide(),
		width:         above.width + len(s.old.Checks()) + len(s.old.XValidations),
		fields:        above.fields + len(s.old.Properties),
	}
	if s.new != nil {
		f.newRequired = setOf(s.new.Required)
		f.gainsRequired = f.gainsRequired || slices.ContainsFunc(s.new.Required, func(name string) bool { return !f.oldRequired[name] })
		f.width += len(s.new.Checks()) + len(s.new.XValidations)
		for _, name := range s.new.Names() {
			if s.new.Field(name).Default != nil {
				f.width++
			}
		}
	}
	s.known = f
	return f
}

type step int

const (
	toField step = iota
	toOthers
	toItems
)

func (s *location) field(name string) *location {
	return &location{old: s.old.Field(name), new: s.new.Field(name), parent: s, step: toField, name: name}
}

func (s *location) others() *location {
	return &location{old: s.old.Others(), new: s.new.Others(), parent: s, step: toOthers}
}

func (s *location) items() *location {
	return &location{old: s.old.Items(), new: s.new.Items(), parent: s, step: toItems}
}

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

// liftOutlined is lift that adds the outline of each old schema on the way.
func (s *location) liftOutlined(f *logic.Formula, origin encode.Origin) *logic.Formula {
	f = logic.And(f, s.old.FieldsIn(f, origin))
	for at := s; at != nil; at = at.parent {
		f = at.inParent(logic.And(f, at.old.Outline(origin)))
	}
	return f
}

// liftRequired is lift that also asks for the fields which the new schema
// requires on the way, so that a witness breaks for one reason only.
func (s *location) liftRequired(f *logic.Formula) *logic.Formula {
	for at := s; at != nil; at = at.parent {
		parts := []*logic.Formula{f}
		for i := 0; at.new != nil && i < len(at.new.Required); i++ {
			if name := at.new.Required[i]; at.old.Field(name) != nil {
				parts = append(parts, logic.When(logic.Object, logic.Has(name)))
			}
		}
		f = logic.And(parts...)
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
