package gen

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// applyconfiguration links goimports, which makes a directory for an index whenever the program starts.
// No command writes that index, so an empty directory of this start is removed again.
func init() {
	parent, err := os.UserCacheDir()
	if err != nil || testing.Testing() { // as goimports chooses
		parent = os.TempDir()
	}
	dir := filepath.Join(parent, "goimports")
	if info, err := os.Lstat(dir); err == nil && info.IsDir() && time.Since(info.ModTime()) < time.Minute {
		_ = os.Remove(dir) // one that is not empty stays
	}
}
