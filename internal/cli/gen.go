package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/gen"
	"github.com/crdsmith/crdsmith/internal/prose"
	"github.com/crdsmith/crdsmith/internal/report"
)

type genFlags struct {
	kubernetes, out   string
	buildTags, ignore []string
	verify, markers   bool
}

func newGen() *cobra.Command {
	var flags genFlags
	cmd := &cobra.Command{
		Use:   "gen PACKAGES... | gen crd paths=PACKAGES [OPTION...]",
		Short: "Generate structural CRDs from Go types, with errors at the Go line",
		Long: `Gen makes CRDs from Go types and kubebuilder markers, and checks each as the API
server would before anything is written.

The first form prints the CRDs. It recognises embedded Kubernetes objects, and
keeps the labels and annotations of nested metadata. The second form takes
controller-gen's arguments, and writes the files that controller-gen would.`,
		Example: `  crdsmith gen ./api/...
  crdsmith gen crd paths=./api/... output:crd:dir=config/crd

  # In CI: fail if the files are out of date
  crdsmith gen --verify crd paths=./api/... output:crd:dir=config/crd`,
		RunE: flags.run,
	}
	f := cmd.Flags()
	addKubernetesFlag(cmd, &flags.kubernetes)
	f.StringVar(&flags.out, "out", "", "in the first form: write a file for each CRD into `DIR`")
	f.BoolVar(&flags.verify, "verify", false, "write nothing, and exit with status 1 and a diff if the files are out of date")
	f.BoolVar(&flags.markers, "markers", false, "list the known markers")
	f.StringSliceVar(&flags.ignore, "ignore", nil, "leave out the warnings of `RULE`, or with unknown-marker its errors too (repeatable)")
	f.StringSliceVar(&flags.buildTags, "load-build-tags", nil, "build `TAGS` for loading the packages, as in controller-gen")
	completeWith(cmd, "ignore", ruleNames()...)
	return cmd
}

func (f *genFlags) options(cmd *cobra.Command, arguments []string) (options gen.Options, output gen.Output, err error) {
	switch {
	case len(arguments) == 0:
		return options, output, usageError(cmd, errors.New("name the Go packages, as ./api/... does"))
	case !gen.IsControllerGenForm(arguments):
		options = gen.Options{Paths: arguments, Short: true}
		output = gen.Output{Dir: f.out}
	case f.out != "":
		return options, output, usageError(cmd, errors.New("with controller-gen's arguments, write output:crd:dir=DIR instead of --out"))
	default:
		options, output, err = gen.ParseArguments(arguments)
		if err != nil {
			return options, output, err
		}
	}
	if f.verify && output.Dir == "" {
		output.Dir = usualCRDDirectory()
		if output.Dir == "" || !options.Short {
			return options, output, usageError(cmd, errors.New("--verify needs the directory of the files: give --out DIR, or output:crd:dir=DIR"))
		}
	}
	options.BuildTags = f.buildTags
	options.Ignore, err = matchRules(f.ignore)
	if err != nil {
		return options, output, fmt.Errorf("--ignore: %w", err)
	}
	if cmd.Flags().Changed("kubernetes") {
		options.Target, err = parseFixTarget(f.kubernetes)
	}
	return options, output, err
}

// usualCRDDirectory returns where kubebuilder or controller-gen puts CRDs, if that exists.
func usualCRDDirectory() string {
	for _, dir := range []string{"config/crd/bases", "config/crd"} {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return dir
		}
	}
	return ""
}

func (f *genFlags) run(cmd *cobra.Command, arguments []string) error {
	if f.markers {
		var text strings.Builder
		for _, marker := range gen.Markers() {
			fmt.Fprintf(&text, "%s  (%s)\n    %s\n", marker.Usage, marker.Targets, marker.Help)
		}
		_, err := io.WriteString(cmd.OutOrStdout(), text.String())
		return err
	}
	options, output, err := f.options(cmd, arguments)
	if err != nil {
		return err
	}
	outcome, err := gen.Run(cmd.Context(), options)
	if err != nil {
		return err
	}
	findings := report.NewText(cmd.ErrOrStderr(), report.Options{Color: wantsColor(cmd.ErrOrStderr())})
	for _, finding := range outcome.Findings {
		err = cmp.Or(err, findings.Write(&diag.Result{File: finding.File, Findings: []diag.Finding{finding.Finding}}))
	}
	if outcome.Failed() {
		cmd.PrintErrln("crdsmith: nothing was written")
		return cmp.Or(err, error(errFaults))
	}
	if _, failure := findings.Repairs(outcome.Repairs); cmp.Or(err, failure) != nil {
		return cmp.Or(err, failure)
	}
	if len(outcome.Files) == 0 {
		cmd.PrintErrln("crdsmith: found no kind, which is a struct that embeds TypeMeta and ObjectMeta")
		if f.verify {
			return errFaults // a wrong path must not pass in CI
		}
		return nil
	}
	return f.deliver(cmd, output, outcome.Files)
}

// deliver prints the files, writes those that changed or, with --verify, prints a diff.
func (f *genFlags) deliver(cmd *cobra.Command, output gen.Output, files []gen.File) error {
	changed := map[string][]byte{}
	for _, file := range files {
		if output.Dir == "" {
			if !output.Discard {
				if _, err := cmd.OutOrStdout().Write(file.Content); err != nil {
					return err
				}
			}
			continue
		}
		path := filepath.Join(output.Dir, file.Name)
		current, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if string(current) == string(file.Content) {
			continue
		}
		changed[file.Name] = file.Content
		if f.verify {
			fmt.Fprint(cmd.OutOrStdout(), udiff.Unified(patchName("a/", path), patchName("b/", path), string(current), string(file.Content)))
		}
	}
	stale, err := f.reportStale(cmd, output.Dir, files)
	switch {
	case err != nil:
		return err
	case f.verify && len(changed) > 0:
		cmd.PrintErrln("crdsmith: the files in", prose.Printable(output.Dir), "are out of date; run the same command without --verify")
		return errFaults
	case f.verify && stale > 0:
		return errFaults
	case len(changed) == 0:
		return nil
	}
	return writeFiles(cmd.Context(), output.Dir, changed)
}

// reportStale names the files in dir that no type generates any more and, with --verify, prints their removal as a diff.
func (f *genFlags) reportStale(cmd *cobra.Command, dir string, files []gen.File) (count int, _ error) {
	if dir == "" {
		return 0, nil
	}
	paths, err := gen.Stale(dir, files)
	if err != nil {
		return 0, err
	}
	for _, path := range paths {
		cmd.PrintErrln("crdsmith:", prose.Printable(path), "is stale: no type in these packages generates it; delete it")
		if !f.verify {
			continue
		}
		current, err := os.ReadFile(path)
		if err != nil {
			return 0, err
		}
		fmt.Fprint(cmd.OutOrStdout(), udiff.Unified(patchName("a/", path), "/dev/null", string(current), ""))
	}
	return len(paths), nil
}
