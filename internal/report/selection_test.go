package report

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/diag"
)

func repeated(count int, finding diag.Finding) []diag.Result {
	return slices.Repeat([]diag.Result{{File: "a.yaml", Kind: "A", Findings: []diag.Finding{finding}}}, count)
}

func TestGitHubGetsErrorsFirstAndEachUnknownKindOnce(t *testing.T) {
	text := render(t, "github", slices.Concat(repeated(30, diag.Warningf(diag.NoSchema, nil, "unknown")), repeated(12, diag.Errorf(diag.Enum, nil, "wrong"))))
	lines := strings.Split(text, "\n")
	for line, want := range map[int]string{11: "::error ", 12: "unknown (and 29 more documents of this kind)", 13: "only 10 of these 12 errors"} {
		if !strings.Contains(lines[line], want) {
			t.Errorf("line %d is %q, want %q in it", line, lines[line], want)
		}
	}
}

func TestSARIFStaysWithinGitHubsLimit(t *testing.T) {
	text := render(t, "sarif", slices.Concat(repeated(maxResults+1, diag.Warningf(diag.DuplicateKey, nil, "twice")), repeated(1, diag.Errorf(diag.Enum, nil, "wrong"))))
	var log struct {
		Runs []struct {
			Results     []struct{ Level diag.Severity }
			Invocations []sarifInvocation
		}
	}
	if err := json.Unmarshal([]byte(text), &log); err != nil {
		t.Fatal(err)
	}
	run := log.Runs[0]
	if len(run.Results) != maxResults || run.Results[0].Level != diag.Error {
		t.Errorf("got %d results, the first %v", len(run.Results), run.Results[0])
	}
	if got := run.Invocations[0].Notifications[0].Message.Text; !strings.Contains(got, "leaves out 2 findings") {
		t.Errorf("got the notification %q", got)
	}
}
