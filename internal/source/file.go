// Package source finds files, splits and decodes them as kubectl does, and
// locates paths in their text.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A File is an input that can be read more than once.
type File struct {
	Name string // as the user spelt it
	data []byte // the content, if it is not on disk
}

// Bytes returns a file with the given content.
func Bytes(name string, data []byte) *File {
	if data == nil {
		data = []byte{}
	}
	return &File{Name: name, data: data}
}

func (f *File) open() (io.ReadCloser, error) {
	if f.data != nil {
		return io.NopCloser(bytes.NewReader(f.data)), nil
	}
	file, err := os.Open(f.Name)
	if err != nil {
		return nil, unreadable(f.Name, err)
	}
	return file, nil
}

// asText decodes UTF-8, or UTF-16 with a byte order mark, as kubectl does.
func asText(content io.Reader) io.Reader {
	return transform.NewReader(content, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// ReadText returns the text of a small file that is no manifest.
func ReadText(path string) (string, error) {
	content, err := (&File{Name: path}).open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	text, err := io.ReadAll(asText(content))
	return string(text), err
}

// A Finder turns the paths of one run into files.
type Finder struct {
	Stdin   io.Reader        // what "-" stands for
	streams map[string]*File // each can be read only once, but named twice
}

// Find returns the files that paths name, in order. A directory stands for
// the YAML and JSON files below it.
func (f *Finder) Find(paths []string) ([]*File, error) {
	var files []*File
	for _, path := range paths {
		found, err := f.find(path)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

func (f *Finder) find(path string) ([]*File, error) {
	if stream := f.streams[path]; stream != nil {
		return []*File{stream}, nil
	}
	if path == "-" && f.Stdin != nil {
		return f.keep(path, f.Stdin)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, unreadable(path, err)
	case info.IsDir():
		return walk(path, nil)
	case info.Mode().IsRegular():
		return []*File{{Name: path}}, nil
	}
	pipe, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer pipe.Close()
	return f.keep(path, pipe)
}

func (f *Finder) keep(name string, stream io.Reader) ([]*File, error) {
	data, err := io.ReadAll(stream)
	if err != nil {
		return nil, unreadable(name, err)
	}
	if f.streams == nil {
		f.streams = map[string]*File{}
	}
	f.streams[name] = Bytes(name, data)
	return []*File{f.streams[name]}, nil
}

// walk appends the manifests below dir. Like kubectl, it reads a link to a
// file and does not enter a link to a directory.
func walk(dir string, files []*File) ([]*File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, unreadable(dir, err)
	}
	for _, entry := range entries {
		path := join(dir, entry.Name())
		switch {
		case entry.IsDir():
			if files, err = walk(path, files); err != nil {
				return nil, err
			}
		case !isManifestName(entry.Name()):
		case entry.Type().IsRegular():
			files = append(files, &File{Name: path})
		default:
			info, err := os.Stat(path)
			if err != nil {
				return nil, unreadable(path, err)
			}
			if info.Mode().IsRegular() {
				files = append(files, &File{Name: path})
			}
		}
	}
	return files, nil
}

// join keeps the user's spelling of dir, which filepath.Join would clean.
func join(dir, name string) string {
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

func unreadable(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot read %s: %w", path, err)
}
