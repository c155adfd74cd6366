package gen

import (
	"go/ast"
	"go/types"
	"slices"

	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// nameAliases prepares the uses of aliases in a type. controller-tools looks through an
// alias, and then crashes on some targets, refuses others, and loses the alias's markers.
// Told that the alias is a defined type, it reads the declaration as it does any other.
func (g *generator) nameAliases(pkg *loader.Package, info *markers.TypeInfo) {
	ast.Inspect(info.RawSpec.Type, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr, *ast.FuncType, *ast.InterfaceType:
			return false
		case *ast.MapType:
			// The parser wants a key to be a string, and not an alias of one.
			if key, isAlias := pkg.TypesInfo.TypeOf(node.Key).(*types.Alias); isAlias {
				pkg.TypesInfo.Types[node.Key] = types.TypeAndValue{Type: types.Unalias(key)}
			}
			g.nameAliases(pkg, &markers.TypeInfo{RawSpec: &ast.TypeSpec{Type: node.Value}})
			return false
		case *ast.Ident:
			if name, isType := pkg.TypesInfo.Uses[node].(*types.TypeName); isType && g.needsName(pkg, name) {
				// With a struct below it, the parser assumes nothing of the schema.
				standIn := types.NewNamed(types.NewTypeName(name.Pos(), name.Pkg(), name.Name(), nil), types.NewStruct(nil, nil), nil)
				pkg.TypesInfo.Types[node] = types.TypeAndValue{Type: standIn}
			}
		}
		return true
	})
}

// needsName reports whether controller-tools fails on a type that a package names without a qualifier.
func (g *generator) needsName(pkg *loader.Package, name *types.TypeName) bool {
	if name.Pkg() == nil {
		return false
	}
	target := name.Type()
	if alias, isAlias := target.(*types.Alias); isAlias {
		target = alias.Rhs()
	}
	switch target := target.(type) {
	case *types.Map, *types.Slice, *types.Array, *types.Pointer, *types.Struct:
		return true
	case interface{ Obj() *types.TypeName }:
		// It looks for a type with a basic one below it in the wrong package.
		_, isBasic := target.Obj().Type().Underlying().(*types.Basic)
		if isBasic && target.Obj().Pkg() != pkg.Types && g.parser.LookupType(pkg, target.Obj().Name()) == nil {
			return true
		}
		return name.IsAlias() && g.keepsAliasMarkers(pkg, name)
	}
	return false
}

// keepsAliasMarkers reports whether an alias has markers that are to apply, although controller-gen drops them.
func (g *generator) keepsAliasMarkers(pkg *loader.Package, name *types.TypeName) bool {
	info := g.parser.LookupType(pkg, name.Name())
	if info == nil || !g.own[pkg.PkgPath] {
		return false
	}
	for marker, values := range info.Markers {
		_, isPrepared := values[0].(resolvedType)
		if _, changesSchema := values[0].(crd.SchemaMarker); (!changesSchema || isPrepared) && !slices.Contains(overlayMarkers, marker) {
			continue
		}
		if g.Short {
			return true
		}
		g.report(g.namedMarkerAt(site{ident: crd.TypeIdent{Package: pkg, Name: info.Name}}, marker, ""),
			diag.Warningf(diag.GoMarker, nil, "+%s has no effect on %s, which is an alias of a named type", marker, info.Name).
				WithRepair("move it to the fields of that type"))
	}
	return false
}
