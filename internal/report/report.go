// Package report writes results in each output format. A writer keeps only
// what its summary needs, so memory does not grow with the input.
package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/release"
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
	// AfterFix says that fix has had its try, so nothing is to be marked as fixable.
	AfterFix bool
}

var formats = []struct {
	name string
	new  func(io.Writer, Options) Writer
}{
	{"text", func(out io.Writer, options Options) Writer { return NewText(out, options) }},
	{"json", func(out io.Writer, options Options) Writer { return &jsonWriter{out: out, target: options.Target} }},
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
