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
	out       io.Writer
	options   Options
	workspace workspace
}

func init() {
	register(format{name: "github", rank: 5, new: newGitHub})
}

func newGitHub(out io.Writer, options Options) Writer {
	return &githubWriter{out: out, options: options, workspace: currentWorkspace()}
}

func (w *githubWriter) Write(result *diag.Result) error {
	for i := range result.Findings {
		if f := &result.Findings[i]; f.IsShown() {
			// The job's log shows the message alone, so that repeats the place.
			message := githubMessage.Replace(logLines(result, f, w.options.Target))
			command := fmt.Sprintf("::%s %s::%s\n", f.Severity, w.properties(result.File, f), message)
			if _, err := io.WriteString(w.out, strings.ToValidUTF8(command, "\ufffd")); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *githubWriter) properties(file string, f *diag.Finding) string {
	title := "title=crdsmith " + string(f.Rule)
	if file == "-" {
		return title
	}
	place := fmt.Sprintf("line=%d,col=%d", max(f.Line, 1), max(f.Column, 1))
	switch {
	case f.EndLine > f.Line:
		// GitHub takes columns only for an annotation on one line.
		place = fmt.Sprintf("line=%d,endLine=%d", f.Line, f.EndLine)
	case f.EndColumn > f.Column:
		place += fmt.Sprintf(",endLine=%d,endColumn=%d", f.EndLine, f.EndColumn)
	}
	return fmt.Sprintf("file=%s,%s,%s", prose.Printable(githubProperty.Replace(w.workspace.path(file))), place, title)
}

// Close writes a line of counts, which holds no text of the user's.
func (w *githubWriter) Close(summary diag.Summary) error {
	_, err := fmt.Fprintf(w.out, "%s on Kubernetes %s: %d accepted, %d rejected, %d skipped\n",
		prose.Count(summary.Documents(), "document"), w.options.Target, summary.Accepted, summary.Rejected, summary.Skipped)
	return err
}
