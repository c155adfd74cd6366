package render

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/helm"
	"github.com/crdsmith/crdsmith/internal/input/render/kustomize"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A survey is what the files say before anything is rendered.
type survey struct {
	chartDirs      []string
	kustomizations map[string]*kustomize.Survey // by directory
	isIncluded     map[string]bool              // by a kustomization
	// deployers are the objects of Flux and Argo CD as they are written.
	deployers []written
	// objects returns the written objects of a kind.
	objects func(kind string) []written
}

// A written object is one that a file holds, without any patch.
type written struct {
	*source.Document
	file string
}

func (r *renderer) look() *survey {
	s := &survey{kustomizations: map[string]*kustomize.Survey{}, isIncluded: map[string]bool{}}
	isChart := map[string]bool{}
	for _, file := range r.Files {
		if path.Base(file) == helm.FileName {
			isChart[path.Dir(file)] = true
		}
	}
	var files []string
	for _, file := range r.Files {
		switch {
		case isInChart(file, isChart):
		case path.Base(file) == helm.FileName:
			s.chartDirs = append(s.chartDirs, path.Dir(file))
		default:
			files = append(files, file)
		}
	}
	isSeen := map[string]bool{}
	for _, file := range files {
		dir := path.Dir(file)
		if isSeen[dir] {
			continue
		}
		isSeen[dir] = true
		k := kustomize.Look(r.view, dir)
		if k == nil {
			continue
		}
		// A walk does not list the one without an extension.
		if _, isFound := slices.BinarySearch(r.Files, k.File); isFound || path.Ext(k.File) == "" {
			s.kustomizations[dir] = k
		}
	}
	for dir, k := range s.kustomizations {
		for _, included := range k.Includes {
			s.isIncluded[included] = s.isIncluded[included] || included != dir
		}
	}
	s.deployers = r.read(files, "", isDeployer, mayHaveDeployer)
	var byKind sync.Map
	s.objects = func(kind string) []written {
		read, _ := byKind.LoadOrStore(kind, sync.OnceValue(func() []written {
			return r.read(files, kind, func(doc *source.Document) bool { return doc.Kind() == kind }, func(text []byte) bool { return mentions(text, kind) })
		}))
		return read.(func() []written)()
	}
	return s
}

// isInChart reports whether a file is a template or part of a subchart.
func isInChart(file string, isChart map[string]bool) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if base := path.Base(dir); (base == "templates" || base == "charts") && isChart[path.Dir(dir)] {
			return true
		}
	}
	return false
}

func mentions(text []byte, word string) bool { return bytes.Contains(text, []byte(word)) }

func mayHaveDeployer(text []byte) bool {
	return mentions(text, "kustomize.toolkit.fluxcd.io/") || mentions(text, "helm.toolkit.fluxcd.io/") || mentions(text, "argoproj.io/") && mentions(text, "Application")
}

// read returns the wanted objects. It decodes only the documents whose text may have one.
// A topic stands for one isWanted.
func (r *renderer) read(files []string, topic string, isWanted func(*source.Document) bool, mayHave func(text []byte) bool) []written {
	found := make([][]written, len(files))
	inParallel(len(files), func(i int) {
		r.memo.unlessFruitless(files[i], topic, func() bool {
			found[i] = r.readFile(files[i], isWanted, mayHave)
			return found[i] != nil
		})
	})
	return slices.Concat(found...)
}

func (r *renderer) readFile(name string, isWanted func(*source.Document) bool, mayHave func(text []byte) bool) (found []written) {
	if !mayHave(r.Tree.Peek(name)) {
		return nil
	}
	file, err := r.Tree.File(name)
	if err != nil {
		return nil
	}
	for _, chunk := range file.Chunks() {
		if !mayHave(chunk.Text) || mentions(chunk.Text, "\nkind: CustomResourceDefinition") {
			continue
		}
		for _, doc := range chunk.Decode() {
			if diag.FirstError(doc.Findings) == nil && isWanted(doc) {
				found = append(found, written{doc, name})
			}
		}
	}
	return found
}

// claims returns the directories of the tree that a written object deploys.
func (r *renderer) claims(d written) (dirs []string) {
	for _, name := range pathsOf(d.Document) {
		if base, exists := r.baseOf(name); exists {
			dirs = append(dirs, path.Join(base, name))
		}
	}
	return dirs
}

// baseOf returns the directory that a deployer's path starts from, and whether that path exists.
func (r *renderer) baseOf(name string) (string, bool) {
	for _, base := range r.Bases {
		if _, _, err := r.Tree.View(base).Resolve(name); err == nil {
			return base, true
		}
	}
	return r.Bases[0], false
}

// inSource returns a deployer's path as one of a view.
func inSource(written string) string { return path.Join(".", strings.TrimLeft(written, "/")) }

func isBelow(dir, name string) bool {
	_, found := tree.Below(dir, name)
	return found
}
