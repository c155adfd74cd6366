package report

import (
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/testutil"
)

func TestRulesPageIsCurrent(t *testing.T) {
	testutil.Compare(t, "../../docs/rules.md", RulesPage())
}

func TestReleasesPageIsCurrent(t *testing.T) {
	testutil.Compare(t, "../../docs/changes-by-release.md", ReleasesPage())
}

func TestUsersTextCannotSteerTheTerminal(t *testing.T) {
	const hostile = "a\x1b[2J\r\n\u202e\u009b"
	finding := diag.Errorf(diag.Enum, nil, "%s", hostile).WithRepair("%s", hostile)
	finding.Position = diag.Position{Line: 1, Column: 1, Excerpt: diag.Excerpt{Before: hostile, Marked: hostile, After: hostile}}
	finding.Related = []diag.Related{{File: hostile, Message: hostile}}
	var out strings.Builder
	if err := NewText(&out, Options{}).Write(&diag.Result{File: hostile, Findings: []diag.Finding{finding}}); err != nil {
		t.Fatal(err)
	}
	if strings.ContainsAny(out.String(), "\x1b\r\u202e\u009b") || strings.Count(out.String(), "\n") != 6 {
		t.Errorf("control characters got through: %q", out.String())
	}
}

func TestCaretStandsUnderWideCharacters(t *testing.T) {
	var out strings.Builder
	NewText(&out, Options{}).excerpt(&out, diag.Position{Line: 1, Excerpt: diag.Excerpt{Before: "名前: ", Marked: "no"}}, red)
	if want := "    1 | 名前: no\n      |       ^^\n"; out.String() != want {
		t.Errorf("got\n%swant\n%s", out.String(), want)
	}
}
