package remote

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/cache"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// FileName is the one file in the download of a URL, and that of a cluster's CRDs.
// PoliciesName holds a cluster's policies and Namespaces.
const (
	FileName     = "manifests.yaml"
	PoliciesName = "policies.yaml"
)

// CacheDir returns the directory that holds a folder for each download. A folder that exists is whole.
func CacheDir() (string, error) {
	top, err := cache.Top()
	return filepath.Join(top, "sources"), err
}

// A Store finds sources, and notes which ones were asked for. It is safe for concurrent use.
type Store struct {
	Lock Lock
	Dir  string // of the cache

	mutex      sync.Mutex
	wants      map[Source]*Want
	unresolved []diag.Finding
}

// A Want is a source that was asked for.
type Want struct {
	Request
	// At is the first of the places that ask, and in the user's own files if any is.
	At diag.Related
}

// A State says how far a source has been fetched.
type State int

// The states.
const (
	Unpinned State = iota
	Uncached
	Cached
)

// State returns a source's pin, if it has one.
func (s *Store) State(source Source) (Pin, State) {
	pin, isPinned := s.Lock[source]
	if !isPinned {
		return Pin{}, Unpinned
	}
	if _, err := os.Stat(filepath.Join(s.Dir, pin.Folder())); err != nil || s.Dir == "" {
		return pin, Uncached
	}
	return pin, Cached
}

// Find is State for a source that a place asks for.
func (s *Store) Find(request Request, at source.Trail) (Pin, State) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	want := &Want{request, diag.Related{File: at.File, Position: at.Position}}
	if other := s.wants[request.Source()]; other == nil || want.isBefore(other) {
		if s.wants == nil {
			s.wants = map[Source]*Want{}
		}
		s.wants[request.Source()] = want
	}
	return s.State(request.Source())
}

func (w *Want) isBefore(other *Want) bool {
	if IsFetched(w.At.File) != IsFetched(other.At.File) {
		return IsFetched(other.At.File)
	}
	return w.At.File < other.At.File || w.At.File == other.At.File && w.At.Line < other.At.Line
}

// Wants returns what was asked for, sorted.
func (s *Store) Wants() []*Want {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.SortedFunc(maps.Values(s.wants), func(x, y *Want) int { return x.Source().compare(y.Source()) })
}

// NoteUnresolved takes the reason why a place that asks for a source does not tell which.
func (s *Store) NoteUnresolved(reason diag.Finding) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.unresolved = append(s.unresolved, reason)
}

// Unresolved returns those reasons, sorted.
func (s *Store) Unresolved() []diag.Finding {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	byPlace := func(x, y diag.Finding) int { return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Line, y.Line)) }
	return slices.CompactFunc(slices.SortedFunc(slices.Values(s.unresolved), byPlace), func(x, y diag.Finding) bool { return byPlace(x, y) == 0 })
}

// NameOf spells a path in the cache for findings.
func (s *Store) NameOf(folder, rest string) string {
	name := folder
	for _, pin := range s.Lock {
		// Two sources may have the same content.
		if pin.Folder() == folder && (name == folder || pin.Name() < name) {
			name = pin.Name()
		}
	}
	return strings.TrimSuffix(namePrefix+name+nameSeparator+rest, nameSeparator)
}

// File returns a file of a download.
func (s *Store) File(pin Pin, name string) *source.File {
	return &source.File{Name: s.NameOf(pin.Folder(), name), Path: filepath.Join(s.Dir, pin.Folder(), name)}
}

// PathOf returns where the file lies that NameOf has spelt, or the name itself.
func (s *Store) PathOf(name string) string {
	for _, pin := range s.Lock {
		if rest, isOwn := strings.CutPrefix(name, s.NameOf(pin.Folder(), "")+nameSeparator); isOwn {
			return filepath.Join(s.Dir, pin.Folder(), filepath.FromSlash(rest))
		}
	}
	return name
}
