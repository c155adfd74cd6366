package render

import (
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/helm"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A Memo keeps what one rendering of a checkout found for the next, while the files are unchanged.
// It is for one set of settings, and for one rendering at a time. A nil Memo keeps nothing.
type Memo struct {
	stampOf   func(inTree string) source.Stamp
	outputs   sync.Map // keptOutput by the root's key
	fruitless sync.Map // source.Stamp by searchKey
}

type keptOutput struct {
	output *trace.Output
	render diag.Render
	stamps map[string]source.Stamp
}

type searchKey struct{ inTree, topic string }

func (m *Memo) begin(top string, snapshot *source.Snapshot) {
	if m != nil {
		m.stampOf = func(inTree string) source.Stamp {
			return snapshot.Stamp(filepath.Join(top, filepath.FromSlash(inTree)))
		}
	}
}

// unlessFruitless searches a file, unless that found nothing in the same text before. A topic stands for one search.
func (m *Memo) unlessFruitless(inTree, topic string, search func() (hasFound bool)) {
	if m == nil {
		search()
		return
	}
	key, stamp := searchKey{inTree, topic}, m.stampOf(inTree)
	if kept, _ := m.fruitless.Load(key); kept != stamp && !search() {
		m.fruitless.Store(key, stamp)
	}
}

// build builds a root, unless it depends on its files alone and none has changed.
func (m *Memo) build(root *root, view *tree.View, walked []string) *trace.Output {
	if m == nil || !root.readsOnlyFiles {
		return root.build()
	}
	key := string(root.render.Tool) + "\x00" + root.render.Key
	if kept, isKept := m.outputs.Load(key); isKept && m.areCurrent(kept.(keptOutput).stamps) {
		root.render = kept.(keptOutput).render
		return new(*kept.(keptOutput).output)
	}
	m.outputs.Delete(key)
	output := root.build()
	isFetched := func(file string) bool { return isBelow(tree.Fetched, file) }
	// The store must learn in each check who asks for a download.
	if slices.ContainsFunc(output.Files, isFetched) {
		return output
	}
	files := slices.Clone(output.Files)
	for _, file := range output.Files {
		if path.Base(file) == helm.FileName { // a template can read any file of its chart
			for _, entry := range view.Files(path.Dir(file)) {
				files = append(files, entry.InTree)
			}
		}
	}
	if output.Faults != nil { // it may lack a file in any directory
		for _, file := range walked {
			files = append(files, path.Dir(file))
		}
	}
	stamps := map[string]source.Stamp{}
	for _, file := range files {
		// A directory's stamp shows that a file was added.
		for ; file != "."; file = path.Dir(file) {
			stamps[file] = m.stampOf(file)
		}
		stamps["."] = m.stampOf(".")
	}
	m.outputs.Store(key, keptOutput{new(*output), root.render, stamps})
	return output
}

func (m *Memo) areCurrent(stamps map[string]source.Stamp) bool {
	for file, stamp := range stamps {
		if m.stampOf(file) != stamp {
			return false
		}
	}
	return true
}
