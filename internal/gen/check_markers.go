package gen

import (
	"fmt"
	"go/ast"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// otherGenerators are the markers under kubebuilder: that are not about CRDs.
var otherGenerators = []string{
	"kubebuilder:object:root", "kubebuilder:object:generate", "kubebuilder:rbac", "kubebuilder:webhook", "kubebuilder:webhookconfiguration",
	"kubebuilder:ac", "kubebuilder:scaffold", "kubebuilder:docs-gen",
}

// otherTools are markers of Kubernetes' own generators that look like misspellings of known ones.
var otherTools = []string{"groupGoName"}

var (
	markerName = regexp.MustCompile(`^\+([A-Za-z][\w-]*)((?::[\w-]+)*)`)
	// A comment that would be a marker with a plus right before its name.
	brokenStart = regexp.MustCompile(`^(?:\+\s+([A-Za-z].*)|(kubebuilder:.*))$`)
	targets     = []markers.TargetType{markers.DescribesType, markers.DescribesField, markers.DescribesPackage}
)

func markerText(comment *ast.Comment) string { return strings.TrimSpace(comment.Text[len("//"):]) }

// eachComment visits the line comments of a package.
func eachComment(pkg *loader.Package, visit func(*ast.File, *ast.CommentGroup, *ast.Comment)) {
	pkg.NeedSyntax()
	for _, file := range pkg.Syntax {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if strings.HasPrefix(comment.Text, "//") {
					visit(file, group, comment)
				}
			}
		}
	}
}

func hasValue(values []any, value any) bool {
	return slices.ContainsFunc(values, func(other any) bool { return reflect.DeepEqual(other, value) })
}

// A markerCheck finds the markers that controller-gen would pass over in silence. It
// leaves those of a generator that does not run to the Makefile's line for that one.
type markerCheck struct {
	*generator
	// prefixed has the names under kubebuilder: and crdsmith:, plain all others, and running those of the steps.
	prefixed, plain, running []string
}

func (g *generator) checkMarkers() {
	c := markerCheck{generator: g, prefixed: slices.Clone(otherGenerators)}
	for _, definition := range g.parser.Collector.AllDefinitions() {
		c.running = append(c.running, definition.Name)
	}
	for _, definition := range registryOf(allSteps()).AllDefinitions() {
		if strings.HasPrefix(definition.Name, "kubebuilder:") || strings.HasPrefix(definition.Name, "crdsmith:") {
			c.prefixed = append(c.prefixed, definition.Name)
		} else {
			c.plain = append(c.plain, definition.Name)
		}
	}
	for _, root := range g.roots {
		if g.has("crd") {
			eachComment(root, func(_ *ast.File, _ *ast.CommentGroup, comment *ast.Comment) { g.checkQuotes(comment) })
		}
		// It is nil if a marker cannot be parsed, which is reported as a fault in loading.
		attached, _ := g.parser.Collector.MarkersInPackage(root)
		var parted *ast.CommentGroup // one warning does for all its markers
		eachComment(root, func(file *ast.File, group *ast.CommentGroup, comment *ast.Comment) {
			definition := c.checkMarker(comment)
			if definition == nil || attached == nil || !g.has("crd") {
				return
			}
			// Kubernetes' own generators read the plain markers in more places than controller-gen does.
			if !slices.Contains(c.plain, definition.Name) && !g.checkPlace(comment, definition.Name, attached[holderAfter(file, comment.Pos())]) {
				return
			}
			isForField := g.parser.Collector.Lookup(markerText(comment), markers.DescribesField) != nil
			if isForField && group != parted && g.checkParted(file, group, comment, definition.Name) {
				parted = group
			}
		})
	}
}

// lookup returns the definition of a marker that a step reads, or nil.
func (c markerCheck) lookup(text string) *markers.Definition {
	for _, target := range targets {
		if definition := c.parser.Collector.Lookup(text, target); definition != nil {
			return definition
		}
	}
	return nil
}

// checkMarker returns the definition of a known marker for CRDs, or nil.
func (c markerCheck) checkMarker(comment *ast.Comment) *markers.Definition {
	text := markerText(comment)
	if strings.HasPrefix(strings.TrimPrefix(text, "+"), ignoreMarker) {
		if finding, found := checkIgnored(comment.Text); found {
			c.report(comment.Pos(), finding)
		}
		return nil
	}
	match := markerName.FindStringSubmatch(text)
	if match == nil {
		c.checkStart(comment)
		return nil
	}
	name := match[1] + match[2]
	if slices.ContainsFunc(otherGenerators, func(other string) bool { return strings.HasPrefix(name+":", other+":") }) {
		if slices.Contains(c.running, name) && strings.HasPrefix(text, "+"+name+" ") {
			c.report(comment.Pos(), diag.Warningf(diag.UnknownMarker, nil, "+%s has no effect with a space after it", name).WithRepair("write its arguments right after : or ="))
		}
		return nil
	}
	if slices.Contains(c.running, "kubebuilder:"+match[1]) && c.lookup("+kubebuilder:"+text[len("+"):]) != nil && match[2] != "" {
		c.report(comment.Pos(), diag.Warningf(diag.UnknownMarker, nil, "+%s is not a marker, so it has no effect", match[1]).WithRepair("did you mean +kubebuilder:%s?", match[1]))
		return nil
	}
	if definition := c.lookup(text); definition != nil {
		c.checkArgument(comment, definition)
		return definition
	}
	if _, isOurs := prose.Closest(match[1], []string{"kubebuilder", "crdsmith"}); isOurs && match[2] != "" {
		c.checkPrefixed(comment, name, match[1])
	} else {
		c.checkPlain(comment, name)
	}
	return nil
}

func (c markerCheck) checkStart(comment *ast.Comment) {
	match := brokenStart.FindStringSubmatch(markerText(comment))
	if match == nil {
		return
	}
	if definition := c.lookup("+" + match[1] + match[2]); definition != nil {
		c.report(comment.Pos(), diag.Warningf(diag.UnknownMarker, nil, "this comment is not read as a marker").WithRepair("start it with +%s", definition.Name))
	}
}

func (c markerCheck) checkPrefixed(comment *ast.Comment, name, prefix string) {
	finding := diag.Errorf(diag.UnknownMarker, nil, "+%s is not a marker, so it would have no effect", name)
	isKnownName, similar := slices.Contains(c.prefixed, name), ""
	if !isKnownName {
		similar = closestMarker(name, c.prefixed)
	}
	if similar == "" && !isKnownName {
		// The prefix may be too much, as in +kubebuilder:listType.
		if plain, distance := prose.Nearest(name[strings.LastIndexByte(name, ':')+1:], c.plain); distance == 0 {
			finding.Severity, similar = diag.Warning, plain
		}
	}
	switch {
	case !c.has("crd") && (!slices.Contains(c.running, similar) || c.isKnown(markerText(comment))):
		return
	case strings.HasSuffix(similar, ":UniqueItems"):
		finding.Repair = "write +listType=set, since a CRD cannot have uniqueItems"
	case similar != "" && strings.HasPrefix(name, similar+":") && !strings.Contains(comment.Text, "="):
		finding.Repair = "did you mean +" + similar + "=" + name[len(similar+":"):] + "?"
	case similar != "":
		finding.Repair = "did you mean +" + similar + "?"
	case isKnownName:
		finding.Repair = "write its argument right after = or :"
	default:
		// It may belong to a tool that is unknown here.
		finding.Severity = diag.Warning
		finding.Repair = `"crdsmith gen --markers" lists them`
	}
	switch {
	case prefix == "crdsmith":
		finding.Severity = diag.Error
	case len(c.Steps) > 1 || !c.has("crd"):
		finding.Severity = diag.Warning // a Makefile that controller-gen passes must keep working
	}
	c.report(comment.Pos(), finding)
}

// isKnown reports whether some generator reads the marker.
func (c markerCheck) isKnown(text string) bool {
	name, _, _ := strings.Cut(text[len("+"):], "=")
	return slices.ContainsFunc(c.prefixed, func(known string) bool { return strings.HasPrefix(name+":", known+":") })
}

// checkPlain allows for few slips, since any tool may have a marker without a prefix.
func (c markerCheck) checkPlain(comment *ast.Comment, name string) {
	const longName = 8
	maxSlips := 2
	if len(name) < longName || strings.HasPrefix(name, "k8s:") {
		maxSlips = 1
	}
	similar, distance := prose.Nearest(name, c.plain)
	if distance > min(maxSlips, prose.Tolerance(name)) || !slices.Contains(c.running, similar) || slices.Contains(otherTools, name) {
		return
	}
	finding := diag.Warningf(diag.UnknownMarker, nil, "+%s is not a marker, so it has no effect", name).WithRepair("did you mean +%s?", similar)
	if similar == name {
		finding.Message = "+" + name + " has no effect with this text after it"
		finding.Repair = "write nothing after it but = and an argument"
	}
	c.report(comment.Pos(), finding)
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
