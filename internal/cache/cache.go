// Package cache keeps values between runs, by the content that they depend on.
//
// Nothing here fails: a value that cannot be read is missing, and one that
// cannot be written is lost. Concurrent runs may lose each other's values.
//
// A table is one file, and holds the values for one directory of inputs. Each
// value is encrypted with its key, which is not stored. So damage shows, and
// only someone who has or can guess the inputs can read what was said of them.
package cache

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"sync"
)

// format is the version of the files. Each has a directory of its own.
const format = "1"

// Top returns crdsmith's directory in the user's cache directory.
func Top() (string, error) {
	dir, err := os.UserCacheDir()
	// Go reads the variable only on Linux and the like, and CI needs one way to move the cache.
	if moved := os.Getenv("XDG_CACHE_HOME"); filepath.IsAbs(moved) {
		dir, err = moved, nil
	}
	return filepath.Join(dir, "crdsmith"), err
}

// DefaultDir returns where the command keeps results.
func DefaultDir() (string, error) {
	top, err := Top()
	return filepath.Join(top, "results"), err
}

// A Store is one run's use of a cache. It is safe for concurrent use. A nil Store keeps nothing.
type Store struct {
	dir   string
	build Key

	mutex       sync.Mutex
	tables      map[Key]*Table
	isGrown     map[string]bool // by bucket
	isAbandoned bool
}

// Open returns nil if the directory is "", or the program cannot tell its own build.
func Open(dir string) *Store {
	if dir == "" {
		return nil
	}
	build, err := ownBuild()
	if err != nil {
		return nil
	}
	return &Store{dir: filepath.Join(dir, format), build: build, tables: map[Key]*Table{}, isGrown: map[string]bool{}}
}

// Table returns the table of a name, which other builds do not see. It is nil for a nil Store.
func (s *Store) Table(name Key) *Table {
	if s == nil {
		return nil
	}
	name = KeyOf([]Key{s.build, name})
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.tables[name] == nil {
		file := hex.EncodeToString(name[:16])
		s.tables[name] = &Table{path: filepath.Join(s.dir, file[:1], file[1:])}
	}
	s.tables[name].isRecent = true
	return s.tables[name]
}

// Abandon keeps the store from writing any more, since an input is not what its key says.
func (s *Store) Abandon() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.isAbandoned = true
}

// Release writes and lets go of the tables that nobody has asked for since its last call.
func (s *Store) Release() {
	if s == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for name, table := range s.tables {
		if !table.isRecent {
			if !s.isAbandoned && table.write() {
				s.isGrown[filepath.Dir(table.path)] = true
			}
			delete(s.tables, name)
		}
		table.isRecent = false
	}
}

// Flush writes all tables, and keeps the cache within its size.
func (s *Store) Flush() {
	if s == nil {
		return
	}
	s.Release()
	s.Release()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for bucket := range s.isGrown {
		trim(bucket, MaxSize/buckets)
	}
	clear(s.isGrown)
}
