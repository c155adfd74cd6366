package rulesearch

import (
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A site is a node of the schema, with the way to its values from the root of an object.
type site struct {
	node   *encode.Node
	parent *site
	step   step
	name   string // of a field
}

type step int

const (
	toField step = iota
	toValues
	toItems
)

// within lists the site and all that are declared below it, parents first.
func (s *site) within() []*site {
	if s.node == nil || !s.node.IsDeclared {
		return nil
	}
	sites := []*site{s}
	for _, name := range s.node.Names() {
		sites = append(sites, (&site{node: s.node.Field(name), parent: s, step: toField, name: name}).within()...)
	}
	values, items := &site{node: s.node.Others(), parent: s, step: toValues}, &site{node: s.node.Items(), parent: s, step: toItems}
	return slices.Concat(sites, values.within(), items.within())
}

// above lists the site's ancestors, the nearest first.
func (s *site) above() (sites []*site) {
	for at := s.parent; at != nil; at = at.parent {
		sites = append(sites, at)
	}
	return sites
}

// isWithin reports whether the site is, or lies below, a field of the root.
func (s *site) isWithin(field string) bool {
	for s.parent != nil && s.parent.parent != nil {
		s = s.parent
	}
	return s.parent != nil && s.step == toField && s.name == field
}

// notNull holds where rules are evaluated.
func notNull(f *logic.Formula) *logic.Formula { return logic.And(logic.Not(logic.Is(logic.Null)), f) }

// lift holds for the objects in which some value of the site meets f.
func (s *site) lift(f *logic.Formula) *logic.Formula {
	f = notNull(f)
	for at := s; at.parent != nil; at = at.parent {
		switch at.step {
		case toField:
			f = logic.Field(at.name, f)
		case toValues:
			f = logic.Other(at.parent.node.Names(), f)
		case toItems:
			f = logic.Item(f)
		}
	}
	return f
}

// paths returns where an object has values of the site that meet f.
func (s *site) paths(object map[string]any, f *logic.Formula) []diag.Path {
	var paths []diag.Path
	if s.parent == nil {
		paths = []diag.Path{nil}
	} else {
		for _, above := range s.parent.paths(object, logic.True) {
			value, _ := above.In(object)
			paths = append(paths, s.pathsIn(above, value)...)
		}
	}
	return slices.DeleteFunc(paths, func(at diag.Path) bool {
		value, _ := at.In(object)
		return value == nil || !f.Holds(value)
	})
}

func (s *site) pathsIn(above diag.Path, parent any) (paths []diag.Path) {
	switch s.step {
	case toField:
		paths = append(paths, above.Key(s.name))
	case toValues:
		fields, _ := parent.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			paths = append(paths, above.Key(name))
		}
	case toItems:
		items, _ := parent.([]any)
		for i := range items {
			paths = append(paths, above.Index(i))
		}
	}
	return paths
}
