package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/atomicfile"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/fix"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/report"
)

type fixFlags struct {
	kubernetes         string
	examples           []string
	prune, write, diff bool
}

func newFix() *cobra.Command {
	var flags fixFlags
	cmd := &cobra.Command{
		Use:   "fix PATH...",
		Short: "Make CRDs structural and v1, without losing what users store in them",
		Long: `Fix repairs CRDs: it converts v1beta1 to v1, makes schemas structural, and removes
what the target release refuses. It edits the text, so comments and layout stay.

By default every object that the old CRD accepted is still accepted and stored
whole. The repaired files go to standard output, and each repair is listed on
standard error. What cannot be repaired is reported, with exit status 1.`,
		Example: `  # See what would change, then change it
  crdsmith fix --diff crds/
  crdsmith fix --write crds/

  # A tight schema for Terraform and kubectl explain, that keeps what your objects use
  crdsmith fix --prune --examples manifests/ --write crds/

  # CRDs inside a chart
  helm template --include-crds my-chart | crdsmith fix -`,
		Args: needPaths,
		RunE: flags.run,
	}
	f := cmd.Flags()
	addKubernetesFlag(cmd, &flags.kubernetes)
	f.BoolVar(&flags.prune, "prune", false, "drop unknown fields wherever the schema declares some; tightens only what fix has opened")
	f.StringArrayVar(&flags.examples, "examples", nil, "with --prune: keep every field that the objects at `PATH` use (repeatable)")
	f.BoolVarP(&flags.write, "write", "w", false, "replace the files")
	f.BoolVar(&flags.diff, "diff", false, "print a patch for git apply")
	cmd.MarkFlagsMutuallyExclusive("write", "diff")
	return cmd
}

// parseFixTarget reads --kubernetes as a range that one CRD can be repaired for.
func parseFixTarget(text string) (release.Target, error) {
	target, err := release.Parse(text)
	if err == nil {
		err = fix.Options{Target: target}.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("--kubernetes: %w", err)
	}
	return target, nil
}

func (f *fixFlags) options(cmd *cobra.Command, finder *repository.Finder, findings *report.Text) (options fix.Options, err error) {
	options.Prune = f.prune
	options.Target, err = parseFixTarget(f.kubernetes)
	if err != nil {
		return options, err
	}
	if len(f.examples) > 0 && !f.prune {
		return options, usageError(cmd, errors.New("--examples goes with --prune; without that, every field is kept"))
	}
	files, err := finder.Find(f.examples)
	if err != nil {
		return options, err
	}
	var broken []diag.Result
	options.Examples, broken, err = load.Objects(cmd.Context(), files)
	for i := range broken {
		err = cmp.Or(err, findings.Write(&broken[i]))
	}
	if len(broken) > 0 && err == nil {
		cmd.PrintErrln("crdsmith: nothing was repaired, because pruning would lose the fields of the examples that cannot be read")
		err = errFaults
	}
	return options, err
}

func (f *fixFlags) run(cmd *cobra.Command, paths []string) error {
	finder := &repository.Finder{Stdin: cmd.InOrStdin()}
	color := wantsColor(cmd.ErrOrStderr())
	if f.write {
		// A reader that leaves early, as head does, must not leave half of the files unrepaired.
		cmd.SetErr(bestEffort(cmd.ErrOrStderr()))
	}
	findings := report.NewText(cmd.ErrOrStderr(), report.Options{Color: color, AfterFix: true})
	options, err := f.options(cmd, finder, findings)
	if err != nil {
		return err
	}
	if f.write && slices.Contains(paths, "-") {
		return usageError(cmd, errors.New("--write cannot replace standard input"))
	}
	files, err := finder.Find(paths)
	if err != nil {
		return err
	}
	var definitions, changed, behaviorChanges, remaining int
	output := joiner{out: cmd.OutOrStdout(), alone: len(files) == 1}
	for _, file := range files {
		if file.Skip != nil {
			continue
		}
		outcome, err := fix.File(cmd.Context(), file, options)
		if err != nil {
			return err
		}
		if len(outcome.Remaining) > 0 && file.SkipIfRefused != nil && file.SkipIfRefused() != nil {
			continue
		}
		repairs, err := findings.Repairs(outcome.Repairs)
		for i := range outcome.Remaining {
			err = cmp.Or(err, findings.Write(&outcome.Remaining[i]))
		}
		if err := cmp.Or(err, f.deliver(cmd.Context(), file.Name, outcome, &output)); err != nil {
			return err
		}
		if outcome.Changed() {
			changed++
		}
		definitions += outcome.Definitions
		remaining += len(outcome.Remaining)
		for _, repair := range repairs {
			if repair.Effect != diag.Same && repair.Effect != diag.Kept {
				behaviorChanges++
			}
		}
	}
	cmd.PrintErrf("%s for Kubernetes %s: %s repaired, %s what is accepted or stored, %d still rejected\n", prose.Count(definitions, "CRD"),
		options.Target, prose.Count(changed, "file"), prose.Count(behaviorChanges, "change")+" to", remaining)
	if remaining > 0 {
		return errFaults
	}
	return nil
}

// deliver prints the repaired file, prints a patch, or replaces the file.
func (f *fixFlags) deliver(ctx context.Context, name string, outcome *fix.Outcome, output *joiner) error {
	switch {
	case !f.write && !f.diff:
		return output.add(outcome)
	case !outcome.Changed():
		return nil
	case f.diff:
		_, err := io.WriteString(output.out, udiff.Unified(patchName("a/", name), patchName("b/", name), string(outcome.Before.Raw), string(outcome.Raw)))
		return err
	}
	return holdingSignals(ctx, func(context.Context) error { return atomicfile.Replace(name, outcome.Raw) })
}

// patchName spells a path as git apply wants it: relative, clean, and quoted if it has special characters.
func patchName(prefix, name string) string {
	if here, err := os.Getwd(); err == nil && filepath.IsAbs(name) {
		if relative, err := filepath.Rel(here, name); err == nil && filepath.IsLocal(relative) {
			name = relative
		}
	}
	name = prefix + strings.TrimPrefix(filepath.ToSlash(filepath.Clean(name)), "/")
	if strings.ContainsAny(name, "\"\\\t\r\n") {
		return strconv.Quote(name)
	}
	return name
}

// A joiner writes several files as one stream that kubectl reads.
type joiner struct {
	out     io.Writer
	alone   bool // the only file keeps its encoding and its ending
	started bool
}

func (j *joiner) add(outcome *fix.Outcome) error {
	text := outcome.Raw
	if !j.alone {
		text = outcome.Text
		if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
			text = append(slices.Clip(text), '\n')
		}
		if j.started {
			text = append([]byte("---\n"), text...)
		}
	}
	j.started = true
	_, err := j.out.Write(text)
	return err
}
