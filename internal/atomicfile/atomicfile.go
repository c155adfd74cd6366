// Package atomicfile replaces files so that a reader, or a crash, sees either
// the old content or the new.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
)

// Write gives the file the content and mode. A symbolic link stays one.
func Write(path string, content []byte, mode fs.FileMode) error {
	return write(path, content, func(file *os.File) error { return errors.Join(file.Chmod(mode), file.Sync()) })
}

// WriteUnsynced is Write for a private file that a crash of the system may damage.
func WriteUnsynced(path string, content []byte) error {
	return write(path, content, func(*os.File) error { return nil })
}

func write(path string, content []byte, finish func(*os.File) error) error {
	c, err := newChange(path, content)
	if err != nil {
		return err
	}
	defer c.discard()
	if err := c.writeTemporary(0o600, finish); err != nil {
		return c.failure(err)
	}
	return c.commit()
}

// Replace gives the file the content. It keeps its owner, mode and links.
func Replace(path string, content []byte) error {
	c, err := newChange(path, content)
	if err != nil {
		return err
	}
	defer c.discard()
	if err := c.prepare(); err != nil {
		return err
	}
	return c.commit()
}
