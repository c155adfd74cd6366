package repository

import (
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// LeftOut holds the absolute paths of the files and directories that walks passed over.
type LeftOut struct {
	ignored, excluded []string
}

// Count returns how many YAML and JSON files git ignores, and how many the
// finder excludes, apart from those that were read all the same.
func (l LeftOut) Count(read []*source.File) (ignored, excluded int) {
	if len(l.ignored)+len(l.excluded) == 0 {
		return 0, 0
	}
	here, _ := filepath.Abs(".") // without it, a file that was read may count too
	seen := map[string]bool{}
	for _, file := range read {
		if filepath.IsAbs(file.Name) {
			seen[filepath.Clean(file.Name)] = true
		} else {
			seen[filepath.Join(here, file.Name)] = true
		}
	}
	return countManifests(l.ignored, seen), countManifests(l.excluded, seen)
}

func countManifests(paths []string, seen map[string]bool) (count int) {
	for _, top := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		// What is left out need not be readable.
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, _ error) error {
			switch {
			case entry == nil:
			case entry.IsDir() && entry.Name() == ".git":
				return fs.SkipDir
			case !entry.IsDir() && isManifestName(path) && !seen[path]:
				seen[path] = true
				count++
			}
			return nil
		})
	}
	return count
}
