package gen

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// No request to a server holds more schema nodes than this.
const mostNodes = 150_000

// An expansion writes out the references in one kind's schema.
type expansion struct {
	*generator
	// trail holds the fields that lead from the kind to the type in hand.
	trail []site
	// open holds the types being written out, each with where it starts in the trail.
	open  []openType
	nodes int
	// special says that the result is not what controller-tools would make.
	special, failed bool
}

type openType struct {
	crd.TypeIdent
	depth int
}

// expand gives controller-tools the kind's schema, if crdsmith has anything to
// add to it. It reports false if the schema has no end.
func (g *generator) expand(kind crd.TypeIdent) bool {
	e := expansion{generator: g}
	s := e.ofType(kind)
	if e.special && !e.failed {
		g.parser.FlattenedSchemata[kind] = *crd.FlattenEmbedded(&s, kind.Package)
	}
	return !e.failed
}

func (e *expansion) ofType(ident crd.TypeIdent) props {
	original := e.parser.Schemata[ident]
	if e.nodes += 1 + len(original.Properties); e.nodes > mostNodes && !e.failed {
		e.fail(e.open[0].TypeIdent, diag.Errorf(diag.Limit, nil, "the schema of %s has more than %d nodes, which no server takes", e.open[0].Name, mostNodes).
			WithRepair("lower +%s", depthName))
	}
	if e.failed && e.nodes > mostNodes || e.endsRecursion(ident) {
		return props{Type: original.Type, Description: original.Description}
	}
	e.open = append(e.open, openType{ident, len(e.trail)})
	defer func() { e.open = e.open[:len(e.open)-1] }()

	s := *original.DeepCopy()
	for _, m := range e.membersOf(ident) {
		field, found := m.in(&s)
		if !found {
			continue
		}
		at := site{ident, m.FieldInfo}
		e.trail = append(e.trail, at)
		field = e.overlay(at, e.resolve(field, ident.Package, m.inline < 0))
		e.trail = e.trail[:len(e.trail)-1]
		if m.inline >= 0 {
			s.AllOf[m.inline] = field
		} else {
			s.Properties[m.name] = field
		}
	}
	return e.overlay(site{ident: ident}, e.resolve(s, ident.Package, false))
}

// resolve writes out the reference of a schema, or of its items or values.
func (e *expansion) resolve(s props, pkg *loader.Package, isNested bool) props {
	if child := element(&s); child != nil {
		*child = e.resolve(*child, pkg, true)
	}
	ident, found := e.referent(&s, pkg)
	if !found {
		return s
	}
	if e.rescued[ident] {
		s.Type, s.Format, e.special = "", "", true // they are the Go type's
	}
	var target props
	if e.isTooDeep(ident) {
		target, s.Type, e.special = anyValue(e.parser.Schemata[ident]), "", true
	} else {
		target = e.ofType(ident)
		if e.Short && isNested && !e.rescued[ident] && e.isObject(ident) {
			target.XEmbeddedResource, e.special = true, true
		}
	}
	// As in controller-tools, the field's words replace the type's.
	joined := props{
		Description: cmp.Or(s.Description, target.Description), Title: cmp.Or(s.Title, target.Title),
		Example: cmp.Or(s.Example, target.Example), ExternalDocs: cmp.Or(s.ExternalDocs, target.ExternalDocs),
	}
	s.Ref = nil
	joined.AllOf = []props{target, s}
	return joined
}

// anyValue stands for a type below the last level that is unrolled.
func anyValue(original props) props {
	s := props{Type: original.Type, Description: original.Description, XPreserveUnknownFields: new(true)}
	if original.Type == "array" {
		s.XPreserveUnknownFields, s.Items = nil, &extv1.JSONSchemaPropsOrArray{Schema: &props{XPreserveUnknownFields: new(true)}}
	}
	return s
}

func (e *expansion) depthOf(ident crd.TypeIdent) (int, bool) {
	depth, marked := e.markersAt(site{ident: ident}).Get(depthName).(int)
	return depth, marked
}

func (e *expansion) isTooDeep(ident crd.TypeIdent) bool {
	depth, marked := e.depthOf(ident)
	if !marked {
		return false
	}
	if depth < 1 {
		e.report(e.namedMarkerAt(site{ident: ident}, depthName, ""), diag.Errorf(diag.GoMarker, nil, "+%s must be at least 1", depthName))
		return true
	}
	for _, open := range e.open {
		if open.TypeIdent == ident {
			depth--
		}
	}
	return depth <= 0
}

// endsRecursion reports a cycle in which no type says how deep to go.
func (e *expansion) endsRecursion(ident crd.TypeIdent) bool {
	for i, open := range slices.Backward(e.open) {
		if _, bounded := e.depthOf(open.TypeIdent); bounded {
			return false
		}
		if open.TypeIdent != ident {
			continue
		}
		var cycle []string
		for _, at := range e.trail[e.open[i].depth:] {
			cycle = append(cycle, at.ident.Name+"."+cmp.Or(at.field.Name, "(embedded)"))
		}
		finding := diag.Errorf(diag.Recursion, nil, "%s is recursive, and a CRD cannot be: %s", ident.Name, strings.Join(append(cycle, ident.Name), " -> ")).
			WithRepair("put +%s=3 on %s to unroll three levels, or replace the field's schema with +%s", depthName, ident.Name, schemaName)
		if len(cycle) == 0 {
			e.fail(ident, finding)
		} else {
			e.failed = true
			e.report(e.trail[len(e.trail)-1].field.RawField.Pos(), finding)
		}
		return true
	}
	return false
}

func (e *expansion) fail(ident crd.TypeIdent, finding diag.Finding) {
	position, _ := e.commentsAt(site{ident: ident})
	e.failed = true
	e.report(position, finding)
}

// overlay adds the constraints of a site's markers to its schema.
func (e *expansion) overlay(at site, s props) props {
	values := e.markersAt(at)
	if len(values[overlayName])+len(values[overlayTypeName]) == 0 {
		return s
	}
	e.special, s = true, *crd.FlattenEmbedded(&s, at.ident.Package)
	for _, value := range values[overlayTypeName] {
		name := value.(string)
		more, err := e.overlayType(at, name)
		if err == nil {
			more.Description = cmp.Or(s.Description, more.Description) // that of the other type is about that type
			err = merger{fromType: true}.merge(&s, more, nil)
		}
		e.reportOverlay(at, overlayTypeName, name, err)
	}
	for _, value := range values[overlayName] {
		more, _ := parseSchema(value.(string)) // checkMarkers reports a fault
		e.reportOverlay(at, overlayName, value.(string), merger{}.merge(&s, more, nil))
	}
	return s
}

func (g *generator) reportOverlay(at site, marker, argument string, err error) {
	if err != nil {
		g.report(g.namedMarkerAt(at, marker, argument), diag.Errorf(diag.Overlay, nil, "+%s %v", marker, err))
	}
}

// overlayType finds a type as Go would from the site's file.
func (e *expansion) overlayType(at site, name string) (props, error) {
	ident := crd.TypeIdent{Package: at.ident.Package, Name: name}
	if qualifier, local, qualified := strings.Cut(name, "."); qualified {
		for _, spec := range e.parser.Types[at.ident].RawFile.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if pkg := at.ident.Package.Imports()[imported]; pkg != nil && (spec.Name.String() == qualifier || spec.Name == nil && cmp.Or(pkg.Name, path.Base(imported)) == qualifier) {
				ident = crd.TypeIdent{Package: pkg, Name: local}
			}
		}
	}
	if e.parser.NeedPackage(ident.Package); e.parser.Types[ident] == nil {
		return props{}, fmt.Errorf("names %s, which is no type of this package or of one that this file imports", name)
	}
	e.parser.NeedSchemaFor(ident)
	return *crd.FlattenEmbedded(new(e.ofType(ident)), ident.Package), nil
}

// limitNames applies the markers for the root metadata, after controller-tools has blanked it.
func (g *generator) limitNames(kind crd.TypeIdent, root *props) {
	at := site{ident: kind}
	for field, marker := range map[string]string{"name": nameName, "generateName": generateNameName} {
		for _, value := range g.markersAt(at)[marker] {
			limits, _ := parseSchema(value.(string)) // checkMarkers reports a fault
			more := props{Properties: map[string]props{"metadata": {Properties: map[string]props{field: limits}}}}
			g.reportOverlay(at, marker, value.(string), merger{}.merge(root, more, nil))
		}
	}
}
