//go:build external

package gen_test

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/crdsmith/crdsmith/gen"
)

// TestParity expects controller-gen's files, byte for byte, for the APIs of real projects.
func TestParity(t *testing.T) {
	for _, project := range []struct {
		module, version, packages string
		files                     int // so that two empty outputs do not pass
		ignore                    []string
	}{
		{"sigs.k8s.io/gateway-api", "v1.6.3", "apis/...", 10, nil},
		{"sigs.k8s.io/cluster-api/api", "v1.14.2", "...", 17, nil},
		// It has the misspelt +kubebuilder:vaidation:MinLength.
		{"github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring", "v0.89.0", "...", 10, []string{"unknown-marker"}},
	} {
		t.Run(project.module, func(t *testing.T) {
			// A module of its own keeps the project out of crdsmith's go.mod.
			t.Chdir(t.TempDir())
			t.Setenv("GOWORK", "off")
			pattern := path.Join(project.module, project.packages)
			runProgram(t, "go", "mod", "init", "parity")
			runProgram(t, "go", "mod", "edit", "-require", project.module+"@"+project.version)
			runProgram(t, "go", "list", "-mod=mod", "-deps", pattern)
			runProgram(t, "controller-gen", "crd", "paths="+pattern, "output:crd:dir=want")

			result, err := gen.Generate(t.Context(), gen.Options{Packages: []string{pattern}, ControllerGen: "crd", Ignore: project.ignore})
			if err != nil {
				t.Fatal(err)
			}
			for _, f := range result.Findings {
				if f.IsError {
					t.Errorf("%s:%d: %s [%s]", f.File, f.Line, f.Message, f.Rule)
				}
			}
			wanted, err := os.ReadDir("want")
			if err != nil {
				t.Fatal(err)
			}
			if len(result.Files) != project.files || len(wanted) != project.files {
				t.Errorf("crdsmith made %d files and controller-gen %d, want %d", len(result.Files), len(wanted), project.files)
			}
			for _, file := range result.Files {
				want, err := os.ReadFile(filepath.Join("want", file.Name))
				if err != nil {
					t.Error(err)
				} else if string(want) != string(file.Content) {
					t.Errorf("%s differs:\n%.4000s", file.Name, udiff.Unified("controller-gen", "crdsmith", string(want), string(file.Content)))
				}
			}
		})
	}
}

func runProgram(t *testing.T, name string, arguments ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, arguments...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}
