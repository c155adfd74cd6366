package repository

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/crdsmith/crdsmith/internal/diag"
)

const chainsawTest = `apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  steps:
  - try:
    - apply: {file: applied.yaml}
    - create: {file: filled.yaml}
    - apply: {file: refused.yaml, expect: [{check: {($error != null): true}}]}
    - assert: {file: ../common/*.yaml}
`

func TestWhatAWalkSkips(t *testing.T) {
	const object = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	files := map[string]struct {
		text string
		want diag.Rule // of the first finding
	}{
		"object.yaml":            {object, ""},
		"broken.yaml":            {object + "a: b: c\n", diag.Syntax},
		"nearly.yaml":            {"kind: A\nmetadata: {name: a}\n", diag.Syntax},
		"settings.yaml":          {"a: 1\n", diag.NotAManifest},
		"template.yaml":          {"{{ if .A }}\n" + object, diag.Template},
		"guess.yaml":             {object + "a: {{ b }}\n", diag.Guessed},
		"chart/Chart.yaml":       {"name: a\n", diag.NotAManifest},
		"chart/values.yaml":      {object, diag.NotAManifest},
		"chart/templates/a.yaml": {object + "a: '{{ b }}'\n", diag.Template},
		"app/kustomization.yaml": {"resources: [a-patch.yaml]\npatches: [{path: b.yaml}]\n", diag.KustomizeInput},
		"app/a-patch.yaml":       {object, ""},
		"app/b.yaml":             {object, diag.KustomizeInput},
		"app/c-patch.yaml":       {object, diag.Guessed},

		"kuttl/01-install.yaml": {object, ""},
		"kuttl/01-assert.yaml":  {object, diag.TestInput},
		"kuttl/02-errors.yaml":  {object, diag.TestInput},
		"pages/10-errors.yaml":  {object, ""},

		"chainsaw/a/chainsaw-test.yaml": {chainsawTest, ""},
		"chainsaw/a/applied.yaml":       {object, ""},
		"chainsaw/a/filled.yaml":        {object + "data:\n  a: ($namespace)\n", diag.TestInput},
		"chainsaw/a/refused.yaml":       {object, diag.TestInput},
		"chainsaw/common/ready.yaml":    {object, diag.TestInput},
	}
	t.Chdir(t.TempDir())
	for name, file := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(file.text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	found, err := new(Finder).Find([]string{"."})
	if err != nil || len(found) != len(files) {
		t.Fatalf("got %d files, %v", len(found), err)
	}
	for _, file := range found {
		for chunk := range file.Chunks() {
			var got diag.Rule
			if findings := chunk.Decode()[0].Findings; len(findings) > 0 {
				got = findings[0].Rule
			}
			if want := files[filepath.ToSlash(file.Name)].want; got != want {
				t.Errorf("%s: got %q, want %q", file.Name, got, want)
			}
		}
	}
}
