package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/gen"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/builtin/registry"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/collector"
	"github.com/crdsmith/crdsmith/internal/lsp"
)

func newLSP() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Give an editor the findings of check while you type, with repairs, completion and hover",
		Long: `Lsp speaks the Language Server Protocol on standard input and output. An editor
starts it. It reads the workspace as "crdsmith check ." does, with ` + configName + `
and the fetched sources, and takes the editor's text for each open file.`,
		Example: `  # In Neovim
  vim.lsp.config("crdsmith", {cmd = {"crdsmith", "lsp"}, filetypes = {"yaml"}, root_markers = {".git"}})`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			klog.SetLogger(logr.Discard()) // some of Kubernetes' validation also logs
			collector.PaceEditor()
			out := cmd.OutOrStdout()
			os.Stdout = os.Stderr // what a library prints must not reach the editor
			err := lsp.Serve(cmd.Context(), cmd.InOrStdin(), out, &workspace{cmd: cmd}, version())
			if errors.Is(err, lsp.ErrNoShutdown) {
				cmd.PrintErrln("crdsmith:", err)
				return errFaults
			}
			return err
		},
	}
	// Some editors add it to every server's arguments.
	cmd.Flags().Bool("stdio", true, "has no effect")
	cobra.CheckErr(cmd.Flags().MarkHidden("stdio"))
	return cmd
}

// A workspace runs the steps of check again and again, and keeps what has not changed.
type workspace struct {
	cmd *cobra.Command
	// settings and given are the stamps of the files that memo and checker were made of.
	settings, given []namedStamp
	memo            *render.Memo
	checker         *check.Checker
	view            *check.View
	fetched         atomic.Pointer[func() check.Fetched]
	store           atomic.Pointer[remote.Store]
}

type namedStamp struct {
	name  string
	stamp source.Stamp
}

func stampsOf(snapshot *source.Snapshot, names ...string) (stamps []namedStamp) {
	for _, name := range names {
		stamps = append(stamps, namedStamp{name, snapshot.Stamp(name)})
	}
	return stamps
}

func (w *workspace) Enter(dir string) (string, error) {
	if dir == "" {
		return os.Getwd()
	}
	// With PWD, a path through a link keeps the editor's spelling.
	return filepath.Clean(dir), errors.Join(os.Chdir(dir), os.Setenv("PWD", dir))
}

func (w *workspace) Read(ctx context.Context, snapshot *source.Snapshot, paths []string) (*check.View, error) {
	f := &checkFlags{snapshot: snapshot}
	if err := f.configure(w.cmd, "."); err != nil {
		return nil, err
	}
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	found, err := f.find(nil, paths, f.excluded)
	if err != nil {
		return nil, err
	}
	f.addFiles(&options, found)
	// These are read from the disk, whatever the editor has.
	names := []string{filepath.Join(f.locked.dir, remote.LockName)}
	if f.config != "" {
		names = append(names, f.config)
	}
	if settings := stampsOf(snapshot.Saved(), names...); !slices.Equal(settings, w.settings) {
		w.settings, w.memo, w.checker = settings, &render.Memo{}, nil
	}
	f.memo = w.memo
	checkouts := f.checkouts(found.inputs)
	deployed, err := f.deploy(ctx, checkouts, found.inputs, options)
	if err != nil {
		return nil, err
	}
	w.store.Store(f.locked.store)
	// Requests use the downloads after this check has been cancelled.
	if fetched := f.fetched(context.WithoutCancel(ctx), deployed, options); fetched != nil {
		w.fetched.Store(&fetched)
		options.Fetched = func() check.Fetched { return (*w.fetched.Load())() }
	}
	names = nil
	for _, file := range slices.Concat(options.CRDs, options.Policies) {
		names = append(names, file.Name)
	}
	if given := stampsOf(snapshot, names...); w.checker == nil || !slices.Equal(given, w.given) {
		if f.render && len(checkouts) > 0 {
			options.IsAuthored = authored(checkouts)
		}
		if w.checker, err = check.New(ctx, options); err != nil {
			return nil, err
		}
		w.given = given
	}
	view, err := w.checker.View(ctx, w.view, deployed.files, deployed.Rendered, snapshot)
	if err == nil {
		w.view = view
	}
	return view, err
}

func (w *workspace) Generate(ctx context.Context, pattern string) ([]gen.Finding, error) {
	kubernetes, err := registry.New(nil)
	if err != nil {
		return nil, err
	}
	outcome, err := gen.Run(ctx, gen.Options{Paths: []string{pattern}, Short: true, Steps: []gen.Step{gen.CRDsInto("")}, Kubernetes: kubernetes})
	if err != nil {
		return nil, err
	}
	return outcome.Findings, nil
}

func (w *workspace) PathOf(name string) string {
	if store := w.store.Load(); store != nil && remote.IsFetched(name) {
		return store.PathOf(name)
	}
	return name
}
