package explain

import (
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/prose"
)

const (
	searchDepth = 3 // levels below an object in which to look for a misplaced field
	fewFields   = 8 // so many can be listed in place of a suggestion
)

// An Outline tells which fields a schema or a Go type declares.
type Outline interface {
	// Fields returns the names of an object's declared fields.
	Fields() []string
	// Child returns the outline of a field, a map's value or a list's item,
	// or nil if there is no such thing.
	Child(step diag.Step) Outline
}

// Unknown describes a field that the outline does not declare. If the field
// seems to be another one, misspelt or misplaced, meant is that one's path.
func Unknown(doc *source.Document, root Outline, path diag.Path) (finding diag.Finding, meant diag.Path) {
	finding = diag.Errorf(diag.UnknownField, path, "%s is not a known field", path).At(diag.AtKey)
	parent, name := path.Parent(), path.Last()
	chain := []Outline{root}
	for _, step := range parent {
		next := chain[len(chain)-1].Child(step)
		if next == nil {
			return finding, nil
		}
		chain = append(chain, next)
	}
	here := chain[len(parent)]
	fields := here.Fields()

	if typed, unquoted := doc.Unquoted(path, diag.AtKey); unquoted && typed != name {
		finding.Message += ": YAML reads the key " + typed + " as " + name
		if slices.Contains(fields, typed) {
			finding.Replacement = typed
		}
		return finding.WithRepair("quote it: %q", typed), parent.Key(typed)
	}
	similar, distance := prose.Nearest(name, fields)
	if distance > min(1, prose.Tolerance(name)) {
		if home := findHome(chain, parent, name); home != nil {
			finding.Mistaken = true
			return finding.WithRepair("it belongs at %s", home), home
		}
	}
	first, rest, dotted := strings.Cut(name, ".")
	switch {
	case distance <= prose.Tolerance(name):
		finding.Mistaken = true
		if only, isCertain := prose.OnlyClosest(name, fields); isCertain && only == similar {
			finding.Replacement = only
		}
		return finding.WithRepair("did you mean %q?", similar), parent.Key(similar)
	case dotted && slices.Contains(fields, first):
		return finding.WithRepair("a dot does not nest keys: write %s under %s", rest, first), nil
	case len(fields) == 0:
		return finding.WithRepair("the schema of %s declares no fields, so it can hold none", prose.Subject(parent)), nil
	case len(fields) <= fewFields:
		return finding.WithRepair("%s takes %s", prose.Subject(parent), prose.List(slices.Sorted(slices.Values(fields)), "and")), nil
	}
	return finding.WithRepair("remove it"), nil
}

// findHome looks for a field of that name where a slip in indentation would
// put it: just below the parent, above it, deeper down, or beside it.
func findHome(chain []Outline, parent diag.Path, name string) diag.Path {
	depth := len(parent)
	if home := findBelow(chain[depth], parent, name, 1); home != nil {
		return home
	}
	for up := depth - 1; up >= max(depth-searchDepth, 0); up-- {
		if slices.Contains(chain[up].Fields(), name) {
			return parent[:up].Key(name)
		}
	}
	if home := findBelow(chain[depth], parent, name, searchDepth); home != nil || depth == 0 {
		return home
	}
	return findBelow(chain[depth-1], parent.Parent(), name, 1)
}

// findBelow searches level by level, and gives up where several places fit.
func findBelow(top Outline, at diag.Path, name string, depth int) diag.Path {
	type place struct {
		outline Outline
		fields  []string
		path    diag.Path
	}
	level := []place{{top, top.Fields(), at}}
	for range depth {
		var next []place
		var homes []diag.Path
		for _, p := range level {
			for _, field := range p.fields {
				child := p.outline.Child(diag.Step{Key: field})
				if child == nil || len(p.path) == 0 && field == "status" {
					continue
				}
				item := child.Child(diag.Step{IsIndex: true})
				if item != nil {
					child = item
				}
				fields := child.Fields()
				if len(fields) == 0 {
					continue
				}
				path := p.path.Key(field)
				if item != nil {
					path = path.Index(0)
				}
				next = append(next, place{child, fields, path})
				if slices.Contains(fields, name) {
					homes = append(homes, path.Key(name))
				}
			}
		}
		if len(homes) > 1 {
			return nil
		}
		if len(homes) == 1 {
			return homes[0]
		}
		level = next
	}
	return nil
}
