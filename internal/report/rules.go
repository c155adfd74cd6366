package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// RuleList writes each rule's name and summary, by topic.
func RuleList(out io.Writer) error {
	var text strings.Builder
	var topic diag.Topic
	for _, entry := range diag.Catalogue() {
		if entry.Topic != topic {
			topic = entry.Topic
			fmt.Fprintf(&text, "\n%s\n", topic)
		}
		fmt.Fprintf(&text, "  %-33s %s\n", entry.Rule, strings.ReplaceAll(entry.Summary, "`", ""))
	}
	_, err := io.WriteString(out, text.String()[1:]+"\nRun \"crdsmith rules NAME\" to read about one.\n")
	return err
}

// Rule writes one rule's explanation.
func Rule(out io.Writer, entry diag.Entry) error {
	_, err := fmt.Fprintf(out, "%s: %s\n\n%s\n", entry.Rule, entry.Summary, prose.Wrap(detail(entry), 80))
	return err
}

// RulesPage returns the manual's page on rules.
func RulesPage() string {
	var page strings.Builder
	page.WriteString("# Rules\n\n<!-- Generated from internal/diag by `go test ./internal/report -update`. -->\n\n" +
		"Every finding belongs to a rule, and a rule's name never changes. A finding is an error only\n" +
		"where kubectl or the server refuses the document. `crdsmith rules NAME` prints an entry.\n")
	var topic diag.Topic
	for _, entry := range diag.Catalogue() {
		if entry.Topic != topic {
			topic = entry.Topic
			fmt.Fprintf(&page, "\n## %s\n", topic)
		}
		fmt.Fprintf(&page, "\n### %s\n\n%s\n", entry.Rule, prose.Wrap(entry.Summary+" "+detail(entry), 100))
	}
	return page.String()
}

func detail(entry diag.Entry) string {
	if entry.Fixable {
		return entry.Detail + " `crdsmith fix` repairs it."
	}
	return entry.Detail
}
