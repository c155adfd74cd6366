package repository

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// FindInGit returns the files that a path named in a commit, or none if it did
// not exist. They are copied below scratch, with all that says which files are
// manifests, so that the same ones are passed over as in the work tree.
func FindInGit(ctx context.Context, ref, name, scratch string) ([]*source.File, error) {
	g, inRepository, err := openGit(ctx, name)
	if err != nil {
		return nil, err
	}
	tree, err := g.treeOf(ref)
	if err != nil {
		return nil, fmt.Errorf("the repository of %s has no commit %q; a shallow clone may have to fetch it", name, ref)
	}
	if err := g.export(tree, scratch, func(file string) bool { return isNeeded(file, inRepository) }); err != nil {
		return nil, err
	}
	return findExported(ref, scratch, inRepository)
}

// A GoneFile is a manifest of a commit that the work tree lacks.
type GoneFile struct {
	*source.File
	// InRepository is its name from the top of the repository, with slashes.
	InRepository string
	// GoneFrom names the highest directory that is gone with it, or the file itself.
	GoneFrom string
}

// FindGone returns the manifests that were moved or deleted since a commit,
// anywhere in the repository of a path. They are copied below scratch.
func FindGone(ctx context.Context, ref, name, scratch string) ([]GoneFile, error) {
	g, _, err := openGit(ctx, name)
	if err != nil {
		return nil, err
	}
	tree, err := g.treeOf(ref)
	if err != nil {
		return nil, err
	}
	output, err := g.run(nil, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	top := strings.TrimSuffix(string(output), "\n")
	isGone := func(file string) bool { return !exists(top, filepath.FromSlash(file)) }
	isWanted := func(file string) bool { return isSetting(file) || isManifestName(path.Base(file)) && isGone(file) }
	if err := g.export(tree, scratch, isWanted); err != nil {
		return nil, err
	}
	files, err := findExported(ref, scratch, ".")
	var gone []GoneFile
	for _, file := range files {
		inRepository := strings.TrimPrefix(file.Name, ref+":")
		highest := inRepository
		for path.Dir(highest) != "." && isGone(path.Dir(highest)) {
			highest = path.Dir(highest)
		}
		if isGone(inRepository) {
			gone = append(gone, GoneFile{file, inRepository, highest})
		}
	}
	return gone, err
}

// findExported walks a part of an exported commit, and names its files REF:path.
func findExported(ref, scratch, inRepository string) ([]*source.File, error) {
	copied := filepath.Join(scratch, filepath.FromSlash(inRepository))
	if !exists(copied, "") {
		return nil, nil
	}
	files, err := (&Finder{}).find(copied)
	for _, file := range files {
		relative, _ := filepath.Rel(scratch, file.Name) // it lies below
		file.Path, file.Name = file.Name, ref+":"+filepath.ToSlash(relative)
	}
	return files, err
}

// isSetting reports whether a file says which others are manifests.
func isSetting(file string) bool {
	base := path.Base(file)
	return base == "Chart.yaml" || slices.Contains(kustomizationNames, base)
}

// isNeeded reports whether a walk of target reads the file.
func isNeeded(file, target string) bool {
	isBelow := func(name, dir string) bool { return dir == "." || strings.HasPrefix(name, dir+"/") }
	if isSetting(file) {
		return file == target || isBelow(file, target) || isBelow(target, path.Dir(file))
	}
	return file == target || isBelow(file, target) && isManifestName(path.Base(file))
}
