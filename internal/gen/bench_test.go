package gen

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/testutil"
)

// BenchmarkRun generates the examples, or runs the arguments in CRDSMITH_GEN within the directory CRDSMITH_PROJECT.
func BenchmarkRun(b *testing.B) {
	b.Chdir(cmp.Or(os.Getenv("CRDSMITH_PROJECT"), "../../examples"))
	options := testutil.Must(ParseArguments(strings.Fields(cmp.Or(os.Getenv("CRDSMITH_GEN"), "crd object paths=./api/..."))))
	for b.Loop() {
		if outcome := testutil.Must(Run(b.Context(), options)); len(outcome.Files) == 0 {
			b.Fatal("nothing was generated:", outcome.Findings)
		}
	}
}
