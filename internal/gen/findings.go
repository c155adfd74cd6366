package gen

import (
	"cmp"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

func (g *generator) report(at token.Pos, finding diag.Finding) {
	file, position := g.position(at)
	finding.Position = position
	finding.Fixable = false
	g.Findings = append(g.Findings, Finding{file, finding})
}

func (g *generator) position(at token.Pos) (string, diag.Position) {
	return g.place(g.files.Position(at))
}

func (g *generator) place(at token.Position) (string, diag.Position) {
	name := relative(at.Filename)
	if g.texts[name] == nil {
		g.texts[name], _ = os.ReadFile(name) // without it there is just no excerpt
	}
	return name, source.PositionIn(g.texts[name], at.Line, at.Column)
}

// relative shortens a path below the working directory.
func relative(path string) string {
	if here, err := os.Getwd(); err == nil {
		if short, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(short) {
			return short
		}
	}
	return path
}

var errorPosition = regexp.MustCompile(`^(.*?):(\d+)(?::(\d+))?$`)

func (g *generator) reportLoadErrors() { g.Findings = append(g.Findings, g.loadErrors()...) }

func (g *generator) hasLoadErrors() bool { return len(g.loadErrors()) > 0 }

// loadErrors returns what controller-gen would fail on.
func (g *generator) loadErrors() (findings []Finding) {
	visitPackages(g.roots, func(pkg *packages.Package) {
		for _, err := range pkg.Errors {
			// Only what CRDs need is type-checked, so type errors are expected.
			if err.Kind == packages.TypeError {
				continue
			}
			at := token.Position{Filename: strings.TrimSuffix(err.Pos, ":-"), Line: 1, Column: 1}
			if match := errorPosition.FindStringSubmatch(err.Pos); match != nil {
				at.Filename = match[1]
				at.Line, _ = strconv.Atoi(match[2])
				at.Column, _ = strconv.Atoi(cmp.Or(match[3], "1"))
			} else if len(pkg.GoFiles) > 0 {
				at.Filename = pkg.GoFiles[0]
			}
			cause := servererr.GoTypeCauseOf(err.Msg)
			if cause == servererr.GoTextMarshaler && g.isInReplacedType(at) {
				continue
			}
			finding := diag.Errorf(diag.GoType, nil, "%s", err.Msg)
			switch cause {
			case servererr.GoFloat:
				finding.Repair = "or give the schema yourself, as in +" + schemaMarker + "=`{type: number}`"
			case servererr.GoGeneric:
				finding.Message = "no schema can be derived from a generic type"
				fallthrough
			case servererr.GoUnsupported:
				finding.Repair = "give the schema yourself, as in +" + schemaMarker + "=`{type: string}`"
			}
			file, position := g.place(at)
			if errorPosition.MatchString(err.Pos) && strings.HasPrefix(position.Excerpt.Marked, "//") {
				finding.Rule = diag.GoMarker
				if strings.Contains(position.Excerpt.Marked, "+crdsmith:") && strings.Contains(position.Excerpt.Marked, "={") {
					finding.Repair = "put the YAML in backquotes"
				}
			}
			finding.Position = position
			findings = append(findings, Finding{file, finding})
		}
	})
	return findings
}

// isInReplacedType reports whether a position lies in a type whose schema a marker replaces.
func (g *generator) isInReplacedType(at token.Position) bool {
	for ident := range g.replaced {
		spec := g.parser.Types[ident].RawSpec
		from := g.files.Position(spec.Pos())
		to := g.files.Position(spec.End())
		if from.Filename == at.Filename && from.Line <= at.Line && at.Line <= to.Line {
			return true
		}
	}
	return false
}

// finishFindings drops what is silenced, and leaves one finding for a fault in a type that is used in many places.
func (g *generator) finishFindings() {
	silencers := map[string]silencer{}
	for name, text := range g.texts {
		silencers[name] = newSilencer(string(text))
	}
	g.Findings = slices.DeleteFunc(g.Findings, func(f Finding) bool {
		isIgnored := slices.Contains(g.Ignore, f.Rule) || silencers[f.File].silences(f.Rule, f.Line)
		return isIgnored && (f.Severity == diag.Warning || f.Rule == diag.UnknownMarker)
	})
	samePlace := func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(a.File, b.File),
			a.Line-b.Line,
			a.Column-b.Column,
			cmp.Compare(a.Severity, b.Severity),
			cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Path.Last(), b.Path.Last()),
		)
	}
	slices.SortFunc(g.Findings, func(a, b Finding) int {
		return cmp.Or(samePlace(a, b), len(a.Message)-len(b.Message), cmp.Compare(a.Message, b.Message))
	})
	g.Findings = slices.CompactFunc(g.Findings, func(a, b Finding) bool { return samePlace(a, b) == 0 })
}
