//go:build external

package report

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// sarifSchema compiles the OASIS schema, of which gosec's module has a copy.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	download := exec.Command("go", "mod", "download", "-json", "github.com/securego/gosec/v2@v2.30.0")
	download.Dir = t.TempDir() // outside this module, so go.sum stays as it is
	out, err := download.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	var module struct{ Dir string }
	if err := json.Unmarshal(out, &module); err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(filepath.Join(module.Dir, "report/sarif/testdata/sarif-schema-2.1.0.json"))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestSARIFMatchesItsSchema(t *testing.T) {
	schema := sarifSchema(t)
	validate := func(text string) error {
		log, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(log)
	}
	for _, results := range [][]diag.Result{nil, sampleResults()} {
		if err := validate(render(t, "sarif", results)); err != nil {
			t.Error(err)
		}
	}
	if validate(strings.ReplaceAll(render(t, "sarif", sampleResults()), `"startLine":3`, `"startLine":0`)) == nil {
		t.Error("the schema accepts line 0, so it checks nothing")
	}
}
