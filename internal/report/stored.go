package report

import (
	"io"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// Stored writes the stored form of each accepted object as a YAML stream,
// and passes the results on to another writer.
type Stored struct {
	Writer
	Out io.Writer
}

func (s Stored) Write(result *diag.Result) error {
	if err := s.Writer.Write(result); err != nil || result.Stored == nil {
		return err
	}
	text, err := source.EncodeYAML(result.Stored)
	if err != nil {
		return err
	}
	_, err = s.Out.Write(append([]byte("---\n"), text...))
	return err
}
