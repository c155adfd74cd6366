// Package source splits and decodes files as kubectl does, and
// locates paths in their text.
package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// A File is an input that can be read more than once.
type File struct {
	Name string // as the user spelt it
	Path string // where it is read from, if not at its name
	// Skip, if set, says why the file is not read at all.
	Skip *Reason
	// SkipIfRefused, if set, is asked when kubectl would refuse the file, and
	// may give a reason to skip it instead.
	SkipIfRefused func() *Reason
	// Unrendered says that the file feeds a root that was not rendered, which may complete its objects.
	Unrendered bool
	// InDirectory says that a walk found the file, and the user did not name it.
	InDirectory bool
	// MayBePatch says that the file is named like a patch that no kustomization names, or is a step of an end-to-end test.
	MayBePatch bool
	// LacksParams says that the file has a cluster's policies without their parameters.
	LacksParams bool
	// KeepsLists splits only the Lists that are past a limit, for a command that needs their layout.
	KeepsLists bool

	data     []byte            // the content, if it is not on disk
	spool    *io.SectionReader // the content, if it is in a temporary file
	pin      *pin              // or nil
	isOnDisk bool              // although it has data
	limit    int               // replaces Sizes.Document in tests

	// faultyItems remembers, by the offset of each split List, its first item
	// that does not parse, as a *Chunk that is nil if all do.
	faultyItems sync.Map
	// countedLists holds a countedList by the offset of each streamed List.
	countedLists sync.Map
}

// Traits are all that the results of a file depend on, beside its content.
type Traits struct {
	_                                                                     struct{} `cbor:",toarray"`
	Name                                                                  string
	Skip                                                                  *Reason
	MaySkip, Unrendered, InDirectory, MayBePatch, LacksParams, KeepsLists bool
}

// Traits returns the file's.
func (f *File) Traits() Traits {
	return Traits{
		Name: f.Name, Skip: f.Skip, MaySkip: f.SkipIfRefused != nil, Unrendered: f.Unrendered,
		InDirectory: f.InDirectory, MayBePatch: f.MayBePatch, LacksParams: f.LacksParams, KeepsLists: f.KeepsLists,
	}
}

// Dir returns the directory in the file's name.
func (f *File) Dir() string { return filepath.Dir(f.Name) }

// A Reason says why something is skipped.
type Reason struct {
	Rule    diag.Rule
	Message string
}

// Findings returns the reason as the findings of a result.
func (r *Reason) Findings() []diag.Finding {
	return []diag.Finding{diag.Warningf(r.Rule, nil, "%s, so it was not checked", r.Message).At(diag.AtDocument)}
}

// Bytes returns a file with the given content.
func Bytes(name string, data []byte) *File {
	if data == nil {
		data = []byte{}
	}
	return &File{Name: name, data: data}
}

// Open returns the file's bytes from the start.
func (f *File) Open() (io.ReadCloser, error) {
	if f.spool != nil {
		return io.NopCloser(io.NewSectionReader(f.spool, 0, f.spool.Size())), nil
	}
	if f.data != nil {
		return io.NopCloser(bytes.NewReader(f.data)), nil
	}
	file, err := os.Open(cmp.Or(f.Path, f.Name))
	if err != nil {
		return nil, Unreadable(f.Name, err)
	}
	return f.pin.watch(file), nil
}

// Keep holds the content in memory, so that later passes need not read it again. A failure is left to them.
func (f *File) Keep() {
	if f.data == nil && f.spool == nil {
		if data, err := os.ReadFile(cmp.Or(f.Path, f.Name)); err == nil {
			f.data, f.isOnDisk = data, true
		}
	}
}

// Forget undoes Keep. Nothing else may use the file during the call.
func (f *File) Forget() {
	if f.isOnDisk {
		f.data = nil
	}
}

// Kept returns the content, if it is in memory.
func (f *File) Kept() ([]byte, bool) { return f.data, f.data != nil }

// Peek returns the first bytes of a file, which may lie in the buffer. It reads no more than most.
func (f *File) Peek(buffer *bytes.Buffer, most int64) (data []byte, isWhole bool) {
	if f.data != nil || f.Skip != nil {
		return f.data, true
	}
	content, err := f.Open()
	if err != nil {
		return nil, false
	}
	defer content.Close()
	buffer.Reset()
	_, err = io.CopyN(buffer, content, most)
	return buffer.Bytes(), errors.Is(err, io.EOF)
}

// Size returns the file's length in bytes, or 0 if it cannot be read.
func (f *File) Size() int64 {
	if f.spool != nil {
		return f.spool.Size()
	}
	if f.pin != nil {
		return f.pin.size
	}
	if f.data == nil {
		if info, err := os.Stat(cmp.Or(f.Path, f.Name)); err == nil {
			return info.Size()
		}
	}
	return int64(len(f.data))
}

// textDecoder decodes UTF-8, or UTF-16 with a byte order mark, as kubectl does.
func textDecoder() transform.Transformer { return unicode.BOMOverride(unicode.UTF8.NewDecoder()) }

func asText(content io.Reader) io.Reader { return transform.NewReader(content, textDecoder()) }

// ReadText returns the text of a small file that is no manifest.
func ReadText(path string) (string, error) { return (&File{Name: path}).ReadText() }

// ReadText returns the text of a small file.
func (f *File) ReadText() (string, error) {
	content, err := f.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	text, err := io.ReadAll(asText(content))
	return string(text), err
}

// Unreadable words the failure to read a path.
func Unreadable(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot read %s: %w", path, err)
}
