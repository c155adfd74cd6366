package render_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
)

// With each alternative in place of its line, all errors must be at that line.
func TestErrorsAreAtTheLineThatWroteThem(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			files := readArchive(t, archive).Files
			t.Chdir(unpack(t, archive))
			if faults := faultsHere(t); faults != nil {
				t.Fatalf("as it is, the repository has %q", faults)
			}
			count := 0
			for _, file := range files {
				count += tryAlternatives(t, file.Name, string(file.Data))
			}
			if count == 0 {
				t.Error("no line has an alternative")
			}
		})
	}
}

func tryAlternatives(t *testing.T, name, original string) (count int) {
	write := func(text string) {
		if err := os.WriteFile(name, alternatives.ReplaceAll([]byte(text), nil), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	lines := strings.Split(original, "\n")
	for i, line := range lines {
		indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
		for _, text := range strings.Split(line, " #! ")[1:] {
			write(strings.Join(slices.Concat(lines[:i], []string{indent + text}, lines[i+1:]), "\n"))
			want := fmt.Sprintf("%s:%d ", name, i+1)
			faults := faultsHere(t)
			if faults == nil || slices.ContainsFunc(faults, func(fault string) bool { return !strings.HasPrefix(fault, want) }) {
				t.Errorf("%s%q gives %q", want, text, faults)
			}
			write(original)
			count++
		}
	}
	return count
}

// faultsHere returns each error of the current directory, and each root that is skipped.
func faultsHere(t *testing.T) (faults []string) {
	outcome, _ := renderHere(t)
	checker, err := check.New(t.Context(), check.Options{AllowUnknown: true})
	if err != nil {
		t.Fatal(err)
	}
	err = checker.RunRendered(t.Context(), nil, check.Rendered{Objects: outcome.Objects, Results: outcome.Results}, func(result *diag.Result) error {
		for _, f := range result.Findings {
			if f.Severity == diag.Error && !f.Folded && f.Rule != diag.DefinitionRefused || !result.IsObject() {
				faults = append(faults, fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Message))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return faults
}
