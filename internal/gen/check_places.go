package gen

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// holderAfter returns the first type or field after a position, or nil.
func holderAfter(file *ast.File, position token.Pos) (holder ast.Node) {
	ast.Inspect(file, func(node ast.Node) bool {
		if node == nil || holder != nil || node.End() < position {
			return false
		}
		switch node.(type) {
		case *ast.TypeSpec, *ast.Field:
			if node.Pos() > position {
				holder = node
			}
		}
		return true
	})
	return holder
}

// checkPlace reports a marker that is not among those of the type or field
// below it, or that another of its name overrules. It returns whether the place seems right.
func (g *generator) checkPlace(comment *ast.Comment, name string, below markers.MarkerValues) bool {
	if g.parser.Collector.Lookup(markerText(comment), markers.DescribesPackage) != nil {
		return true
	}
	// The same text can have another name on a field than on a type.
	var places []string
	for _, target := range []markers.TargetType{markers.DescribesField, markers.DescribesType} {
		if definition := g.parser.Collector.Lookup(markerText(comment), target); definition != nil {
			count := len(below[definition.Name])
			if count > 1 && (name == schemaMarker || name == depthMarker) {
				g.report(comment.Pos(), diag.Errorf(diag.GoMarker, nil, "+%s is given %d times, and only one can apply", name, count))
			}
			if count > 0 {
				return true
			}
			places = append(places, target.String())
		}
	}
	finding := diag.Warningf(diag.GoMarker, nil, "+%s has no effect here", name).WithRepair("put it in the comment right above a %s", strings.Join(places, " or "))
	if strings.HasPrefix(name, "crdsmith:") {
		finding.Severity = diag.Error
	}
	g.report(comment.Pos(), finding)
	return false
}

// checkParted reports a marker in a struct that is not in the comment right above a field.
// controller-tools also reads the one comment before that, but none that follows a field on its line.
func (g *generator) checkParted(file *ast.File, group *ast.CommentGroup, comment *ast.Comment, name string) (isReported bool) {
	previous, next, isInStruct := fieldsAround(file, comment.Pos())
	if !isInStruct || next != nil && next.Doc == group {
		return false
	}
	line := func(at token.Pos) int { return g.files.Position(at).Line }
	isLost := next == nil || slices.ContainsFunc(file.Comments, func(other *ast.CommentGroup) bool {
		return other.Pos() > group.Pos() && other.Pos() < next.Pos() && other != next.Doc
	})
	hasText := slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return !strings.HasPrefix(markerText(c), "+") })
	isOfRemovedField := slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return strings.Contains(c.Text, "`json:") })
	var finding diag.Finding
	switch {
	case previous != nil && previous.Comment == group:
		finding = diag.Warningf(diag.GoMarker, nil, "+%s has no effect at the end of a line", name).WithRepair("put it on the line above the field")
	case isLost && isOfRemovedField:
		return false
	case isLost:
		finding = diag.Warningf(diag.GoMarker, nil, "+%s has no effect, since it is not above a field", name).WithRepair("put it in the comment right above its field")
	case next.Doc != nil && !hasText && (previous == nil || line(group.Pos()) > line(previous.End())+1):
		return false // some keep the markers apart from the documentation on purpose
	default:
		finding = diag.Warningf(diag.GoMarker, nil, "+%s applies to the field %s, although a blank line is between them", name, nameOf(next)).
			WithRepair("remove the blank line, or the marker if it is meant for another field")
	}
	g.report(comment.Pos(), finding)
	return true
}

// fieldsAround returns the neighbours of a position in the innermost struct that holds it.
func fieldsAround(file *ast.File, position token.Pos) (previous, next *ast.Field, isInStruct bool) {
	ast.Inspect(file, func(node ast.Node) bool {
		if node == nil || position < node.Pos() || position >= node.End() {
			return false
		}
		if s, isStruct := node.(*ast.StructType); isStruct {
			previous, next, isInStruct = nil, nil, true
			for _, field := range s.Fields.List {
				if field.Pos() < position {
					previous = field
				} else if next == nil {
					next = field
				}
			}
		}
		return true
	})
	return previous, next, isInStruct
}

func nameOf(field *ast.Field) string {
	if len(field.Names) > 0 {
		return field.Names[0].Name
	}
	return types.ExprString(field.Type)
}

// checkNameMarkers reports limits on the root metadata of a type that is no kind.
func (g *generator) checkNameMarkers(kinds []schema.GroupKind) {
	for ident, info := range g.parser.Types {
		for _, name := range []string{nameMarker, generateNameMarker} {
			kind := schema.GroupKind{Group: g.parser.GroupVersions[ident.Package].Group, Kind: ident.Name}
			if info.Markers.Get(name) != nil && slices.Contains(g.roots, ident.Package) && !slices.Contains(kinds, kind) {
				g.report(g.namedMarkerAt(site{ident: ident}, name, ""), diag.Errorf(diag.GoMarker, nil, "+%s has no effect here, since %s is no kind", name, ident.Name).
					WithRepair("move it to the kind, or limit an embedded object's metadata with +%s", overlayMarker))
			}
		}
	}
}
