package atomicfile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/crdsmith/crdsmith/internal/testutil"
)

func TestWrite(t *testing.T) {
	for _, c := range []struct {
		name, path string
		holder     string // the file that gets the content, or "" if the write must fail
	}{
		{"a new file", "new", "new"},
		{"an existing file", "old", "old"},
		{"a symbolic link", "link", "old"},
		{"a directory", ".", ""},
		{"a missing directory", "missing/new", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if err := os.WriteFile("old", []byte("a longer content"), 0o600); err != nil {
				t.Fatal(err)
			}
			if err := os.Symlink("old", "link"); err != nil {
				t.Skip(err)
			}
			err := Write(c.path, []byte("content"), 0o600)
			if (err != nil) != (c.holder == "") {
				t.Fatalf("got the error %v", err)
			}
			if left := testutil.Must(filepath.Glob(".crdsmith-*")); len(left) > 0 {
				t.Errorf("left %v behind", left)
			}
			if got, _ := os.ReadFile(c.holder); err == nil && string(got) != "content" {
				t.Errorf("%s holds %q", c.holder, got)
			}
		})
	}
}
