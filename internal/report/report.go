// Package report writes results in each output format. A writer keeps only
// what its summary needs, or a bounded number of findings, so memory does not
// grow with the input.
package report

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// A Writer takes results in order, and then their summary.
type Writer interface {
	Write(*diag.Result) error
	Close(diag.Summary) error
}

// Options are what the formats need to know beyond the results.
type Options struct {
	Target release.Target
	Color  bool
	// Version is crdsmith's own.
	Version string
	// AfterFix says that fix has had its try, so nothing is to be marked as fixable.
	AfterFix bool
	// IsRepository says that directories were rendered, and IsPinned that the user chose the release.
	IsRepository, IsPinned bool
}

// A format is one value of --output.
type format struct {
	name string
	rank int // its place in lists of the formats
	new  func(io.Writer, Options) Writer
}

var formats []format

// register adds a format. Each format's file calls it once.
func register(f format) {
	formats = append(formats, f)
	slices.SortFunc(formats, func(a, b format) int { return a.rank - b.rank })
}

// Formats names the output formats.
func Formats() []string {
	names := make([]string, len(formats))
	for i, format := range formats {
		names[i] = format.name
	}
	return names
}

// New returns a writer for the named format.
func New(name string, out io.Writer, options Options) (Writer, error) {
	for _, format := range formats {
		if format.name == name {
			return format.new(out, options), nil
		}
	}
	return nil, fmt.Errorf("unknown output format %q: use one of %s", name, strings.Join(Formats(), ", "))
}

// sentence is a finding as one printable line, with the releases it is limited to.
func sentence(result *diag.Result, f *diag.Finding, target release.Target) string {
	text := prose.Printable(f.Sentence())
	if f.Releases != nil && !slices.Equal(f.Releases, target.Names()) {
		text += " (on " + release.Span(f.Releases) + ")"
	}
	// A line in a rendered stream is of little use by itself.
	switch {
	case result.Render != nil:
		text += " (in " + renderedName(result, f) + ")"
	case result.Template != "":
		text += " (from " + prose.Printable(result.Template) + ")"
	case result.File == "-" && result.Name != "":
		text += " (in " + objectName(result) + ")"
	}
	return text
}

// renderedName says which object of which root a finding is about.
func renderedName(result *diag.Result, f *diag.Finding) string {
	text := result.Render.Root
	if len(result.Render.Values) > 0 {
		text += " with " + strings.Join(result.Render.Values, ", ")
	}
	if result.Render.By != "" {
		text += ", by " + result.Render.By
	}
	if f.Roots > 1 {
		text += ", and " + prose.Count(f.Roots-1, "more root")
	}
	if result.IsObject() {
		text = objectName(result) + " of " + text
	}
	return prose.Printable(text)
}

func objectName(result *diag.Result) string {
	name := result.Name
	if result.Namespace != "" {
		name = result.Namespace + "/" + name
	}
	return prose.Printable(strings.TrimSpace(result.Kind + " " + name))
}

// logLines is a finding and its notes as a log shows them, without excerpts.
func logLines(result *diag.Result, f *diag.Finding, target release.Target) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s: %s [%s]", place(result.FileOf(f), f.Position), f.Severity, sentence(result, f, target), f.Rule)
	for _, related := range f.Related {
		fmt.Fprintf(&text, "\n  %s: note: %s", place(related.File, related.Position), prose.Printable(related.Message))
	}
	return text.String()
}

// A workspace is the directory that CI systems resolve a report's paths in.
type workspace string

func currentWorkspace() workspace {
	dir, _ := os.Getwd() // without it, absolute paths stay absolute
	return workspace(dir)
}

// path spells a file with slashes, and relative to the workspace if it is inside.
func (w workspace) path(file string) string {
	if file == "-" {
		return "<stdin>"
	}
	if relative, err := filepath.Rel(string(w), file); err == nil && filepath.IsLocal(relative) {
		file = relative
	}
	return filepath.ToSlash(filepath.Clean(file))
}
