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

// maxNodes is more schema nodes than fit in a request to a server.
const maxNodes = 150_000

// An expansion writes out the references in one kind's schema.
type expansion struct {
	*generator
	// fieldPath holds the fields that lead from the kind to the current type.
	fieldPath []site
	// open holds the types being written out, each with where it starts in fieldPath.
	open  []openType
	nodes int
	// differs says that the result is not what controller-tools would make.
	differs, failed bool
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
	if e.differs && !e.failed {
		g.parser.FlattenedSchemata[kind] = *crd.FlattenEmbedded(&s, kind.Package)
	}
	return !e.failed
}

func (e *expansion) ofType(ident crd.TypeIdent) props {
	original := e.parser.Schemata[ident]
	e.nodes += 1 + len(original.Properties)
	if e.nodes > maxNodes && !e.failed {
		e.fail(e.open[0].TypeIdent, diag.Errorf(diag.Limit, nil, "the schema of %s has more than %d nodes, which no server takes", e.open[0].Name, maxNodes).
			WithRepair("lower +%s", depthMarker))
	}
	if e.failed && e.nodes > maxNodes || e.endsRecursion(ident) {
		return props{Type: original.Type, Description: original.Description}
	}
	e.open = append(e.open, openType{ident, len(e.fieldPath)})
	defer func() { e.open = e.open[:len(e.open)-1] }()

	s := *original.DeepCopy()
	for _, m := range e.membersOf(ident) {
		field, found := m.in(&s)
		if !found {
			continue
		}
		at := site{ident, m.FieldInfo}
		e.fieldPath = append(e.fieldPath, at)
		field = e.overlay(at, e.resolve(at, field, m.placement()))
		e.fieldPath = e.fieldPath[:len(e.fieldPath)-1]
		if m.inline >= 0 {
			s.AllOf[m.inline] = field
		} else {
			s.Properties[m.name] = field
		}
	}
	return e.overlay(site{ident: ident}, e.resolve(site{ident: ident}, s, sameValue))
}

// A placement says how a schema's value lies in the value that holds it.
type placement int

const (
	sameValue  placement = iota // it is the same value
	childValue                  // it is a field, an item or a map value
)

func (m member) placement() placement {
	if m.inline >= 0 {
		return sameValue
	}
	return childValue
}

// resolve writes out the reference of a schema, or of its items or values.
func (e *expansion) resolve(at site, s props, placed placement) props {
	if child := element(&s); child != nil {
		*child = e.resolve(at, *child, childValue)
	}
	ident, found := e.referent(&s, at.ident.Package)
	if !found {
		return s
	}
	if e.replaced[ident] {
		s.Type, s.Format, e.differs = "", "", true // they describe the Go type, not its replacement
	}
	var target props
	if e.isTooDeep(ident) {
		target = anyValue(e.parser.Schemata[ident])
		s.Type = ""
		e.differs = true
	} else {
		target = e.settleEnum(at, s, ident, e.ofType(ident))
		e.limitDuration(at, s, ident, &target)
		e.mergeItems(at, &s, &target)
		e.checkTypes(at, s, ident, placed)
		if e.Short && placed == childValue && !e.replaced[ident] && e.isObject(ident) {
			target.XEmbeddedResource = true
			e.differs = true
		}
	}
	// As in controller-tools, the field's documentation replaces the type's.
	joined := props{
		Description: cmp.Or(s.Description, target.Description), Title: cmp.Or(s.Title, target.Title),
		Example: cmp.Or(s.Example, target.Example), ExternalDocs: cmp.Or(s.ExternalDocs, target.ExternalDocs),
	}
	s.Ref = nil
	joined.AllOf = []props{target, s}
	return joined
}

// checkTypes reports at its field what flattening would fail on without a position: a use and a type that disagree.
func (e *expansion) checkTypes(use site, s props, ident crd.TypeIdent, placed placement) {
	own, _ := e.follow(e.parser.Schemata[ident], ident.Package)
	wanted := s.Type
	if placed == sameValue && use.field != nil {
		wanted = e.parser.Schemata[use.ident].Type
	}
	if wanted == "" || own.Type == "" || wanted == own.Type || e.replaced[use.ident] {
		return
	}
	position, _ := e.commentsAt(use)
	e.failed = true
	e.report(position, diag.Errorf(diag.GoType, nil, "controller-tools gives %s the type %s, and here needs it to have the type %s", ident.Name, own.Type, wanted).
		WithRepair("give the schema yourself, as in +%s=`{type: %s}`", schemaMarker, own.Type))
}

// limitDuration gives a metav1.Duration the syntax that Go reads, unless its use says what it accepts.
func (e *expansion) limitDuration(use site, s props, ident crd.TypeIdent, target *props) {
	isDuration := ident.Name == "Duration" && loader.NonVendorPath(ident.Package.PkgPath) == metaPackage
	if isDuration && e.Short && e.own[use.ident.Package.PkgPath] && s.Pattern == "" && s.Enum == nil {
		target.Pattern, e.differs = boundedDuration, true
	}
}

// mergeItems moves what the markers of a field say of items into those of its named list type.
func (e *expansion) mergeItems(use site, s, target *props) {
	if s.Items == nil {
		return
	}
	*target = *crd.FlattenEmbedded(target, use.ident.Package)
	if items := element(target); items != nil {
		*items, s.Items, e.differs = props{Description: items.Description, AllOf: []props{*s.Items.Schema, *items}}, nil, true
	}
}

// anyValue stands for a type below the last level that is unrolled.
func anyValue(original props) props {
	s := props{Type: original.Type, Description: original.Description, XPreserveUnknownFields: new(true)}
	if original.Type == "array" {
		s.XPreserveUnknownFields = nil
		s.Items = &extv1.JSONSchemaPropsOrArray{Schema: &props{XPreserveUnknownFields: new(true)}}
	}
	return s
}

func (e *expansion) depthOf(ident crd.TypeIdent) (int, bool) {
	depth, marked := e.markersAt(site{ident: ident}).Get(depthMarker).(int)
	return depth, marked
}

func (e *expansion) isTooDeep(ident crd.TypeIdent) bool {
	depth, marked := e.depthOf(ident)
	if !marked {
		return false
	}
	if depth < 1 {
		e.report(e.namedMarkerAt(site{ident: ident}, depthMarker, ""), diag.Errorf(diag.GoMarker, nil, "+%s must be at least 1", depthMarker))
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
		for _, at := range e.fieldPath[e.open[i].depth:] {
			cycle = append(cycle, at.ident.Name+"."+cmp.Or(at.field.Name, "(embedded)"))
		}
		finding := diag.Errorf(diag.Recursion, nil, "%s is recursive, and a CRD cannot be: %s", ident.Name, strings.Join(append(cycle, ident.Name), " -> ")).
			WithRepair("put +%s=3 on %s to unroll three levels, or replace the field's schema with +%s", depthMarker, ident.Name, schemaMarker)
		if len(cycle) == 0 {
			e.fail(ident, finding)
		} else {
			e.failed = true
			e.report(e.fieldPath[len(e.fieldPath)-1].field.RawField.Pos(), finding)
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
	if len(values[overlayMarker])+len(values[overlayTypeMarker]) == 0 {
		return s
	}
	e.differs = true
	s = *crd.FlattenEmbedded(&s, at.ident.Package)
	for _, value := range values[overlayTypeMarker] {
		name := value.(string)
		more, err := e.overlayType(at, name)
		if err == nil {
			more.Description = cmp.Or(s.Description, more.Description) // the site's own description fits it better
			err = merger{fromType: true}.merge(&s, more, nil)
		}
		e.reportOverlay(at, overlayTypeMarker, name, err)
	}
	for _, value := range values[overlayMarker] {
		more, _ := parseSchema(value.(string)) // checkMarkers reports a fault
		e.reportOverlay(at, overlayMarker, value.(string), merger{}.merge(&s, more, nil))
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
			pkg := at.ident.Package.Imports()[imported]
			if pkg == nil {
				continue
			}
			hasOwnName := spec.Name == nil && cmp.Or(pkg.Name, path.Base(imported)) == qualifier
			if hasOwnName || spec.Name.String() == qualifier {
				ident = crd.TypeIdent{Package: pkg, Name: local}
			}
		}
	}
	e.parser.NeedPackage(ident.Package)
	if e.parser.Types[ident] == nil {
		return props{}, fmt.Errorf("names %s, which is no type of this package or of one that this file imports", name)
	}
	e.parser.NeedSchemaFor(ident)
	return *crd.FlattenEmbedded(new(e.ofType(ident)), ident.Package), nil
}

// limitNames applies the markers for the root metadata, after controller-tools has blanked it.
func (g *generator) limitNames(kind crd.TypeIdent, root *props) {
	at := site{ident: kind}
	for field, marker := range map[string]string{"name": nameMarker, "generateName": generateNameMarker} {
		for _, value := range g.markersAt(at)[marker] {
			limits, _ := parseSchema(value.(string)) // checkMarkers reports a fault
			more := props{Properties: map[string]props{"metadata": {Properties: map[string]props{field: limits}}}}
			g.reportOverlay(at, marker, value.(string), merger{}.merge(root, more, nil))
		}
	}
}
