package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// counts is the summary as a line, without its warnings. It holds no text of the user's.
func (p palette) counts(summary diag.Summary, target release.Target) string {
	count := func(n int, verdict string, color style) string {
		text := strconv.Itoa(n) + " " + verdict
		if n == 0 {
			return text
		}
		return p.paint(color, text)
	}
	parts := []string{count(summary.Accepted, "accepted", green), count(summary.Rejected, "rejected", red), count(summary.Skipped, "skipped", yellow)}
	if summary.ByShape > 0 {
		parts[0] += fmt.Sprintf(" (%d built-in, by shape only)", summary.ByShape)
	}
	if summary.Updates > 0 {
		parts = append(parts, prose.Count(summary.Updates, "update"))
	}
	return fmt.Sprintf("%s on Kubernetes %s: %s", prose.Count(summary.Documents(), "document"), target, strings.Join(parts, ", "))
}

// leftOut is a line that counts the files that walks did not read, or "".
func leftOut(summary diag.Summary) string {
	var parts []string
	if summary.Ignored > 0 {
		parts = append(parts, prose.Count(summary.Ignored, "file")+" left out by .gitignore")
	}
	if summary.Excluded > 0 {
		parts = append(parts, prose.Count(summary.Excluded, "file")+" left out by --exclude or the exclude setting")
	}
	if parts == nil {
		return ""
	}
	return strings.Join(parts, ", ") + "\n"
}

// coverage is the lines that say how much of a repository was checked, or "".
func coverage(summary diag.Summary, isRepository bool) (text string) {
	if summary.ThirdPartyWarnings > 0 {
		text = fmt.Sprintf("%s on third-party CRDs not shown; name a file to see its own\n", prose.Count(summary.ThirdPartyWarnings, "warning"))
	}
	if !isRepository && summary.Roots+summary.Unrendered+summary.RemoteCharts+summary.UnknownValues+summary.UncheckedPolicies == 0 {
		return text
	}
	text += fmt.Sprintf("checked %d of %s", summary.Checked, prose.Count(summary.Objects, "object"))
	for _, part := range []struct {
		count      int
		noun, verb string
	}{
		{summary.Roots, "root", "rendered"},
		{summary.Unrendered, "root", "not rendered"},
		{summary.RemoteCharts, "remote chart", "not rendered"},
		{summary.UnknownValues, "unknown value", "not checked"},
		{summary.UncheckedPolicies, "policy decision", "left to the cluster"},
	} {
		if part.count > 0 {
			text += "; " + prose.Count(part.count, part.noun) + " " + part.verb
		}
	}
	return text + "\n"
}

// plainSummary is the summary for a log.
func plainSummary(summary diag.Summary, target release.Target) string {
	var plain palette
	return leftOut(summary) + coverage(summary, false) + plain.counts(summary, target) + "\n"
}
