package gen

import (
	"slices"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
)

// resolvedTypeMarker is the key of a marker that nobody writes.
const resolvedTypeMarker = "crdsmith:resolvedType"

// allowBounds prepares the sites of a type that have markers such as MaxLength. Those
// refuse a schema without a type, which is all that a reference to most named types has.
func (g *generator) allowBounds(info *markers.TypeInfo) {
	sites := []markers.MarkerValues{info.Markers}
	for _, field := range info.Fields {
		sites = append(sites, field.Markers)
	}
	for _, values := range sites {
		resolved := resolvedType{generator: g}
		for name, list := range values {
			if strings.HasPrefix(name, crdmarkers.ValidationItemsPrefix) {
				resolved.ofItems = true
			} else if needsType(list[0]) {
				resolved.ofValue = true
				resolved.isNumeric = resolved.isNumeric || isNumeric(list[0])
			}
		}
		if resolved.ofValue || resolved.ofItems {
			values[resolvedTypeMarker] = []any{resolved}
		}
		if resolved.isNumeric && values["kubebuilder:validation:Type"] == nil {
			values[resolvedTypeMarker] = append(values[resolvedTypeMarker], untyped{})
		}
	}
}

func isNumeric(marker any) bool {
	switch marker.(type) {
	case crdmarkers.Maximum, crdmarkers.Minimum, crdmarkers.ExclusiveMaximum, crdmarkers.ExclusiveMinimum, crdmarkers.MultipleOf:
		return true
	}
	return false
}

func needsType(marker any) bool {
	switch marker.(type) {
	case crdmarkers.MaxLength, crdmarkers.MinLength, crdmarkers.Pattern,
		crdmarkers.MaxItems, crdmarkers.MinItems, crdmarkers.UniqueItems, crdmarkers.ListType, crdmarkers.MaxProperties, crdmarkers.MinProperties, crdmarkers.MapType:
		return true
	}
	return isNumeric(marker)
}

// A resolvedType gives a reference the type of what it refers to. Flattening would do
// the same later, so it changes no schema that controller-gen can make.
type resolvedType struct {
	*generator
	ofValue, ofItems, isNumeric bool
}

// ApplyPriority comes before that of all kubebuilder's markers.
func (resolvedType) ApplyPriority() crdmarkers.ApplyPriority {
	return crdmarkers.ApplyPriorityFirst - 50
}

func (r resolvedType) ApplyToSchema(context *crdmarkers.SchemaContext, s *props) error {
	target, pkg := r.follow(*s, context.Package)
	if s.Type == "" {
		s.Type, s.XIntOrString = target.Type, target.XIntOrString
		if s.XIntOrString && r.isNumeric { // the bound holds for its integers
			s.Type = "integer"
		}
	}
	if !r.ofItems || target.Items == nil || target.Items.Schema == nil {
		return nil
	}
	if s.Items == nil { // expand merges these into the items of the named list
		s.Items = &extv1.JSONSchemaPropsOrArray{Schema: &props{}}
	}
	if items := s.Items.Schema; items.Type == "" {
		item, _ := r.follow(*target.Items.Schema, pkg)
		items.Type, items.XIntOrString = item.Type, item.XIntOrString
	}
	return nil
}

// untyped takes the type of an int-or-string away again, after the markers.
type untyped struct{}

func (untyped) ApplyPriority() crdmarkers.ApplyPriority { return crdmarkers.ApplyPriorityDefault + 100 }

func (untyped) ApplyToSchema(_ *crdmarkers.SchemaContext, s *props) error {
	if s.XIntOrString && s.Ref != nil {
		s.Type = ""
	}
	return nil
}

// follow returns the schema at the end of a chain of references, and its package.
func (g *generator) follow(s props, pkg *loader.Package) (props, *loader.Package) {
	var seen []crd.TypeIdent
	for s.Ref != nil {
		if name, path, err := crd.RefParts(*s.Ref); err == nil && (path == "" || pkg.Imports()[path] != nil) {
			// The parser of another generator may be the one that asks.
			owner := pkg
			if path != "" {
				owner = pkg.Imports()[path]
			}
			g.parser.NeedSchemaFor(crd.TypeIdent{Package: owner, Name: name})
		}
		ident, found := g.referent(&s, pkg)
		if !found || slices.Contains(seen, ident) {
			break
		}
		s, pkg, seen = g.parser.Schemata[ident], ident.Package, append(seen, ident)
	}
	return s, pkg
}
