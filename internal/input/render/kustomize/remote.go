package kustomize

import (
	"path"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// mount shows a download below a kustomization, and returns its path from there.
func (p *Plan) mount(l *layer, entry source.Origin, request remote.Request) (string, *diag.Finding) {
	if p.Fetched == nil {
		return "", new(trace.Skipf(placeOf(entry), "%s would have to be downloaded", request.Source()))
	}
	inTree, fault := p.Fetched(request, placeOf(entry))
	if fault != nil {
		return "", fault
	}
	name := "." + path.Base(inTree)
	p.View = p.View.With(tree.Mount{At: path.Join(l.dir, name), InTree: inTree})
	return name, nil
}

// maxNesting ends a download that includes itself, whose path grows each time.
const maxNesting = 2000

// localize returns the local path that stands for a remote entry, and any other as it is.
func (p *Plan) localize(l *layer, entry source.Origin, written string) (_ string, isAtHand bool) {
	if _, _, err := p.View.Resolve(path.Join(l.dir, written)); err == nil || !remoteEntry.MatchString(written) {
		return written, true
	}
	request, within := remote.ParseKustomize(written)
	if len(l.dir) > maxNesting {
		p.fail(trace.Errorf(placeOf(entry), "%s includes itself", request.Source()))
		return "", false
	}
	dir, fault := p.mount(l, entry, request)
	if fault != nil {
		p.fail(*fault)
		return "", false
	}
	local := path.Join(dir, within)
	if _, _, err := p.View.Resolve(path.Join(l.dir, local)); err != nil {
		p.fail(trace.Errorf(placeOf(entry), "%s has no %s", request.Source(), within))
		return "", false
	}
	return local, true
}
