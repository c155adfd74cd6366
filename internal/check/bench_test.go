package check_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/repository"
)

// BenchmarkWorkload checks $WORKLOAD/resources against $WORKLOAD/crds.
func BenchmarkWorkload(b *testing.B) {
	dir := os.Getenv("WORKLOAD")
	if dir == "" {
		b.Skip("WORKLOAD is not set")
	}
	for b.Loop() {
		var finder repository.Finder
		crds, err := finder.Find([]string{filepath.Join(dir, "crds")})
		if err != nil {
			b.Fatal(err)
		}
		resources, err := finder.Find([]string{filepath.Join(dir, "resources")})
		if err != nil {
			b.Fatal(err)
		}
		checker, err := check.New(b.Context(), check.Options{CRDs: crds, OnDemand: true})
		if err == nil {
			err = checker.Run(b.Context(), resources, func(*diag.Result) error { return nil })
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
