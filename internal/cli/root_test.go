package cli

import (
	"strings"
	"testing"
)

func TestPluginIsKnownByItsName(t *testing.T) {
	for program, want := range map[string]bool{
		"bin/kubectl-crdsmith": true, "kubectl-crdsmith.EXE": true,
		"crdsmith": false, "kubectl-crdsmith/crdsmith": false,
	} {
		if got := isPlugin(program); got != want {
			t.Errorf("%s: got %t", program, got)
		}
	}
}

func TestPluginHelpSaysKubectl(t *testing.T) {
	root := newRoot()
	nameAsPlugin(root)
	var out strings.Builder
	root.SetOut(&out)
	root.SetArgs([]string{"check", "--help"})
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Usage:\n  kubectl crdsmith check ", "\n  kubectl crdsmith check --crds", "| kubectl crdsmith check"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, out.String())
		}
	}
}
