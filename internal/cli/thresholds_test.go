package cli

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// thresholdsVariable tells the crdsmith of a script which thresholds to use.
const thresholdsVariable = "CRDSMITH_TEST_THRESHOLDS"

func setThresholds(side string) {
	switch side {
	case "low": // every input is past each threshold that is no limit
		source.Sizes = source.Thresholds{Document: source.Sizes.Document, WordsBlock: 64, BytesAhead: 1, ChunksAhead: 1}
	case "streamed":
		source.Sizes.Document = 150
	}
}

func TestScriptsPastEveryThreshold(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the scripts a second time")
	}
	params := scriptParams(t, "")
	params.UpdateScripts = false
	scripts, err := filepath.Glob("testdata/script/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	params.Files = slices.DeleteFunc(scripts, func(path string) bool {
		return strings.HasPrefix(filepath.Base(path), "serve") || strings.HasPrefix(filepath.Base(path), "gen")
	})
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv(thresholdsVariable, "low")
		return setup(env)
	}
	testscript.Run(t, params)
}
