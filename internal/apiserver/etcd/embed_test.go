package etcd

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLockDataDir(t *testing.T) {
	for _, c := range []struct{ file, content, refusal string }{
		{"notes", "", ""},
		{formatName, "1\r\n", ""},
		{formatName, "3\n", "use a newer crdsmith"},
		{formatName, "0", "no version that crdsmith writes"},
		{formatName, "", "no version that crdsmith writes"},
		{etcdName, "", "that crdsmith did not write"},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, c.file), []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		var storage Storage
		err := storage.lockDataDir(dir)
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s with %q: got %v, want %q", c.file, c.content, err, c.refusal)
		}
		if err := storage.Close(); err != nil {
			t.Error(err)
		}
	}
}
