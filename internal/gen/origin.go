package gen

import (
	"go/token"
	"slices"
	"strconv"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	tools "sigs.k8s.io/controller-tools/pkg/crd"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// trace reports a finding on a CRD at the Go code that caused it.
func (g *generator) trace(kind runtimeschema.GroupKind, object map[string]any, finding diag.Finding) {
	finding.Related = slices.Clone(finding.Related)
	for i, related := range finding.Related {
		finding.Related[i].File, finding.Related[i].Position = g.position(g.origin(kind, object, related.Path))
	}
	g.report(g.origin(kind, object, finding.Path), finding)
}

// traceMistakes leaves out the warnings that are about another module's types, or that the Go code answers.
func (g *generator) traceMistakes(kind runtimeschema.GroupKind, object map[string]any, findings []diag.Finding) {
	for _, finding := range findings {
		at := g.origin(kind, object, finding.Path)
		// The rule may be a type's, but it is the field that is optional.
		if field := g.origin(kind, object, finding.Path.Parent().Parent().Parent()); finding.Rule == diag.OptionalImmutable && !g.isAbove(at, field) {
			at = field
		}
		isOwn := g.ownFiles[g.files.Position(at).Filename]
		if isOwn && (finding.Rule != diag.NoConversion || !g.converts(kind)) {
			g.report(at, finding)
		}
	}
}

// isAbove reports whether a marker is among the comments of the field at a position.
func (g *generator) isAbove(marker, field token.Pos) bool {
	from, to := g.files.Position(marker), g.files.Position(field)
	name, _ := g.place(to)
	if from.Filename != to.Filename || from.Line > to.Line || to.Offset > len(g.texts[name]) {
		return false
	}
	for line := range strings.Lines(string(g.texts[name][from.Offset:to.Offset])) {
		if code := strings.TrimSpace(line); code != "" && !strings.HasPrefix(code, "//") {
			return false
		}
	}
	return true
}

// markerWords maps a key of a CRD to the words in the names of the markers that set it.
var markerWords = map[string][]string{
	schema.Validations: {"XValidation", "OneOf", "immutable"}, schema.ListType: {"listType"}, schema.ListMapKeys: {"listMapKey"},
	schema.MapType: {"mapType", "structType"}, schema.Embedded: {"EmbeddedResource"}, schema.IntOrString: {"IntOrString"},
	schema.PreserveUnknown: {"PreserveUnknownFields"}, "type": {":Type", "Schemaless"},
	"additionalPrinterColumns": {"printcolumn"}, "subresources": {"subresource"}, "selectableFields": {"selectablefield"},
	"names": {"kubebuilder:resource"}, "scope": {"kubebuilder:resource"}, "annotations": {"metadata"}, "labels": {"metadata"},
	"deprecationWarning": {"deprecatedversion"},
}

func (g *generator) origin(kind runtimeschema.GroupKind, object map[string]any, path diag.Path) token.Pos {
	version := diag.Keys("spec", "versions").Index(0)
	if len(path) >= len(version) && path[1].Key == "versions" {
		version = path[:len(version)]
	}
	root := g.typeOfVersion(kind, version.Key("name").Text(object))
	sites, rest := []site{{ident: root}}, path
	if i := slices.Index(path, diag.Step{Key: "openAPIV3Schema"}); i >= 0 {
		place := schema.Split(path[i+1:])
		sites = g.sitesOf(root, place.Owner)
		rest = place.Rest
	}
	// Of the markers that could have set the key, prefer one that spells the value.
	var words []string
	for _, step := range rest {
		words = append(words, markerWords[step.Key]...)
		isSchemaKeyword := len(rest) < len(path) && step == rest[0]
		if markerWords[step.Key] == nil && isSchemaKeyword {
			words = append(words, step.Key)
		}
	}
	value := path.Text(object)
	// The whole value comes first, since one rule may be a part of another.
	for _, mention := range []string{strconv.Quote(value), "`" + value + "`", strings.Trim(strconv.Quote(value), `"`), value, ""} {
		for _, candidates := range [][]string{words, {schemaMarker, overlayMarker, nameMarker, generateNameMarker}} {
			for _, at := range sites {
				if mention == "" && at != sites[0] && len(words) == 0 {
					continue // nothing ties the finding to this site
				}
				matches := func(text string) bool { return strings.Contains(text, mention) && nameHasAny(text, candidates) }
				if position, found := g.markerAt(at, matches); found {
					return position
				}
			}
		}
	}
	position, _ := g.commentsAt(sites[0])
	return position
}

// nameHasAny reports whether a marker's name contains one of the words, in any case.
func nameHasAny(marker string, words []string) bool {
	name, _, _ := strings.Cut(strings.ToLower(marker), "=")
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, strings.ToLower(word)) })
}

// overlayMarkers are those that add constraints to the schema below their site.
var overlayMarkers = []string{overlayMarker, overlayTypeMarker, nameMarker, generateNameMarker}

// maxSites ends the search in a cycle of named types.
const maxSites = 16

// sitesOf returns the field and types that make up the node at a schema path,
// and after them those on the way there that carry an overlay.
func (g *generator) sitesOf(root tools.TypeIdent, path diag.Path) []site {
	sites := []site{{ident: root}}
	overlays := []site{}
	current := g.parser.Schemata[root]
	pkg := root.Package
	for len(path) > 0 {
		for _, at := range sites {
			values := g.markersAt(at)
			if slices.ContainsFunc(overlayMarkers, func(name string) bool { return values.Get(name) != nil }) {
				overlays = append(overlays, at)
			}
		}
		if path[0].Key == schema.Properties {
			field, s, found := g.findField(sites[len(sites)-1].ident, path[1].Key)
			if !found || sites[len(sites)-1].field != nil {
				break
			}
			sites = []site{field}
			current = s
			pkg = field.ident.Package
			path = path[2:]
		} else if inner := element(&current); inner != nil {
			current, path = *inner, path[1:]
		} else {
			break
		}
		for len(sites) < maxSites {
			ident, found := g.referent(&current, pkg)
			if !found {
				break
			}
			if g.parser.Types[ident] != nil {
				sites = append(sites, site{ident: ident})
			}
			current = g.parser.Schemata[ident]
			pkg = ident.Package
		}
	}
	for i := 0; i < len(sites) && len(sites) < maxSites; i++ {
		sites = append(sites, g.inlinedBy(sites[i])...)
	}
	return append(sites, overlays...)
}

// inlinedBy returns the fields that a struct inlines, and their types.
func (g *generator) inlinedBy(owner site) (sites []site) {
	for _, m := range g.membersOf(owner.ident) {
		if s, found := m.in(new(g.parser.Schemata[owner.ident])); found && m.inline >= 0 && owner.field == nil {
			sites = append(sites, site{owner.ident, m.FieldInfo})
			if ident, isType := g.referent(&s, owner.ident.Package); isType {
				sites = append(sites, site{ident: ident})
			}
		}
	}
	return sites
}

// findField looks for a JSON field in a struct and in those that it inlines.
func (g *generator) findField(owner tools.TypeIdent, name string, inlinedBy ...tools.TypeIdent) (site, props, bool) {
	inlinedBy = append(slices.Clip(inlinedBy), owner)
	for _, m := range g.membersOf(owner) {
		s, found := m.in(new(g.parser.Schemata[owner]))
		if found && m.name == name {
			return site{owner, m.FieldInfo}, s, true
		}
		if inlined, isType := g.referent(&s, owner.Package); isType && m.inline >= 0 && !slices.Contains(inlinedBy, inlined) {
			if at, s, found := g.findField(inlined, name, inlinedBy...); found {
				return at, s, true
			}
		}
	}
	return site{}, props{}, false
}
