package cli

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/crdsmith/crdsmith/internal/diag"
)

var (
	// A line of the text format: FILE:LINE:COLUMN: SEVERITY: MESSAGE [RULE].
	textFinding = regexp.MustCompile(`\S:\d+:\d+: (?:error|warning): (?P<message>.+) \\?\[(?P<rule>[a-z0-9-]+)\\?\]`)
	// The text format only counts the reasons for skipping a file, so scripts find them in JSON.
	jsonFinding = regexp.MustCompile(`"file":.*"rule":"(?P<rule>[a-z0-9-]+)".*"message":"(?P<message>[^"]+)".*"line":\d+,"column":\d+`)
)

func TestEveryRuleHasAScript(t *testing.T) {
	scripts, err := filepath.Glob("testdata/*/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	asserted := map[diag.Rule]bool{}
	for _, path := range scripts {
		script, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(expectedOutput(script)) {
			asserted[assertedRule(line)] = true
		}
	}
	for _, entry := range diag.Catalogue() {
		if !asserted[entry.Rule] {
			t.Errorf("no script asserts the message, line and column of %s; add it to one of testdata/script/rule_*.txtar", entry.Rule)
		}
	}
}

func TestAssertedRule(t *testing.T) {
	for line, want := range map[string]diag.Rule{
		`a.yaml:1:2: error: size is required [required]`:                      "required",
		`'^a.yaml:1:2: warning: size is required \[required\]'`:               "required",
		`'"file":"a".*"rule":"template".*"message":"m".*"line":1,"column":1'`: "template",
		`'^a.yaml:1:\d+: error: size is required \[required\]'`:               "",
		`'^a.yaml:1:2: error: .* \[required\]'`:                               "",
		`'size is required \[required\]'`:                                     "",
	} {
		if got := assertedRule(line); got != want {
			t.Errorf("%s asserts %q, want %q", line, got, want)
		}
	}
}

// expectedOutput joins the patterns that a script must find and the files that it compares with.
func expectedOutput(script *txtar.Archive) string {
	files := map[string][]byte{}
	for _, file := range script.Files {
		files[file.Name] = file.Data
	}
	var expected strings.Builder
	for line := range strings.Lines(string(script.Comment)) {
		command, args, _ := strings.Cut(line, " ")
		switch command {
		case "stdout", "stderr":
			expected.WriteString(args)
		case "cmp":
			_, file, _ := strings.Cut(strings.TrimSpace(args), " ")
			expected.Write(files[file])
		}
	}
	return expected.String()
}

// assertedRule returns the rule whose position and whole message the line spells out, if any.
func assertedRule(line string) diag.Rule {
	for _, format := range []*regexp.Regexp{textFinding, jsonFinding} {
		match := format.FindStringSubmatch(line)
		if match != nil && !strings.Contains(match[format.SubexpIndex("message")], ".*") {
			return diag.Rule(match[format.SubexpIndex("rule")])
		}
	}
	return ""
}
