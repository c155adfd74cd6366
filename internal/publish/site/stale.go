package site

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
)

// pageMark is in every page of a kind, and tells it from a user's file of the same name.
const pageMark = `<script src="../../assets/tree.js" defer></script>`

// Stale returns the pages that an earlier run wrote into a directory, and that the new files lack.
// That run's search data lists them.
func Stale(dir string, files map[string][]byte) (stale []string) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	script, _ := root.ReadFile(filepath.FromSlash(searchData))
	var pages []struct{ Path string }
	// Without that data nothing is known to be stale.
	_ = json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(script, []byte(searchPrefix)))).Decode(&pages)
	for _, page := range pages {
		if isPage, _ := path.Match("kinds/*/*.html", path.Clean(page.Path)); !isPage || files[path.Clean(page.Path)] != nil {
			continue
		}
		if content, _ := root.ReadFile(filepath.FromSlash(page.Path)); bytes.Contains(content, []byte(pageMark)) {
			stale = append(stale, page.Path)
		}
	}
	return stale
}

// Remove removes pages, and the directories of groups that then are empty.
func Remove(dir string, pages []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, page := range pages {
		page = filepath.FromSlash(page)
		err = errors.Join(err, root.Remove(page))
		if info, err := root.Lstat(filepath.Dir(page)); err == nil && info.IsDir() {
			_ = root.Remove(filepath.Dir(page)) // it fails unless it is empty
		}
	}
	return err
}
