package corpustest

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// TestFastPathsChangeNoReport compares whole reports with the stand-ins for
// upstream's steps on and off, and with the cache empty and filled.
func TestFastPathsChangeNoReport(t *testing.T) {
	root := corpus(t, ".")
	t.Run("projects", func(t *testing.T) {
		forEachProject(t, root, func(t *testing.T, project string) {
			crds := filepath.Join(project, "crds")
			// A CRD under --crds takes other paths than one that is an input.
			expectSameReports(t, crds)
			expectSameReports(t, "--crds", crds, filepath.Join(project, "mutants.yaml"), filepath.Join(project, "resources"))
		})
	})
	t.Run("definitions", func(t *testing.T) {
		expectSameReports(t, "--kubernetes", "1.16..1.37", corpus(t, "definitions"))
	})
	t.Run("legacy", func(t *testing.T) {
		// 1.22 is the first release without v1beta1.
		forEachProject(t, corpus(t, "legacy"), func(t *testing.T, project string) {
			expectSameReports(t, "--kubernetes", "1.16..1.22", project)
		})
	})
}

func expectSameReports(t *testing.T, args ...string) {
	t.Helper()
	cacheHome := t.TempDir()
	report := func(setting string, flags ...string) [][]byte {
		cmd := crdsmith(t, slices.Concat([]string{"check", "-o", "json", "--stored"}, flags, args)...)
		cmd.Env = append(os.Environ(), "CRDSMITH_FASTPATH="+setting, "XDG_CACHE_HOME="+cacheHome)
		text := output(t, cmd)
		if len(decode[struct{ Results []struct{} }](t, text).Results) == 0 {
			t.Fatalf("%s gives no result", cmd)
		}
		return slices.Collect(bytes.Lines(text))
	}
	want := report("off", "--no-cache")
	for _, state := range []string{"an empty", "a filled"} {
		got := report("on")
		if len(got) != len(want) {
			t.Fatalf("%v: the report has %d lines with fast paths and %s cache, and %d without", args, len(got), state, len(want))
		}
		for i := range got {
			if !bytes.Equal(got[i], want[i]) {
				t.Errorf("%v: with fast paths and %s cache\n%.3000s\nwithout\n%.3000s", args, state, got[i], want[i])
			}
		}
	}
}
