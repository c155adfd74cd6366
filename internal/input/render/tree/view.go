package tree

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A View is a tree as a tool sees it: a part of it, or parts that are copied
// to other places. Its paths start at the view's top.
type View struct {
	Tree   *Tree
	Mounts []Mount // a later one covers an earlier one
	// Omits, if set, says which paths of the tree the view lacks.
	Omits func(inTree string, isDir bool) bool
}

// A Mount shows a directory or file of the tree at a path of the view.
type Mount struct{ At, InTree string }

// The reasons why a view has no entry, beside fs.ErrNotExist.
var (
	ErrOutside = errors.New("it lies outside the repository")
	ErrOmitted = errors.New("it is left out of the source")
)

// View returns the part of the tree below a directory.
func (t *Tree) View(dir string) *View { return &View{Tree: t, Mounts: []Mount{{At: ".", InTree: dir}}} }

// With returns a view that has one more mount.
func (v *View) With(mount Mount) *View {
	return &View{Tree: v.Tree, Mounts: append(slices.Clip(v.Mounts), mount), Omits: v.Omits}
}

// Below returns the path from dir to name, if name is dir or lies in it.
func Below(dir, name string) (rest string, isBelow bool) {
	switch dir {
	case name:
		return ".", true
	case ".":
		return name, true
	}
	return strings.CutPrefix(name, dir+"/")
}

// Resolve returns the path in the tree that a path of the view stands for.
// For one that does not exist, that is where it would be.
func (v *View) Resolve(name string) (inTree string, isDir bool, err error) {
	if !fs.ValidPath(name) {
		return "", false, ErrOutside
	}
	err = fs.ErrNotExist
	for _, mount := range slices.Backward(v.Mounts) {
		rest, isBelow := Below(mount.At, name)
		if !isBelow {
			continue
		}
		inTree = path.Join(mount.InTree, rest)
		info, failure := v.Tree.Stat(inTree)
		switch {
		case failure == nil && v.Omits != nil && v.Omits(inTree, info.IsDir()):
			err = ErrOmitted
		case failure == nil:
			return inTree, info.IsDir(), nil
		case !errors.Is(failure, fs.ErrNotExist):
			err = failure
		}
	}
	if len(v.mountsBelow(name)) > 0 {
		return inTree, true, nil
	}
	return inTree, false, err
}

// mountsBelow names the entries of a directory that lead to a mount.
func (v *View) mountsBelow(dir string) (names []string) {
	for _, mount := range v.Mounts {
		if rest, isBelow := Below(dir, mount.At); isBelow && rest != "." {
			first, _, _ := strings.Cut(rest, "/")
			names = append(names, first)
		}
	}
	return names
}

// IsDir reports whether a path is a directory.
func (v *View) IsDir(name string) bool {
	_, isDir, err := v.Resolve(name)
	return err == nil && isDir
}

// IsFile reports whether a path exists and is no directory.
func (v *View) IsFile(name string) bool {
	_, isDir, err := v.Resolve(name)
	return err == nil && !isDir
}

// File reads a file.
func (v *View) File(name string) (*File, error) {
	inTree, _, err := v.Resolve(name)
	if err != nil {
		return nil, err
	}
	return v.Tree.File(inTree)
}

// An Entry is a file or directory of a view.
type Entry struct {
	Path, InTree string
	IsDir        bool
}

// List returns the entries of a directory, sorted. It leaves out links to
// directories, which could form a cycle, and links that lead out of the tree.
func (v *View) List(dir string) (entries []Entry) {
	names := v.mountsBelow(dir)
	isLink := map[string]bool{}
	for _, mount := range v.Mounts {
		if rest, isBelow := Below(mount.At, dir); isBelow {
			found, _ := v.Tree.ReadDir(path.Join(mount.InTree, rest)) // another mount may have it
			for _, entry := range found {
				names = append(names, entry.Name())
				isLink[entry.Name()] = entry.Type()&fs.ModeSymlink != 0
			}
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		inTree, isDir, err := v.Resolve(path.Join(dir, name))
		if err == nil && name != ".git" && (!isDir || !isLink[name]) {
			entries = append(entries, Entry{path.Join(dir, name), inTree, isDir})
		}
	}
	return entries
}

// Name returns a path of the view as the user would spell it.
func (v *View) Name(name string) string {
	inTree, _, _ := v.Resolve(name)
	if inTree == "" {
		inTree = name
	}
	return v.Tree.Name(inTree)
}

// Files returns all files below a directory.
func (v *View) Files(dir string) (files []Entry) {
	for _, entry := range v.List(dir) {
		if entry.IsDir {
			files = append(files, v.Files(entry.Path)...)
		} else {
			files = append(files, entry)
		}
	}
	return files
}
