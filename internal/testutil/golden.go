// Package testutil holds what tests share, such as keeping generated files current.
package testutil

import (
	"flag"
	"os"
	"testing"
)

// Update says that tests should rewrite what they compare with.
var Update = flag.Bool("update", false, "rewrite generated pages and expected output")

// Compare fails the test unless the file has the content.
func Compare(t *testing.T, path, content string) {
	t.Helper()
	if *Update {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if current, err := os.ReadFile(path); err != nil || string(current) != content {
		t.Errorf("%s is out of date: run this package's tests with -update", path)
	}
}
