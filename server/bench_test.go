package server_test

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/server"
)

// BenchmarkStart starts and stops a server with the example's CRD, or with those that the pattern in CRDSMITH_CRDS matches.
func BenchmarkStart(b *testing.B) {
	options := server.Options{CRDs: testutil.Must(filepath.Glob(cmp.Or(os.Getenv("CRDSMITH_CRDS"), backupCRD)))}
	for b.Loop() {
		if err := testutil.Must(server.Start(b.Context(), options)).Stop(); err != nil {
			b.Fatal(err)
		}
	}
}
