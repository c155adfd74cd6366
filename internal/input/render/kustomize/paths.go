package kustomize

import (
	"errors"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// remoteEntry matches all that kustomize would download or clone.
var remoteEntry = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@[^/]*[:/]|(github\.com|gitlab\.com|bitbucket\.org)[:/])`)

// resolve returns the path in the view that an entry names, unless that cannot be used.
func (p *Plan) resolve(l *layer, entry source.Origin, written string) (name string, isDir, ok bool) {
	name = path.Join(l.dir, written)
	inTree, isDir, err := p.View.Resolve(name)
	switch {
	case path.IsAbs(written):
		p.fail(trace.Skipf(placeOf(entry), "%s is an absolute path", written))
	case err != nil && remoteEntry.MatchString(written):
		p.fail(trace.Skipf(placeOf(entry), "%s would have to be downloaded", remote.Redact(written)))
	case (isDir || errors.Is(err, fs.ErrNotExist)) && p.isInAbsentSubmodule(name):
		p.fail(trace.Skipf(placeOf(entry), "%s lies in a submodule that is not checked out", written).WithRepair("run: git submodule update --init"))
	case errors.Is(err, fs.ErrNotExist) && p.IsIgnored != nil && p.IsIgnored(inTree):
		p.fail(trace.Skipf(placeOf(entry), "%s does not exist, and git ignores it, so something else has to write it", written))
	case errors.Is(err, fs.ErrNotExist) && strings.Contains(written, "${"):
		p.fail(trace.Skipf(placeOf(entry), "the path %s holds a variable", written))
	case errors.Is(err, fs.ErrNotExist):
		p.fail(WithSimilarName(trace.Unreadable(placeOf(entry), written, err), p.View, name, written))
		// What was likely meant feeds this root, and would give further errors if it were judged alone.
		if similar, found := similarName(p.View, name); found {
			name = path.Join(path.Dir(name), similar)
			return name, p.View.IsDir(name), true
		}
	case err != nil:
		p.fail(trace.Unreadable(placeOf(entry), written, err))
	default:
		return name, isDir, true
	}
	return "", false, false
}

// isInAbsentSubmodule reports whether a path leads into an empty directory, which git makes only for a submodule.
func (p *Plan) isInAbsentSubmodule(name string) bool {
	if !p.View.Tree.IsFile(".gitmodules") {
		return false
	}
	for !p.View.IsDir(name) && name != path.Dir(name) {
		name = path.Dir(name)
	}
	return len(p.View.List(name)) == 0
}

// WithSimilarName suggests a neighbour of a path that does not exist, if one is spelt nearly the same.
func WithSimilarName(fault diag.Finding, view *tree.View, name, written string) diag.Finding {
	if similar, found := similarName(view, name); found {
		return fault.WithRepair("did you mean %q?", path.Join(path.Dir(written), similar))
	}
	return fault
}

func similarName(view *tree.View, name string) (similar string, found bool) {
	var siblings []string
	for _, sibling := range view.List(path.Dir(name)) {
		siblings = append(siblings, path.Base(sibling.Path))
	}
	return prose.Closest(path.Base(name), siblings)
}

// file reads a file that an entry names, or returns nil.
func (p *Plan) file(l *layer, entry source.Origin, written string) *tree.File {
	name, isDir, ok := p.resolve(l, entry, written)
	if !ok {
		return nil
	}
	if isDir {
		p.fail(trace.Errorf(placeOf(entry), "%s is a directory, and must be a file", written))
		return nil
	}
	file, err := p.View.File(name)
	if err != nil {
		p.fail(trace.Unreadable(placeOf(entry), written, err))
		return nil
	}
	if _, isBelow := tree.Below(l.dir, name); !isBelow && !p.Unrestricted {
		p.output.Warnings = append(p.output.Warnings, trace.Warningf(placeOf(entry),
			"%s is not in or below this kustomization's directory, which kustomize refuses without --load-restrictor LoadRestrictionsNone", written))
	}
	p.output.Files = append(p.output.Files, file.InTree)
	return file
}
