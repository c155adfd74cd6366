package cli

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// followRenames adds to the old CRDs those that a commit held under another
// path. It goes by their names, since git's own detection misses files that are
// untracked or much changed.
func followRenames(ctx context.Context, ref, scratch string, paths []string, olds, news []*crd.Definition) ([]*crd.Definition, error) {
	for _, target := range paths {
		arrivals := arrivalsIn(target, olds, news)
		if len(arrivals) == 0 {
			continue
		}
		dir, err := os.MkdirTemp(scratch, "")
		if err != nil {
			return nil, err
		}
		gone, err := repository.FindGone(ctx, ref, target, dir)
		if err != nil {
			return nil, err
		}
		moved, err := movedDefinitions(ctx, gone, arrivals)
		if err != nil {
			return nil, err
		}
		isRead := map[string]bool{}
		for _, d := range olds {
			isRead[d.Doc.Chunk.File.Name] = true
		}
		olds = append(olds, slices.DeleteFunc(moved, func(d *crd.Definition) bool { return isRead[d.Doc.Chunk.File.Name] })...)
	}
	return olds, nil
}

// arrivalsIn returns the file, relative to target, of each CRD there that has no old one, by the CRD's name.
func arrivalsIn(target string, olds, news []*crd.Definition) map[string]string {
	arrivals := map[string]string{}
	for _, d := range news {
		if relative, err := filepath.Rel(target, d.Doc.Chunk.File.Name); err == nil && filepath.IsLocal(relative) {
			arrivals[d.Doc.Name()] = filepath.ToSlash(relative)
		}
	}
	for _, d := range olds {
		delete(arrivals, d.Doc.Name())
	}
	return arrivals
}

// movedDefinitions returns the old CRDs of the arrivals, and all others of a
// directory that was renamed, so that one which was lost on the way is noticed.
func movedDefinitions(ctx context.Context, gone []repository.GoneFile, arrivals map[string]string) ([]*crd.Definition, error) {
	files, places := make([]*source.File, len(gone)), map[string]repository.GoneFile{}
	for i, file := range gone {
		files[i], places[file.Name] = file.File, file
	}
	// Most of these files have nothing to do with the paths, so their faults are not reported.
	definitions, _, err := load.Inherited(ctx, files, diag.Warn)
	renamed := map[string]bool{}
	for _, d := range definitions {
		place, relative := places[d.Doc.Chunk.File.Name], arrivals[d.Doc.Name()]
		dir, hasSameLayout := strings.CutSuffix(place.InRepository, "/"+relative)
		if !hasSameLayout {
			dir = path.Dir(place.InRepository)
		}
		isInDirectory := relative != "" && relative != "."
		if isInDirectory && strings.HasPrefix(dir+"/", place.GoneFrom+"/") {
			renamed[dir] = true
		}
	}
	return slices.DeleteFunc(definitions, func(d *crd.Definition) bool {
		for dir := path.Dir(places[d.Doc.Chunk.File.Name].InRepository); dir != "."; dir = path.Dir(dir) {
			if renamed[dir] {
				return false
			}
		}
		return arrivals[d.Doc.Name()] == ""
	}), err
}
