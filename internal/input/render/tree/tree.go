// Package tree reads the files of one repository for the renderers, and nothing outside it.
package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// MaxFileSize bounds each file that a root reads.
const MaxFileSize = 64 << 20

// A Tree is a repository. Its paths start at its top, and have slashes.
// It is safe for concurrent use.
type Tree struct {
	// Kept may hold the content of some files, for Peek. Set it before any use.
	Kept map[string][]byte
	// Snapshot may have an editor's texts. Set it before any use.
	Snapshot *source.Snapshot

	root  *os.Root
	cache *os.Root // nil if there is none
	spell func(path string) string
	files sync.Map // func() (*File, error) by path
	paths sync.Map // by name
}

// Open returns the tree below a directory. spell gives the name that findings use for a path.
func Open(top string, spell func(path string) string) (*Tree, error) {
	root, err := os.OpenRoot(top)
	if err != nil {
		return nil, source.Unreadable(top, err)
	}
	return &Tree{root: root, spell: spell}, nil
}

// Fetched is where a tree shows the cache of downloads. No repository has such a path.
const Fetched = ".git/fetched"

// AddCache shows a directory at Fetched, if it exists. Call it before any use.
func (t *Tree) AddCache(dir string) { t.cache, _ = os.OpenRoot(dir) }

// locate returns the directory that holds a path, and the path in it.
func (t *Tree) locate(path string) (*os.Root, string) {
	if rest, isFetched := Below(Fetched, path); isFetched && t.cache != nil {
		return t.cache, rest
	}
	return t.root, path
}

// Close ends all reading. Files that were read stay usable.
func (t *Tree) Close() error {
	if t.cache != nil {
		defer t.cache.Close()
	}
	return t.root.Close()
}

func (t *Tree) readFile(path string) ([]byte, error) {
	root, path := t.locate(path)
	if text, isOpen := t.Snapshot.Unsaved(filepath.Join(root.Name(), filepath.FromSlash(path))); isOpen {
		return text, nil
	}
	return root.ReadFile(filepath.FromSlash(path))
}

// Name returns a path as the user would spell it.
func (t *Tree) Name(path string) string { return t.spell(path) }

// Note lets PathOf know some files that an earlier tree has read.
func (t *Tree) Note(paths []string) {
	for _, path := range paths {
		t.paths.Store(t.spell(path), path)
	}
}

// PathOf returns the path of a file that was read, given its name.
func (t *Tree) PathOf(name string) (string, bool) {
	path, found := t.paths.Load(name)
	text, _ := path.(string)
	return text, found
}

// Stat follows links, as long as they stay in the tree.
func (t *Tree) Stat(path string) (fs.FileInfo, error) {
	root, path := t.locate(path)
	info, err := root.Stat(filepath.FromSlash(path))
	if errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) {
		err = fs.ErrNotExist
	}
	return info, err
}

// IsDir reports whether a path is a directory.
func (t *Tree) IsDir(path string) bool {
	info, err := t.Stat(path)
	return err == nil && info.IsDir()
}

// IsFile reports whether a path is a regular file.
func (t *Tree) IsFile(path string) bool {
	info, err := t.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// ReadDir returns the entries of a directory, sorted by name.
func (t *Tree) ReadDir(path string) ([]fs.DirEntry, error) {
	root, path := t.locate(path)
	return fs.ReadDir(root.FS(), path)
}

// File reads a file, once.
func (t *Tree) File(path string) (*File, error) {
	read, known := t.files.Load(path)
	if !known {
		read, _ = t.files.LoadOrStore(path, sync.OnceValues(func() (*File, error) { return t.read(path) }))
	}
	return read.(func() (*File, error))()
}

func (t *Tree) read(path string) (*File, error) {
	info, err := t.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is no regular file")
	case info.Size() > MaxFileSize:
		return nil, fmt.Errorf("it is larger than %d MiB", MaxFileSize>>20)
	}
	data, err := t.readFile(path)
	if err != nil {
		return nil, err
	}
	file := NewFile(path, t.spell(path), data)
	t.paths.Store(file.Name, path)
	return file, nil
}

// A File is a file of a tree, in memory.
type File struct {
	*source.File
	InTree string // its path
	Data   []byte
	// Chunks splits it into YAML documents, once.
	Chunks func() []*source.Chunk
}

// NewFile returns a file with the given path, name and content.
func NewFile(path, name string, data []byte) *File {
	file := &File{File: source.Bytes(name, data), InTree: path, Data: data}
	file.KeepsLists = true
	file.Chunks = sync.OnceValue(func() (chunks []*source.Chunk) {
		for chunk, err := range file.File.Chunks() {
			if err == nil { // reading from memory does not fail
				chunks = append(chunks, chunk)
			}
		}
		return chunks
	})
	return file
}

// Start returns the file's first line as a place.
func (f *File) Start() source.Trail {
	return source.Trail{File: f.Name, Position: source.PositionIn(f.Data, 1, 1)}
}

// Peek returns the content of a file without keeping it, or nil. Whoever needs the file reports a failure.
func (t *Tree) Peek(path string) []byte {
	if data, isKept := t.Kept[path]; isKept {
		return data
	}
	info, err := t.Stat(path)
	if err != nil || info.Size() > MaxFileSize {
		return nil
	}
	data, _ := t.readFile(path)
	return data
}
