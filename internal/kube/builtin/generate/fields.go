package main

import (
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/shape"
)

// fields compares each release's definitions with the linked Go types.
// It walks both from each kind, because types get renamed.
type fields struct {
	absent, present, former, lists table
}

func newFields() *fields { return &fields{table{}, table{}, table{}, table{}} }

func (f *fields) add(s *spec, this release.Set) {
	type pair struct {
		shape.Type
		*definition
	}
	seen := map[pair]bool{}
	var walk func(shape.Type, *definition)
	walk = func(goType shape.Type, d *definition) {
		if seen[pair{goType, d}] || len(goType.Fields()) == 0 {
			return
		}
		seen[pair{goType, d}] = true
		pkg, typeName := goType.Name()
		prefix := pkg + " " + typeName + " "
		for _, name := range goType.Fields() {
			if d.Properties[name] == nil {
				f.absent[prefix+name] |= this
			}
		}
		for name, property := range d.Properties {
			child, isLinked := goType.Child(diag.Step{Key: name}).(shape.Type)
			if !isLinked {
				f.former[prefix+name] |= this
				continue
			}
			f.present[prefix+name] |= this
			if keys := property.keys(); keys != "" {
				f.lists[prefix+name+" "+keys] |= this
			}
			walk(child.Element(), s.element(property))
		}
	}
	for _, d := range s.Definitions {
		for _, kind := range d.Kinds {
			if goType := builtin.GoType(kind); goType != nil {
				walk(shape.Of(goType), d)
			}
		}
	}
}

func (f *fields) changed() table {
	rows := table{}
	for field, releases := range f.absent {
		if releases &^= f.present[field]; releases != 0 {
			rows[field+" absent"] = releases
		}
	}
	for field, releases := range f.former {
		rows[field+" former"] = releases
	}
	return rows
}
