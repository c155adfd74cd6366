package gen

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

var (
	groupPath       = diag.Keys("spec", "group")
	toolVersionPath = diag.Keys("metadata", "annotations", toolAnnotation)
)

// Stale returns the paths of the CRDs in dir that an earlier run wrote, and
// that are not among the files of this one.
func Stale(dir string, files []File) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	current, groups := map[string]bool{}, map[string]bool{}
	for _, file := range files {
		group, _, _ := strings.Cut(file.Name, "_")
		current[file.Name], groups[group] = true, true
	}
	var stale []string
	for _, entry := range entries {
		if current[entry.Name()] || !entry.Type().IsRegular() || filepath.Ext(entry.Name()) != ".yaml" {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		doc, err := firstDocument(path)
		if err != nil {
			return nil, err
		}
		if doc != nil && crd.Is(doc) && wasGenerated(entry.Name(), doc, groups) {
			stale = append(stale, path)
		}
	}
	return stale, nil
}

// wasGenerated tells gen's own output from a CRD that was written by hand or
// copied from another project.
func wasGenerated(name string, doc *source.Document, groups map[string]bool) bool {
	group, version := groupPath.Text(doc.Object), toolVersionPath.Text(doc.Object)
	hasGeneratedName := strings.HasPrefix(name, group+"_")
	if groups[group] {
		return hasGeneratedName || version != ""
	}
	return hasGeneratedName && version == ToolVersion
}

func firstDocument(path string) (*source.Document, error) {
	for chunk, err := range (&source.File{Name: path}).Chunks() {
		if err != nil {
			return nil, err
		}
		if docs := chunk.Decode(); len(docs) > 0 {
			return docs[0], nil
		}
	}
	return nil, nil
}
