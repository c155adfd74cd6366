package corpustest

import (
	"bytes"
	"os"
	"os/exec"
	"testing"
)

// crdsmith prepares a call of the binary under test, with an empty cache.
func crdsmith(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	binary := os.Getenv("CRDSMITH_BINARY")
	if binary == "" {
		t.Fatal("CRDSMITH_BINARY is not set")
	}
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Env = append(os.Environ(), "XDG_CACHE_HOME="+t.TempDir())
	return cmd
}

// output runs a command that may exit with 1, as it does for faulty input.
func output(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return stdout
}

type result struct {
	File     string
	Document int
	Verdict  string
	Stored   object
	Findings []struct {
		Rule string
		fieldPosition
	}
}

type fieldPosition struct {
	Field        string
	Line, Column int
}

func check(t *testing.T, args ...string) []result {
	t.Helper()
	report := output(t, crdsmith(t, append([]string{"check", "-o", "json"}, args...)...))
	return decode[struct{ Results []result }](t, report).Results
}

type change struct {
	CRD, Verdict, Message string
	Witness, OldWitness   object
}

func diff(t *testing.T, oldPath, newPath string) []change {
	t.Helper()
	report := output(t, crdsmith(t, "diff", "-o", "json", oldPath, newPath))
	return decode[struct{ Changes []change }](t, report).Changes
}
