package render

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A Checkout is a repository on disk, with the directories of it that the user names.
type Checkout struct {
	Top   string // absolute
	Dirs  []string
	Files []*source.File // that walks of Dirs found
	// Roots have the paths of the command line. Those outside Dirs are left out.
	Roots   []Root
	Exclude repository.Patterns
	// Store, if set, has what was fetched. Sources are those that the settings add.
	Store   *remote.Store
	Sources []Source
	// Copy, if set, is a directory to read in place of Top. The names of its files start with Prefix.
	Copy, Prefix string
	// Snapshot, if set, has an editor's texts. Memo needs one.
	Snapshot *source.Snapshot
	Memo     *Memo
}

func absolute(name string) string {
	full, _ := filepath.Abs(name) // the walk has needed it too
	return full
}

// within returns the path from one absolute directory to a path in it.
func within(dir, name string) (string, bool) {
	relative, err := filepath.Rel(dir, name)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// TopOf returns the directory outside which nothing is read for a path: the top of its work tree.
// Without git it is that of the settings, or the current one, if that holds the path.
func TopOf(name, settings string) string {
	dir := absolute(name)
	if top, inGit := repository.Top(dir); inGit {
		return top
	}
	for _, top := range []string{absolute(filepath.Dir(settings)), absolute(".")} {
		if _, isInside := within(top, dir); isInside {
			return top
		}
	}
	return dir
}

func (c *Checkout) inTree(name string) string {
	inTree, _ := within(c.Top, absolute(name))
	return inTree
}

// spell names a path of the tree in the way that the user named the first directory.
func (c *Checkout) spell(inTree string) string {
	full := filepath.Join(c.Top, filepath.FromSlash(inTree))
	if relative, err := filepath.Rel(absolute("."), full); err == nil && !filepath.IsAbs(c.Dirs[0]) {
		full = relative
	}
	return c.Prefix + full
}

// FindCopied adds what a path names in the copy, and returns those files.
func (c *Checkout) FindCopied(name string, isDir bool) ([]*source.File, error) {
	copied := filepath.Join(c.Copy, filepath.FromSlash(c.inTree(name)))
	if info, err := os.Stat(copied); err != nil || info.IsDir() != isDir {
		return nil, nil // it is new
	}
	files, err := (&repository.Finder{}).Find([]string{copied})
	for _, file := range files {
		below, _ := within(copied, file.Name)
		file.Path, file.Name = file.Name, c.Prefix+name
		if isDir {
			file.Name = c.Prefix + repository.Join(name, filepath.FromSlash(below))
		}
	}
	if isDir {
		c.Dirs, c.Files = append(c.Dirs, name), append(c.Files, files...)
	}
	return files, err
}

// Render renders the checkout's roots. It notes in isFed which files are judged as rendered, and marks those of other roots.
func (c *Checkout) Render(ctx context.Context, options Options, isFed map[*source.File]bool) (*Outcome, error) {
	top, names := cmp.Or(c.Copy, c.Top), map[string]string{}
	paths := make([]string, len(c.Files))
	here := absolute(".")
	for i, file := range c.Files {
		full := cmp.Or(file.Path, file.Name)
		if !filepath.IsAbs(full) {
			full = filepath.Join(here, full)
		}
		paths[i], _ = within(top, full)
		if names[paths[i]] == "" {
			names[paths[i]], options.Files = file.Name, append(options.Files, paths[i])
		}
	}
	slices.Sort(options.Files)
	options.Store, options.Sources = cmp.Or(c.Store, &remote.Store{}), c.Sources
	opened, err := tree.Open(top, func(inTree string) string {
		if name := names[inTree]; name != "" {
			return name
		}
		if inCache, isFetched := tree.Below(tree.Fetched, inTree); isFetched {
			folder, rest, _ := strings.Cut(inCache, "/")
			return options.Store.NameOf(folder, rest)
		}
		return c.spell(inTree)
	})
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	if len(options.Store.Lock) > 0 {
		opened.AddCache(options.Store.Dir)
	}
	options.Tree, opened.Kept, opened.Snapshot = opened, map[string][]byte{}, c.Snapshot
	options.memo = c.Memo
	c.Memo.begin(top, c.Snapshot)
	for i, file := range c.Files {
		if data, isKept := file.Kept(); isKept {
			opened.Kept[paths[i]] = data
		}
	}
	c.describe(&options, names)
	outcome, err := Render(ctx, options)
	for i, file := range c.Files {
		isFed[file] = isFed[file] || outcome.Rendered[paths[i]]
		if outcome.Unrendered[paths[i]] {
			markUnrendered(file, outcome.Faulty[file.Name])
		}
	}
	return outcome, err
}

func markUnrendered(file *source.File, isReported bool) {
	file.Unrendered = true
	if file.Skip != nil && file.Skip.Rule != diag.NotAManifest || isReported {
		file.Skip = source.FeedsUnrendered
	}
}

// describe fills in what the options say of the repository.
func (c *Checkout) describe(options *Options, isFound map[string]string) {
	_, inGit := repository.Top(c.Top)
	options.Addresses = sync.OnceValue(func() []string {
		if !inGit {
			return []string{filepath.ToSlash(absolute(c.Dirs[0]))}
		}
		return append(repository.Addresses(c.Top), filepath.ToSlash(c.Top))
	})
	if inGit {
		options.Bases = []string{"."}
	}
	for _, dir := range c.Dirs {
		for base := c.inTree(dir); !slices.Contains(options.Bases, base); base = path.Dir(base) {
			options.Bases = append(options.Bases, base)
		}
	}
	isNamed := func(inTree string) bool {
		return slices.ContainsFunc(c.Dirs, func(dir string) bool { return isBelow(c.inTree(dir), inTree) })
	}
	for _, root := range c.Roots {
		root.Path, root.Values = c.inTree(root.Path), slices.Clone(root.Values)
		for i, name := range root.Values {
			root.Values[i] = c.inTree(name)
		}
		if filepath.IsLocal(root.Path) && isNamed(root.Path) {
			options.Roots = append(options.Roots, root)
		}
	}
	options.IsIgnored = func(inTree string) bool { return repository.IsIgnored(cmp.Or(c.Copy, c.Top), inTree) }
	options.IsExcluded = func(inTree string) bool {
		// A directory that the user names is read even if a pattern leaves it out.
		isExempt := c.Copy == "" && isFound[inTree] != "" || slices.Contains(options.Bases, inTree)
		return len(c.Exclude) > 0 && !isExempt && c.Exclude.LeavesOut(filepath.Join(c.Top, filepath.FromSlash(inTree)), options.Tree.IsDir(inTree))
	}
}
