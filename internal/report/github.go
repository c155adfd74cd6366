package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// The runner undoes exactly these escapes. A command's properties also end at
// a comma or a colon, while its message ends only with the line.
var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// githubWriter writes a workflow command for each finding, which GitHub
// Actions turns into an annotation.
type githubWriter struct {
	selection
	out       io.Writer
	options   Options
	workspace workspace
}

func init() {
	register(format{name: "github", rank: 5, new: newGitHub})
}

func newGitHub(out io.Writer, options Options) Writer {
	return &githubWriter{selection: newSelection(), out: out, options: options, workspace: currentWorkspace()}
}

func (w *githubWriter) properties(file string, f *diag.Finding) string {
	title := "title=crdsmith " + string(f.Rule)
	if file == "-" {
		return title
	}
	file = prose.Printable(githubProperty.Replace(w.workspace.path(file)))
	place := fmt.Sprintf("line=%d,col=%d", f.Line, max(f.Column, 1))
	switch {
	case f.Line == 0:
		return fmt.Sprintf("file=%s,%s", file, title)
	case f.EndLine > f.Line:
		// GitHub takes columns only for an annotation on one line.
		place = fmt.Sprintf("line=%d,endLine=%d", f.Line, f.EndLine)
	case f.EndColumn > f.Column:
		place += fmt.Sprintf(",endLine=%d,endColumn=%d", f.EndLine, f.EndColumn)
	}
	return fmt.Sprintf("file=%s,%s,%s", file, place, title)
}

func writeCommand(text *strings.Builder, level, properties, message string) {
	fmt.Fprintf(text, "::%s %s::%s\n", level, properties, githubMessage.Replace(message))
}

// Close writes the errors, the warnings, what GitHub will not show, and the counts.
func (w *githubWriter) Close(summary diag.Summary) error {
	var text strings.Builder
	entries, omitted := w.entries()
	var notices []string
	for _, severity := range []diag.Severity{diag.Error, diag.Warning} {
		count := w.counts[severity]
		for _, remark := range summary.Remarks {
			if remark.Severity == severity {
				writeCommand(&text, string(severity), "title=crdsmith "+remark.Name, prose.Printable(remark.Message))
				count++
			}
		}
		for _, e := range entries {
			if e.finding.Severity == severity {
				// The job's log shows the message alone, so that repeats the place.
				writeCommand(&text, string(severity), w.properties(e.result.FileOf(&e.finding), &e.finding), logLines(&e.result, &e.finding, w.options.Target))
			}
		}
		if count > maxAnnotations {
			notices = append(notices, fmt.Sprintf("GitHub shows only %d of these %d %ss as annotations; the other %d are in the step's log",
				maxAnnotations, count, severity, count-maxAnnotations))
		}
	}
	if omitted != "" {
		notices = append(notices, omitted)
	}
	for _, notice := range notices {
		writeCommand(&text, "notice", "title=crdsmith", notice)
	}
	if summary.Partial > 0 {
		fmt.Fprintf(&text, "%s only partly checked\n", prose.Count(summary.Partial, "document"))
	}
	text.WriteString(plainSummary(summary, w.options.Target))
	_, err := io.WriteString(w.out, strings.ToValidUTF8(text.String(), "\ufffd"))
	return err
}
