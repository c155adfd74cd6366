package atomicfile

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A change gives one file new content in two steps: prepare takes the disk
// space and alters nothing, and commit makes the content visible.
type change struct {
	name      string // as the caller spelt it
	path      string // with symbolic links followed
	content   []byte
	old       fs.FileInfo // nil for a new file
	temporary string
	inPlace   bool // a renamed copy could not have the old file's owner or hard links
}

func newChange(name string, content []byte) (*change, error) {
	c := &change{name: name, path: name, content: content}
	var err error
	c.old, err = os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, c.failure(err)
	case !c.old.Mode().IsRegular():
		return nil, c.failure(errors.New("not a regular file"))
	}
	// Unlike EvalSymlinks, this follows a link to a file that is yet to be made. Stat has ruled out a loop.
	for {
		target, err := os.Readlink(c.path)
		if err != nil {
			return c, nil
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.Split(c.path)
			target = dir + target // Join would cancel ".." against a directory that is a link
		}
		c.path = target
	}
}

func (c *change) prepare() error {
	if c.old == nil {
		return c.failure(c.writeTemporary(0o666, func(*os.File) error { return nil }))
	}
	c.inPlace = hasOtherLinks(c.old)
	if c.inPlace {
		return nil
	}
	err := c.writeTemporary(0o600, func(file *os.File) error {
		c.inPlace = copyOwner(file, c.old) != nil
		return errors.Join(file.Chmod(c.old.Mode()), file.Sync())
	})
	if c.inPlace || errors.Is(err, fs.ErrPermission) {
		c.inPlace = true
		c.discard()
		return nil
	}
	return c.failure(err)
}

// writeTemporary puts the content beside the file, and calls finish before closing it.
func (c *change) writeTemporary(mode fs.FileMode, finish func(*os.File) error) error {
	dir, _ := filepath.Split(c.path)
	file, err := os.OpenFile(dir+".crdsmith-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	c.temporary = file.Name()
	_, err = file.Write(c.content)
	return errors.Join(err, finish(file), file.Close())
}

func (c *change) commit() error {
	if c.inPlace {
		return c.failure(c.overwrite())
	}
	if err := os.Rename(c.temporary, c.path); err != nil {
		return c.failure(err)
	}
	c.temporary = ""
	return nil
}

// overwrite writes into the file itself, and puts the old content back if that fails.
func (c *change) overwrite() error {
	file, err := os.OpenFile(c.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	old, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	fill := func(content []byte) error {
		_, err := file.WriteAt(content, 0)
		return err
	}
	if err := errors.Join(fill(c.content), file.Sync()); err != nil {
		return errors.Join(err, file.Truncate(int64(len(old))), fill(old))
	}
	return file.Truncate(int64(len(c.content)))
}

func (c *change) discard() {
	if c.temporary != "" {
		_ = os.Remove(c.temporary) // the caller reports why the change was given up
		c.temporary = ""
	}
}

// failure names the caller's file in an error, instead of the temporary one.
func (c *change) failure(err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: "cannot write", Path: c.name, Err: err}
}
