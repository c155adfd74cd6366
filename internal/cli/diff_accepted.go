package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/atomicfile"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/diff/accepted"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// reviewFlags are the flags of diff for the file of accepted changes.
type reviewFlags struct {
	path, reason string
	write        bool

	file  *accepted.File // nil without --accepted
	isNew bool
}

func (r *reviewFlags) addTo(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&r.path, "accepted", "", "let the changes pass that `FILE` lists with a reason")
	f.BoolVar(&r.write, "write-accepted", false, "add an entry to that file for each breaking or undecided change that has none")
	f.StringVar(&r.reason, "reason", "", "with --write-accepted: the `TEXT` of the new entries' reason")
}

// open reads the file, so that a fault in it ends the run before the comparison.
func (r *reviewFlags) open(cmd *cobra.Command) (err error) {
	given := cmd.Flags().Changed
	switch {
	case given("reason") && !r.write:
		return usageError(cmd, errors.New("--reason needs --write-accepted"))
	case r.write && !given("accepted"):
		return usageError(cmd, errors.New("--write-accepted needs --accepted FILE"))
	case !given("accepted"):
		return nil
	case r.path == "" || r.path == "-":
		return usageError(cmd, errors.New("--accepted takes the name of a file"))
	}
	r.file, err = accepted.Read(&source.File{Name: r.path})
	r.isNew = errors.Is(err, fs.ErrNotExist)
	switch {
	case r.isNew && r.write:
		r.file, err = accepted.Read(source.Bytes(r.path, nil))
	case r.isNew:
		err = fmt.Errorf("%w; --write-accepted creates it", err)
	}
	return err
}

// apply writes the missing entries, if asked to, and marks the changes that have one.
func (r *reviewFlags) apply(cmd *cobra.Command, c *diag.Comparison) error {
	if r.write {
		if err := r.extend(cmd, c.Changes); err != nil {
			return err
		}
	}
	if r.file != nil {
		r.file.Apply(c)
	}
	return nil
}

func (r *reviewFlags) extend(cmd *cobra.Command, changes []diag.Change) error {
	content, added, err := r.file.Extend(changes, r.reason)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", r.path, err)
	}
	name := prose.Printable(r.path)
	if added == 0 && !r.isNew {
		cmd.PrintErrf("crdsmith: %s needs no new entry\n", name)
		return nil
	}
	r.file, err = accepted.Read(source.Bytes(r.path, content))
	if err != nil {
		return err
	}
	err = holdingSignals(cmd.Context(), func(context.Context) error { return atomicfile.Replace(r.path, content) })
	if err != nil {
		return err
	}
	advice := ""
	if added > 0 && strings.TrimSpace(r.reason) == "" {
		advice = "; give each a reason"
	}
	cmd.PrintErrf("crdsmith: added %s to %s%s\n", prose.Count(added, "change"), name, advice)
	return nil
}
