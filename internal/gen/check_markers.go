package gen

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// otherGenerators are the markers under kubebuilder: that are not about CRDs.
var otherGenerators = []string{
	"kubebuilder:object:root", "kubebuilder:object:generate", "kubebuilder:rbac", "kubebuilder:webhook", "kubebuilder:webhookconfiguration",
	"kubebuilder:ac", "kubebuilder:scaffold", "kubebuilder:docs-gen",
}

var markerName = regexp.MustCompile(`^\+([A-Za-z][\w-]*)((?::[\w-]+)+)`)

func markerText(comment *ast.Comment) string { return strings.TrimSpace(comment.Text[len("//"):]) }

// checkMarkers finds the markers that controller-gen would pass over in silence.
func (g *generator) checkMarkers(roots []*loader.Package) {
	known := slices.Clone(otherGenerators)
	for _, definition := range g.parser.Collector.AllDefinitions() {
		known = append(known, definition.Name)
	}
	for _, root := range roots {
		// It is nil if a marker cannot be parsed, which is reported as a fault in loading.
		attached, _ := g.parser.Collector.MarkersInPackage(root)
		for _, file := range root.Syntax {
			for _, group := range file.Comments {
				for _, comment := range group.List {
					if definition := g.checkMarker(comment, known); definition != nil && attached != nil {
						g.checkPlace(comment, definition.Name, attached[holderAfter(file, comment.Pos())])
					}
				}
			}
		}
	}
}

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
// below it, or that another of its name overrules.
func (g *generator) checkPlace(comment *ast.Comment, name string, below markers.MarkerValues) {
	if g.parser.Collector.Lookup(markerText(comment), markers.DescribesPackage) != nil {
		return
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
				return
			}
			places = append(places, target.String())
		}
	}
	finding := diag.Warningf(diag.GoMarker, nil, "+%s has no effect here", name).WithRepair("put it in the comment right above a %s", strings.Join(places, " or "))
	if strings.HasPrefix(name, "crdsmith:") {
		finding.Severity = diag.Error
	}
	g.report(comment.Pos(), finding)
}

// checkNameMarkers reports limits on the root metadata of a type that is no kind.
func (g *generator) checkNameMarkers(roots []*loader.Package, kinds []schema.GroupKind) {
	for ident, info := range g.parser.Types {
		for _, name := range []string{nameMarker, generateNameMarker} {
			kind := schema.GroupKind{Group: g.parser.GroupVersions[ident.Package].Group, Kind: ident.Name}
			if info.Markers.Get(name) != nil && slices.Contains(roots, ident.Package) && !slices.Contains(kinds, kind) {
				g.report(g.namedMarkerAt(site{ident: ident}, name, ""), diag.Errorf(diag.GoMarker, nil, "+%s has no effect here, since %s is no kind", name, ident.Name).
					WithRepair("move it to the kind, or limit an embedded object's metadata with +%s", overlayMarker))
			}
		}
	}
}

// checkMarker returns the definition of a known marker for CRDs, or nil.
func (g *generator) checkMarker(comment *ast.Comment, known []string) *markers.Definition {
	text := markerText(comment)
	match := markerName.FindStringSubmatch(text)
	if match == nil || !strings.HasPrefix(comment.Text, "//") {
		return nil
	}
	name := match[1] + match[2]
	_, isOurs := prose.Closest(match[1], []string{"kubebuilder", "crdsmith"})
	isForOtherGenerator := slices.ContainsFunc(otherGenerators, func(other string) bool { return strings.HasPrefix(name+":", other+":") })
	if !isOurs || isForOtherGenerator {
		return nil
	}
	for _, target := range []markers.TargetType{markers.DescribesType, markers.DescribesField, markers.DescribesPackage} {
		if definition := g.parser.Collector.Lookup(text, target); definition != nil {
			g.checkArgument(comment, definition)
			return definition
		}
	}
	finding := diag.Errorf(diag.UnknownMarker, nil, "+%s is not a marker, so it would have no effect", name)
	if similar := closestMarker(name, known); similar != "" {
		finding.Repair = "did you mean +" + similar + "?"
	} else if slices.Contains(known, name) {
		finding.Repair = "write its argument right after = or :"
	} else {
		// It may belong to a tool that is unknown here.
		finding.Severity = diag.Warning
		finding.Repair = `"crdsmith gen --markers" lists them`
		if match[1] == "crdsmith" {
			finding.Severity = diag.Error
		}
	}
	g.report(comment.Pos(), finding)
	return nil
}

// closestMarker compares without the common prefix, which would make all
// names alike, and allows for an argument's name after the last colon.
func closestMarker(name string, known []string) string {
	tail := func(name string) string { return name[strings.LastIndexByte(name, ':')+1:] }
	for _, written := range []string{name, name[:strings.LastIndexByte(name, ':')]} {
		isPrefix := slices.ContainsFunc(known, func(c string) bool { return strings.HasPrefix(c, written+":") })
		if written != name && isPrefix && !slices.Contains(known, written) {
			break // only the last word is wrong, and nothing is close to it
		}
		var near []string
		for _, candidate := range known {
			if _, found := prose.Closest(tail(written), []string{tail(candidate)}); found && candidate != name {
				near = append(near, candidate)
			}
		}
		if best, found := prose.Closest(written, near); found {
			return best
		}
		// The right last word, with a part before it missing.
		slices.Sort(near)
		isShortName := func(c string) bool { return c[0] == written[0] && strings.Count(c, ":") <= 2 }
		if best := slices.IndexFunc(near, isShortName); best >= 0 && strings.Contains(written, ":") {
			return near[best]
		}
	}
	return ""
}

// checkArgument reports the YAML of a marker that is no schema.
func (g *generator) checkArgument(comment *ast.Comment, definition *markers.Definition) {
	if !slices.Contains([]string{schemaMarker, overlayMarker, nameMarker, generateNameMarker}, definition.Name) {
		return
	}
	// The collector reports an argument that cannot be parsed at all.
	if value, err := definition.Parse(markerText(comment)); err == nil {
		if _, err := parseSchema(fmt.Sprint(value)); err != nil {
			g.report(comment.Pos(), diag.Errorf(diag.GoMarker, nil, "the argument of +%s %v", definition.Name, err))
		}
	}
}
