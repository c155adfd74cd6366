//go:build unix

package atomicfile

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/crdsmith/crdsmith/internal/testutil"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestATreeThatFailsChangesNothing(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for last, ctx := range map[string]context.Context{"z/directory": t.Context(), "z/outside": t.Context(), "z/../../up": t.Context(), "z/fine": ended} {
		t.Chdir(t.TempDir())
		must(t, os.MkdirAll("out/z/directory", 0o700))
		must(t, os.Symlink("../../elsewhere", "out/z/outside"))
		must(t, os.WriteFile("out/a", []byte("old"), 0o600))
		err := WriteTree(ctx, "out", map[string][]byte{"a": []byte("new"), "b/c/d": nil, last: nil})
		left := testutil.Must(filepath.Glob("*/*"))
		if err == nil || !slices.Equal(left, []string{"out/a", "out/z"}) || string(testutil.Must(os.ReadFile("out/a"))) != "old" {
			t.Errorf("%s: got the error %v, and the files %v", last, err, left)
		}
	}
}

func TestReplaceKeepsOwnerModeAndLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"alone", "linked"} {
		must(t, os.WriteFile(name, []byte("a longer content"), 0o600))
		must(t, os.Chmod(name, 0o664))
		if os.Getuid() == 0 {
			must(t, os.Chown(name, 1234, 5678))
		}
	}
	must(t, os.Link("linked", "twin"))
	stat := func(name string) *syscall.Stat_t { return testutil.Must(os.Stat(name)).Sys().(*syscall.Stat_t) }
	for written, read := range map[string]string{"alone": "alone", "linked": "twin"} {
		before := stat(read)
		must(t, Replace(written, []byte("new")))
		after, content := stat(read), string(testutil.Must(os.ReadFile(read)))
		if content != "new" || after.Uid != before.Uid || after.Gid != before.Gid || after.Mode != before.Mode {
			t.Errorf("%s holds %q, and changed from %+v to %+v", read, content, before, after)
		}
	}
}
