package gen

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
)

// referent returns the type that a schema of a package refers to.
func (g *generator) referent(s *props, from *loader.Package) (crd.TypeIdent, bool) {
	if s.Ref == nil {
		return crd.TypeIdent{}, false
	}
	name, path, err := crd.RefParts(*s.Ref)
	ident := crd.TypeIdent{Package: from, Name: name}
	if path != "" {
		ident.Package = from.Imports()[path]
	}
	if ident.Package == nil { // an alias can lead past the direct imports
		for known := range g.parser.Schemata {
			if known.Name == name && loader.NonVendorPath(known.Package.PkgPath) == path {
				ident = known
			}
		}
	}
	_, found := g.parser.Schemata[ident]
	return ident, found && err == nil
}

// element returns the schema of a list's items or of a map's values, or nil.
func element(s *props) *props {
	switch {
	case s.Items != nil:
		return s.Items.Schema
	case s.AdditionalProperties != nil:
		return s.AdditionalProperties.Schema
	}
	return nil
}

// below returns a type and all those that its schema refers to, at any depth.
func (g *generator) below(root crd.TypeIdent) map[crd.TypeIdent]bool {
	seen := map[crd.TypeIdent]bool{root: true}
	var visit func(s *props, pkg *loader.Package)
	visit = func(s *props, pkg *loader.Package) {
		if ident, found := g.referent(s, pkg); found && !seen[ident] {
			seen[ident] = true
			visit(new(g.parser.Schemata[ident]), ident.Package)
		}
		for _, child := range slices.Concat(slices.Collect(maps.Values(s.Properties)), s.AllOf) {
			visit(&child, pkg)
		}
		if child := element(s); child != nil {
			visit(child, pkg)
		}
	}
	visit(new(g.parser.Schemata[root]), root.Package)
	return seen
}

// A member is a field of a struct as JSON has it.
type member struct {
	*markers.FieldInfo
	name   string
	inline int // its index in the struct's allOf, or -1
}

func (g *generator) membersOf(ident crd.TypeIdent) (members []member) {
	info, inlined := g.parser.Types[ident], 0
	if info == nil {
		return nil
	}
	for i := range info.Fields {
		field := &info.Fields[i]
		tag, tagged := field.Tag.Lookup("json")
		isUnexported := field.Name != "" && !token.IsExported(field.Name)
		if !tagged || tag == "-" || isUnexported && g.parser.IgnoreUnexportedFields {
			continue
		}
		options := strings.Split(tag, ",")
		m := member{field, options[0], -1}
		if m.name == "" || slices.Contains(options[1:], "inline") {
			m.name, m.inline = "", inlined
			inlined++
		}
		members = append(members, m)
	}
	return members
}

// in returns the member's schema within its struct's.
func (m member) in(owner *props) (props, bool) {
	if m.inline >= 0 && m.inline < len(owner.AllOf) {
		return owner.AllOf[m.inline], true
	}
	s, found := owner.Properties[m.name]
	return s, found
}

// isObject reports whether a struct has both TypeMeta and ObjectMeta.
func (g *generator) isObject(ident crd.TypeIdent) bool {
	count := 0
	for _, m := range g.membersOf(ident) {
		if t := ident.Package.TypesInfo.TypeOf(m.RawField.Type); t != nil {
			name := types.Unalias(t).String()
			isTypeMeta := strings.HasSuffix(name, "apis/meta/v1.TypeMeta") && m.inline >= 0
			isObjectMeta := strings.HasSuffix(name, "apis/meta/v1.ObjectMeta") && m.name == "metadata"
			if isTypeMeta || isObjectMeta {
				count++
			}
		}
	}
	return count == 2
}

// A site is a type or a field, where markers can stand.
type site struct {
	ident crd.TypeIdent
	field *markers.FieldInfo // nil for the type itself
}

func (g *generator) markersAt(at site) markers.MarkerValues {
	if at.field != nil {
		return at.field.Markers
	}
	if info := g.parser.Types[at.ident]; info != nil {
		return info.Markers
	}
	return nil
}

// commentsAt returns the position of a site, and the comments between it and
// whatever comes before it.
func (g *generator) commentsAt(at site) (token.Pos, []*ast.Comment) {
	info := g.parser.Types[at.ident]
	if info == nil {
		return token.NoPos, nil
	}
	position := info.RawSpec.Pos()
	after := info.RawFile.Name.End()
	if at.field != nil {
		position = at.field.RawField.Pos()
		after = info.RawSpec.Pos()
	}
	ast.Inspect(info.RawFile, func(node ast.Node) bool {
		switch node.(type) {
		case ast.Decl, *ast.TypeSpec, *ast.Field:
			if node.End() < position {
				after = max(after, node.End())
			}
		}
		return node != nil && node.Pos() <= position && position < node.End()
	})
	var comments []*ast.Comment
	for _, group := range info.RawFile.Comments {
		if group.Pos() > after && group.End() < position {
			comments = append(comments, group.List...)
		}
	}
	return position, comments
}

// markerAt returns the position of the first of a site's markers that passes the test.
func (g *generator) markerAt(at site, test func(text string) bool) (token.Pos, bool) {
	position, comments := g.commentsAt(at)
	for _, comment := range comments {
		if text := markerText(comment); strings.HasPrefix(text, "+") && test(text) {
			return comment.Pos(), true
		}
	}
	return position, false
}

// namedMarkerAt returns the position of a site's marker with that argument, or else of the site.
func (g *generator) namedMarkerAt(at site, name, argument string) token.Pos {
	position, found := g.markerAt(at, func(text string) bool { return strings.HasPrefix(text, "+"+name) && strings.Contains(text, argument) })
	if !found && argument != "" {
		return g.namedMarkerAt(at, name, "")
	}
	return position
}

func (g *generator) isMarkedAsRoot(ident crd.TypeIdent) bool {
	_, found := g.markerAt(site{ident: ident}, func(text string) bool {
		return slices.ContainsFunc([]string{"object:root", "resource", "subresource", "storageversion", "printcolumn"}, func(name string) bool {
			return strings.HasPrefix(text, "+kubebuilder:"+name)
		})
	})
	return found
}

// goTypesOf returns the Go type of each version of a kind.
func (g *generator) goTypesOf(kind schema.GroupKind) map[string]types.Type {
	found := map[string]types.Type{}
	for _, ident := range g.versionsOf(kind) {
		found[g.parser.GroupVersions[ident.Package].Version] = ident.Package.Types.Scope().Lookup(ident.Name).Type()
	}
	return found
}

// converts reports whether a kind has the methods of controller-runtime's conversion webhook, or the functions of conversion-gen.
func (g *generator) converts(kind schema.GroupKind) bool {
	return slices.ContainsFunc(g.versionsOf(kind), func(ident crd.TypeIdent) bool {
		scope := ident.Package.Types.Scope()
		hasMethod := func(name string) bool {
			method, _, _ := types.LookupFieldOrMethod(scope.Lookup(ident.Name).Type(), true, nil, name)
			return method != nil
		}
		return hasMethod("Hub") || hasMethod("ConvertTo") || slices.ContainsFunc(scope.Names(), func(name string) bool { return strings.HasPrefix(name, "Convert_") })
	})
}
