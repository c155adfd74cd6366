package repository

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// Top returns the top of the git work tree that holds an absolute directory, if there is one.
func Top(dir string) (top string, inGit bool) {
	parents, inGit := parentsOf(dir)
	return append(parents, dir)[0], inGit
}

// Addresses returns the URLs of a work tree's remotes.
func Addresses(top string) (addresses []string) {
	output, _ := readOnlyGit(top, top, "config", "--get-regexp", `^remote\..*\.url$`).Output() // it fails if there is none
	for line := range strings.Lines(string(output)) {
		_, address, _ := strings.Cut(strings.TrimSpace(line), " ")
		addresses = append(addresses, address)
	}
	return addresses
}

// LeavesOut reports whether the patterns leave out an absolute path, or a directory above it.
func (p Patterns) LeavesOut(absolute string, isDir bool) bool {
	return len(p) > 0 && (p.match(absolute, isDir) || p.cover(filepath.Dir(absolute)))
}

// IsIgnored reports whether the .gitignore files leave out a path below top, which need not exist.
func IsIgnored(top, path string) bool {
	patterns, dir := Patterns{}, top
	for name := range strings.SplitSeq(path, "/") {
		patterns, dir = patterns.withFile(dir, ".gitignore"), filepath.Join(dir, name)
	}
	return patterns.LeavesOut(dir, false) || patterns.LeavesOut(dir, true)
}

// Export copies all files of a commit to a scratch directory.
func Export(ctx context.Context, ref, top, scratch string) error {
	g, _, err := openGit(ctx, top)
	if err != nil {
		return err
	}
	tree, err := g.treeOf(ref)
	if err != nil {
		return fmt.Errorf("the repository has no commit %q; a shallow clone may have to fetch it", ref)
	}
	return g.export(tree, scratch, func(string) bool { return true })
}

var groupMarker = regexp.MustCompile(`\+groupName=(\S+)`)

// AuthoredGroups returns the API groups that Go packages below a directory define.
func AuthoredGroups(top string) map[string]bool {
	groups := map[string]bool{}
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, _ error) error { // what cannot be read defines nothing
		switch {
		case entry == nil:
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "vendor" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.Type().IsRegular() && filepath.Ext(path) == ".go":
			text, _ := source.ReadText(path)
			if match := groupMarker.FindStringSubmatch(text); match != nil {
				groups[match[1]] = true
			}
		}
		return nil
	})
	return groups
}
