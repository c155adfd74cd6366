package render_test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/render"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// renderHere renders the current directory, and returns its files too.
func renderHere(t *testing.T) (*render.Outcome, []*source.File) { return renderDir(t, ".") }

func renderDir(t *testing.T, dir string) (*render.Outcome, []*source.File) {
	t.Helper()
	files, err := (&repository.Finder{}).Find([]string{dir})
	if err != nil {
		t.Fatal(err)
	}
	checkout := render.Checkout{Top: render.TopOf(".", ""), Dirs: []string{dir}, Files: files}
	options := render.Options{Target: release.Target{release.Newest}, CRDs: func() []*source.Document { return load.CRDsIn(t.Context(), files) }}
	outcome, err := checkout.Render(t.Context(), options, map[*source.File]bool{})
	if err != nil {
		t.Fatal(err)
	}
	return outcome, files
}

// In the repositories of testdata, a line may end in alternatives: "#! TEXT".
var alternatives = regexp.MustCompile(` #! .*`)

func readArchive(t *testing.T, name string) *txtar.Archive {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

// unpack writes the files of an archive, without their alternatives, to a directory of its name.
func unpack(t *testing.T, name string) string {
	t.Helper()
	archive := readArchive(t, name)
	for i, file := range archive.Files {
		archive.Files[i].Data = alternatives.ReplaceAll(file.Data, nil)
	}
	files, err := txtar.FS(archive)
	dir := filepath.Join(t.TempDir(), strings.TrimSuffix(filepath.Base(name), ".txtar"))
	if err := cmp.Or(err, os.CopyFS(dir, files)); err != nil {
		t.Fatal(err)
	}
	return dir
}
