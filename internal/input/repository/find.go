// Package repository turns the paths of a run into files, and tells manifests
// from what else a repository holds: templates, patches and other YAML.
package repository

import (
	"errors"
	"io"
	"os"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// ErrEmptyStdin says that standard input has no document, as when the command before a pipe fails.
var ErrEmptyStdin = errors.New("standard input holds no object; check the command that writes to it")

// A Finder turns the paths of one run into files.
type Finder struct {
	Stdin   io.Reader // what "-" stands for
	Exclude Patterns  // left out of directories
	// Snapshot, if set, has an editor's texts.
	Snapshot *source.Snapshot
	// AllowEmpty leaves it to the caller to report an empty standard input.
	AllowEmpty bool
	// LeftOut grows with each directory that is found.
	LeftOut LeftOut
	// Each stream can be read only once, but named twice.
	streams map[string]*source.File
}

// Find returns the files that paths name, in order. A directory stands for
// the YAML and JSON files below it.
func (f *Finder) Find(paths []string) ([]*source.File, error) {
	var files []*source.File
	for _, path := range paths {
		found, err := f.find(path)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

func (f *Finder) find(path string) ([]*source.File, error) {
	if stream := f.streams[path]; stream != nil {
		return []*source.File{stream}, nil
	}
	if path == "-" && f.Stdin != nil {
		files, err := f.keep(path, f.Stdin)
		if err == nil && !f.AllowEmpty && isEmpty(files[0]) {
			return nil, ErrEmptyStdin
		}
		return files, err
	}
	if _, isOpen := f.Snapshot.Unsaved(path); isOpen {
		return []*source.File{f.Snapshot.File(path)}, nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, source.Unreadable(path, err)
	case info.IsDir():
		return f.walk(path)
	case info.Mode().IsRegular():
		return []*source.File{{Name: path}}, nil
	}
	pipe, err := os.Open(path)
	if err != nil {
		return nil, source.Unreadable(path, err)
	}
	defer pipe.Close()
	return f.keep(path, pipe)
}

// IsStream reports whether a path that was found is standard input or a pipe.
func (f *Finder) IsStream(path string) bool { return f.streams[path] != nil }

func isEmpty(file *source.File) bool {
	for chunk, err := range file.Chunks() {
		if err != nil || len(chunk.Decode()) > 0 {
			return false
		}
	}
	return true
}

func (f *Finder) keep(name string, stream io.Reader) ([]*source.File, error) {
	file, err := source.Stream(name, stream)
	if err != nil {
		return nil, err
	}
	if f.streams == nil {
		f.streams = map[string]*source.File{}
	}
	f.streams[name] = file
	return []*source.File{file}, nil
}
