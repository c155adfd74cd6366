package atomicfile

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// WriteTree writes files, named with slashes, below dir and nowhere else. Each
// is treated as by Replace, and none changes until all are on the disk. If
// that fails or the context ends first, dir stays as it was.
func WriteTree(ctx context.Context, dir string, files map[string][]byte) error {
	return WriteTrees(ctx, map[string]map[string][]byte{dir: files})
}

// WriteTrees is WriteTree for the files of several directories.
func WriteTrees(ctx context.Context, trees map[string]map[string][]byte) (err error) {
	var t tree
	for _, t.dir = range slices.Sorted(maps.Keys(trees)) {
		if err = t.prepare(ctx, trees[t.dir]); err != nil {
			break
		}
	}
	if err == nil {
		err = t.commit()
	}
	if err != nil {
		t.discard()
	}
	return err
}

type tree struct {
	dir     string   // that is being prepared
	made    []string // the new directories, outermost first
	changes []*change
}

func (t *tree) prepare(ctx context.Context, files map[string][]byte) error {
	if err := t.makeDirectory(t.dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(t.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		// The root refuses a name or a link that leads out of it.
		if _, err := root.Stat(filepath.FromSlash(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := t.add(name, files[name]); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) add(name string, content []byte) error {
	local, err := filepath.Localize(name)
	if err != nil {
		return &fs.PathError{Op: "cannot write", Path: name, Err: err}
	}
	path := filepath.Join(t.dir, local)
	if err := t.makeDirectory(filepath.Dir(path)); err != nil {
		return err
	}
	c, err := newChange(path, content)
	if err != nil {
		return err
	}
	t.changes = append(t.changes, c)
	return c.prepare()
}

func (t *tree) makeDirectory(dir string) error {
	dir = filepath.Clean(dir)
	_, err := os.Stat(dir)
	if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := t.makeDirectory(filepath.Dir(dir)); err != nil {
		return err
	}
	t.made = append(t.made, dir)
	return os.MkdirAll(dir, 0o777) // unlike Mkdir, it lets another process make it first
}

// commit starts with the changes in place, which can still run out of space.
func (t *tree) commit() error {
	for _, inPlace := range []bool{true, false} {
		for _, c := range t.changes {
			if c.inPlace != inPlace {
				continue
			}
			if err := c.commit(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tree) discard() {
	for _, c := range t.changes {
		c.discard()
	}
	for _, dir := range slices.Backward(t.made) {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			_ = os.Remove(dir) // one that is not empty stays
		}
	}
}
