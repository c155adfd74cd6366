package repository

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A place is a directory, with what it inherits from those above it.
type place struct {
	name, absolute string
	ignored        gitignore
	chart          string // the nearest directory with a Chart.yaml
}

type walker struct {
	exclude   Patterns
	leftOut   *LeftOut
	snapshot  *source.Snapshot
	kustomize kustomizations
	files     []*source.File
	absolutes []string // of each file
}

// walk returns the manifests below dir. Like kubectl, it reads a link to a
// file and does not enter a link to a directory.
func (f *Finder) walk(dir string) ([]*source.File, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, source.Unreadable(dir, err)
	}
	w := walker{leftOut: &f.LeftOut, snapshot: f.Snapshot, kustomize: kustomizations{}}
	var top place
	parents, _ := parentsOf(absolute)
	for _, parent := range parents {
		top.absolute = parent
		w.enter(&top)
	}
	// A directory that the user names is read even if a pattern leaves it out.
	if !f.Exclude.cover(absolute) {
		w.exclude = f.Exclude
	}
	top.name, top.absolute, top.ignored = dir, absolute, gitignoreAt(absolute)
	if err := w.walk(top); err != nil {
		return nil, err
	}
	for i, file := range w.files {
		w.kustomize.mark(file, w.absolutes[i])
	}
	markTestInputs(w.files, w.absolutes)
	return w.files, nil
}

// parentsOf lists the directories above dir, outermost first, up to the top
// of the git work tree if there is one.
func parentsOf(dir string) (parents []string, inGit bool) {
	for ; !exists(dir, ".git"); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return parents, false
		}
		parents = slices.Insert(parents, 0, filepath.Dir(dir))
	}
	return parents, true
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// enter notes a directory's chart and kustomization.
func (w *walker) enter(at *place) {
	if exists(at.absolute, "Chart.yaml") {
		at.chart = at.absolute
	}
	w.kustomize.read(w.snapshot, at.absolute)
}

func (w *walker) walk(at place) error {
	entries, err := os.ReadDir(at.name)
	if err != nil {
		return source.Unreadable(at.name, err)
	}
	for _, name := range w.snapshot.UnsavedIn(at.absolute) {
		byName := func(entry fs.DirEntry, name string) int { return strings.Compare(entry.Name(), name) }
		if i, isSaved := slices.BinarySearchFunc(entries, name, byName); !isSaved {
			entries = slices.Insert(entries, i, fs.DirEntry(newFile(name)))
		}
	}
	at.ignored = at.ignored.enter(at.absolute)
	w.enter(&at)
	for _, entry := range entries {
		below := at
		below.name, below.absolute = Join(at.name, entry.Name()), filepath.Join(at.absolute, entry.Name())
		switch {
		case entry.Name() == ".git" || !entry.IsDir() && !isManifestName(entry.Name()):
		case at.ignored.match(below.absolute, entry.IsDir()):
			w.leftOut.ignored = append(w.leftOut.ignored, below.absolute)
		case w.exclude.match(below.absolute, entry.IsDir()):
			w.leftOut.excluded = append(w.leftOut.excluded, below.absolute)
		case entry.IsDir():
			if exists(below.absolute, ".git") {
				below.ignored = gitignoreAt(below.absolute)
			}
			if err := w.walk(below); err != nil {
				return err
			}
		default:
			w.add(below, entry)
		}
	}
	return nil
}

// A newFile is one that an editor has never saved.
type newFile string

func (f newFile) Name() string             { return string(f) }
func (newFile) IsDir() bool                { return false }
func (newFile) Type() fs.FileMode          { return 0 }
func (newFile) Info() (fs.FileInfo, error) { return nil, fs.ErrNotExist }

func (w *walker) add(at place, entry fs.DirEntry) {
	file := w.snapshot.File(at.name)
	file.InDirectory = true
	file.SkipIfRefused = sync.OnceValue(func() *source.Reason { return whyNotAManifest(file) })
	if !entry.Type().IsRegular() {
		if info, err := os.Stat(at.name); err != nil {
			file.Skip = brokenLink
		} else if !info.Mode().IsRegular() {
			return
		}
	}
	if file.Skip == nil && at.chart != "" && strings.HasPrefix(at.absolute, filepath.Join(at.chart, "templates")+string(filepath.Separator)) {
		// A template may be valid YAML by chance, and one without actions is a plain manifest.
		if text, _ := file.ReadText(); strings.Contains(text, "{{") {
			file.Skip = helmTemplate
		}
	}
	if filepath.Dir(at.absolute) == at.chart && strings.HasPrefix(entry.Name(), "values") {
		file.Skip = noObject // values may well have a kind
	}
	w.files, w.absolutes = append(w.files, file), append(w.absolutes, at.absolute)
}

// Join keeps the user's spelling of dir, which filepath.Join would clean.
func Join(dir, name string) string {
	switch {
	case dir == ".":
		return name
	case os.IsPathSeparator(dir[len(dir)-1]):
		return dir + name
	}
	return dir + string(filepath.Separator) + name
}

func isManifestName(name string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".yaml", ".yml", ".json":
		return true
	}
	return false
}
