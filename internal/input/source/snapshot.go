package source

import (
	"hash/maphash"
	"os"
	"path/filepath"
	"sync"
)

// A Snapshot is the files as an editor has them at one moment: the disk, and some texts that are not saved.
// A nil Snapshot is the disk alone. It is safe for concurrent use.
type Snapshot struct {
	dir    string
	texts  map[string][]byte
	stamps sync.Map // Stamp by absolute path
}

// NewSnapshot takes the directory that relative paths start from, and texts by absolute path.
func NewSnapshot(dir string, texts map[string][]byte) *Snapshot {
	return &Snapshot{dir: dir, texts: texts}
}

// Saved returns a snapshot of the disk alone.
func (s *Snapshot) Saved() *Snapshot { return NewSnapshot(s.dir, nil) }

func (s *Snapshot) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.dir, path)
}

// Unsaved returns the editor's text of a file, if it has one.
func (s *Snapshot) Unsaved(path string) (text []byte, isOpen bool) {
	if s == nil {
		return nil, false
	}
	text, isOpen = s.texts[s.absolute(path)]
	return text, isOpen
}

// UnsavedIn names the files of a directory that the editor has a text for, in no order.
func (s *Snapshot) UnsavedIn(dir string) (names []string) {
	if s == nil {
		return nil
	}
	dir = s.absolute(dir)
	for path := range s.texts {
		if filepath.Dir(path) == dir {
			names = append(names, filepath.Base(path))
		}
	}
	return names
}

// File returns the file of a name.
func (s *Snapshot) File(name string) *File {
	if text, isOpen := s.Unsaved(name); isOpen {
		return Bytes(name, text)
	}
	return &File{Name: name}
}

// A Stamp changes when a file does. That of a missing file is zero.
type Stamp struct {
	size, modified int64
	sum            uint64
}

var stampSeed = maphash.MakeSeed()

// Stamp returns that of a file or directory, as it was when the snapshot was first asked.
func (s *Snapshot) Stamp(path string) (stamp Stamp) {
	path = s.absolute(path)
	if known, isKnown := s.stamps.Load(path); isKnown {
		return known.(Stamp)
	}
	if text, isOpen := s.texts[path]; isOpen {
		stamp = Stamp{size: int64(len(text)), sum: maphash.Bytes(stampSeed, text)}
	} else if info, err := os.Stat(path); err == nil {
		stamp = Stamp{size: info.Size(), modified: info.ModTime().UnixNano()}
	}
	known, _ := s.stamps.LoadOrStore(path, stamp)
	return known.(Stamp)
}
