package suite

import (
	"cmp"
	"os"
	"testing"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// BenchmarkRun runs the example suite, or those below CRDSMITH_SUITES.
func BenchmarkRun(b *testing.B) {
	target, _ := release.Parse("1.34")
	for b.Loop() {
		files, err := new(repository.Finder).Find([]string{"../../examples/backup", cmp.Or(os.Getenv("CRDSMITH_SUITES"), "../../examples/tests")})
		if err != nil {
			b.Fatal(err)
		}
		checker, err := check.New(b.Context(), check.Options{Target: target})
		if err != nil {
			b.Fatal(err)
		}
		set, err := Load(b.Context(), checker, files, diag.Warn)
		if err != nil {
			b.Fatal(err)
		}
		if run, err := set.Run(b.Context(), nil); err != nil || len(run.Tests) == 0 {
			b.Fatal("no test ran:", err)
		}
	}
}
