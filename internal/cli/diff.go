package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath/collector"

	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/diff"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/report"
)

type diffFlags struct {
	objects                        []string
	output, git, kubernetes        string
	allowUndecided, showCompatible bool
	options                        diff.Options
	review                         reviewFlags

	fetchedBefore, fetchedAfter []*source.Document
}

func newDiff() *cobra.Command {
	var flags diffFlags
	cmd := &cobra.Command{
		Use:   "diff {OLD NEW | --git REF PATH...}",
		Short: "Prove that a change to CRDs is safe, or show an object that it breaks",
		Long: `Diff says of each change between two sets of CRDs whether existing objects survive it.

  compatible   every object that OLD accepts, NEW accepts and stores the same
  breaking     here is an object that OLD accepts, and NEW rejects or stores differently
  undecided    neither could be shown

OLD and NEW are files or directories, or - for standard input. The exit status is
1 if a change is breaking or undecided, and not accepted.`,
		Example: `  crdsmith diff released/crds config/crd

  # The work tree against a tag, for a pull request
  crdsmith diff --git v1.4.0 -o markdown config/crd

  # List today's breaks for review; each passes once its entry has a reason
  crdsmith diff --git origin/main --accepted breaks.yaml --write-accepted config/crd

  # Which objects of a cluster would break?
  kubectl get backups -A -o yaml | crdsmith diff --objects - old.yaml new.yaml`,
		RunE: flags.run,
	}
	f := cmd.Flags()
	f.StringVar(&flags.git, "git", "", "compare each PATH with what it was in the commit `REF`")
	f.StringArrayVar(&flags.objects, "objects", nil, "also try the objects at `PATH`, and name each that breaks (repeatable)")
	f.BoolVar(&flags.allowUndecided, "allow-undecided", false, "exit with status 0 unless something is known to break")
	f.BoolVar(&flags.options.Clients, "clients", false, "also fail if clients lose a guarantee, such as a required field or an immutable one")
	f.BoolVar(&flags.showCompatible, "show-compatible", false, "list the compatible changes, instead of counting them")
	flags.review.addTo(cmd)
	addKubernetesFlag(cmd, &flags.kubernetes)
	// Naming the newest release leaves out the earlier ones, so it is not the default.
	kubernetes := f.Lookup("kubernetes")
	kubernetes.DefValue = ""
	kubernetes.Usage += " (default: the newest, with objects that earlier ones stored)"
	f.StringVarP(&flags.output, "output", "o", "text", "output `FORMAT`: "+prose.List(report.ChangeFormats, "or"))
	completeWith(cmd, "output", report.ChangeFormats...)
	return cmd
}

func (f *diffFlags) run(cmd *cobra.Command, paths []string) error {
	stdinPaths := slices.DeleteFunc(slices.Concat(paths, f.objects), func(path string) bool { return path != "-" })
	fromGit := cmd.Flags().Changed("git")
	switch {
	case !slices.Contains(report.ChangeFormats, f.output):
		return usageError(cmd, fmt.Errorf("--output must be %s", prose.List(report.ChangeFormats, "or")))
	case fromGit && (len(paths) == 0 || f.git == "" || slices.Contains(paths, "-")):
		return usageError(cmd, errors.New("--git takes a commit, and at least one file or directory"))
	case len(stdinPaths) > 1:
		return usageError(cmd, errors.New("standard input can be only one of the old CRDs, the new ones and the objects"))
	case !fromGit && len(paths) != 2:
		return usageError(cmd, errors.New("name the old and the new CRDs, each a file or directory, or use --git"))
	}
	if cmd.Flags().Changed("kubernetes") {
		target, err := release.Parse(f.kubernetes)
		if err != nil {
			return usageError(cmd, fmt.Errorf("--kubernetes: %w", err))
		}
		f.options.Target = target
	}
	if err := f.review.open(cmd); err != nil {
		return err
	}
	finder := &repository.Finder{Stdin: cmd.InOrStdin()}
	var before, after []*source.File
	var errBefore, errAfter error
	var addMoved oldFinder
	if fromGit {
		scratch, err := os.MkdirTemp("", "crdsmith-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		before, after, errBefore = f.findInGit(cmd, finder, paths, scratch)
		if errBefore == nil {
			f.fetchedBefore, f.fetchedAfter, errBefore = fetchedInGit(cmd, f.git, paths)
		}
		addMoved = func(olds, news []*crd.Definition) ([]*crd.Definition, error) {
			return followRenames(cmd.Context(), f.git, scratch, paths, olds, news)
		}
	} else {
		before, errBefore = finder.Find(paths[:1])
		after, errAfter = finder.Find(paths[1:])
	}
	objects, errObjects := finder.Find(f.objects)
	if err := cmp.Or(errBefore, errAfter, errObjects); err != nil {
		return err
	}
	collector.Pace(slices.Concat(before, after, objects))
	return f.compare(cmd, before, after, objects, addMoved)
}

func (f *diffFlags) findInGit(cmd *cobra.Command, finder *repository.Finder, paths []string, scratch string) (before, after []*source.File, _ error) {
	for _, path := range paths {
		dir, err := os.MkdirTemp(scratch, "")
		if err != nil {
			return nil, nil, err
		}
		was, err := repository.FindInGit(cmd.Context(), f.git, path, dir)
		if err != nil {
			return nil, nil, fmt.Errorf("--git: %w", err)
		}
		is, err := finder.Find([]string{path})
		isDeleted := len(was) > 0 && errors.Is(err, fs.ErrNotExist)
		if err != nil && !isDeleted {
			return nil, nil, err
		}
		before, after = append(before, was...), append(after, is...)
	}
	return before, after, nil
}

// An oldFinder completes the old CRDs, once the new ones are known.
type oldFinder func(olds, news []*crd.Definition) ([]*crd.Definition, error)

func (f *diffFlags) compare(cmd *cobra.Command, before, after, objects []*source.File, addMoved oldFinder) error {
	ctx := cmd.Context()
	// An unknown key in the old CRD can no longer be repaired, so only the new one is read strictly.
	olds, brokenOld, errOld := load.Inherited(ctx, before, diag.Warn)
	news, brokenNew, errNew := load.Inherited(ctx, after, diag.Strict)
	if err := cmp.Or(errOld, errNew); err != nil {
		return err
	}
	if broken := slices.Concat(brokenOld, brokenNew); len(broken) > 0 {
		// A CRD in such a file would seem added or removed.
		err := reportFaults(cmd, broken)
		cmd.PrintErrln("crdsmith: nothing was compared, because a file cannot be read")
		return cmp.Or[error](err, errFaults)
	}
	if addMoved != nil {
		olds, errOld = addMoved(olds, news)
		if errOld != nil {
			return fmt.Errorf("--git: %w", errOld)
		}
	}
	olds, news = withFetched(olds, f.fetchedBefore), withFetched(news, f.fetchedAfter)
	remarkOnTemplates(cmd, slices.Concat(before, after))
	switch {
	case len(olds)+len(news) == 0:
		return errors.New("found no CRD on either side")
	case len(olds) == 0:
		cmd.PrintErrln("crdsmith: found no old CRD, so all are new")
	}
	d, err := diff.Compare(ctx, olds, news, f.options)
	if err != nil {
		return err
	}
	var unreadable []diag.Result
	if len(f.objects) > 0 {
		unreadable, err = d.TryObjects(ctx, objects)
		if err != nil {
			return err
		}
	}
	if err := f.review.apply(cmd, &d.Comparison); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	errUnreadable := reportFaults(cmd, unreadable)
	errChanges := report.Changes(out, f.output, &d.Comparison, report.ChangeOptions{Color: wantsColor(out), ShowCompatible: f.showCompatible})
	if err := cmp.Or(errUnreadable, errChanges); err != nil {
		return err
	}
	breaks := d.Count(diag.Breaking) > d.CountAccepted(diag.Breaking) || d.Objects != nil && len(d.Objects.Broken) > 0
	isIncomplete := d.HasRefused() || len(unreadable) > 0
	isUndecided := d.Count(diag.Undecided) > d.CountAccepted(diag.Undecided) && !f.allowUndecided
	if breaks || isIncomplete || isUndecided {
		return errFaults
	}
	return nil
}

// reportFaults writes findings to standard error, for a command whose output is something else.
func reportFaults(cmd *cobra.Command, results []diag.Result) (err error) {
	findings := report.NewText(cmd.ErrOrStderr(), report.Options{Color: wantsColor(cmd.ErrOrStderr())})
	for i := range results {
		err = cmp.Or(err, findings.Write(&results[i]))
	}
	return err
}

func remarkOnTemplates(cmd *cobra.Command, files []*source.File) {
	files = slices.DeleteFunc(files, func(f *source.File) bool { return f.Skip == nil || f.Skip.Rule != diag.Template })
	if len(files) > 0 {
		cmd.PrintErrf("crdsmith: passed over %s, such as %s; render a chart to use the CRDs in its templates\n", prose.Count(len(files), "template"), prose.Printable(files[0].Name))
	}
}
