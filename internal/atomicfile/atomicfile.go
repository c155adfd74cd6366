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
	c, err := newChange(path, content)
	if err != nil {
		return err
	}
	defer c.discard()
	err = c.writeTemporary(0o600, func(file *os.File) error { return errors.Join(file.Chmod(mode), file.Sync()) })
	if err != nil {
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
