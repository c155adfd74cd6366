package kustomize

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// A fileSystem is all that kustomize sees: the kustomizations of a plan with
// some of their steps, the marked documents, and the view's other files.
type fileSystem struct {
	filesys.FileSystem // empty, for the methods that a build does not call
	plan               *Plan
	kustomizations     map[string]*types.Kustomization // by directory
}

// top is where the view lies for kustomize.
const top = "/repository"

func (p *Plan) fileSystem(steps []step) *fileSystem {
	f := &fileSystem{filesys.MakeFsInMemory(), p, map[string]*types.Kustomization{}}
	for dir, l := range p.layers {
		f.kustomizations[dir] = new(l.header)
	}
	for _, s := range steps {
		s.add(f.kustomizations[s.layer.dir])
	}
	return f
}

func inView(name string) string {
	rest, isInside := strings.CutPrefix(path.Clean(filepath.ToSlash(name))+"/", top+"/")
	if !isInside {
		return ".."
	}
	return path.Clean(rest)
}

func (f *fileSystem) IsDir(name string) bool { return f.kustomizations[inView(name)] != nil }

func (f *fileSystem) Exists(name string) bool {
	_, err := f.ReadFile(name)
	return err == nil || f.IsDir(name)
}

func (f *fileSystem) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	name = filepath.Clean(name)
	switch {
	case f.IsDir(name):
		return filesys.ConfirmedDir(name), "", nil
	case f.Exists(name):
		return filesys.ConfirmedDir(filepath.Dir(name)), filepath.Base(name), nil
	}
	return "", "", fs.ErrNotExist
}

var errIsDirectory = errors.New("it is a directory")

func (f *fileSystem) ReadFile(name string) ([]byte, error) {
	name = inView(name)
	dir, base := path.Dir(name), path.Base(name)
	switch k := f.kustomizations[dir]; {
	case f.kustomizations[name] != nil:
		return nil, errIsDirectory
	case f.plan.marked[base] != nil:
		return f.plan.marked[base], nil
	case k != nil && base == konfig.DefaultKustomizationFileName():
		return yaml.Marshal(k)
	case k != nil && slices.Contains(konfig.RecognizedKustomizationFileNames(), base):
		return nil, fs.ErrNotExist
	}
	file, err := f.plan.View.File(name)
	if err != nil {
		return nil, err
	}
	return file.Data, nil
}
