package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/crdsmith/crdsmith/internal/atomicfile"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/fetch"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/prose"
)

type fetchFlags struct {
	checkFlags
	update, isLocked, dryRun, fromCluster bool
	// faulty counts the roots and files that the last rendering could not read.
	faulty int
}

func newFetch() *cobra.Command {
	flags := fetchFlags{checkFlags: checkFlags{render: true}}
	cmd := &cobra.Command{
		Use:   "fetch [PATH...]",
		Short: "Download and pin the charts and CRDs that a repository depends on",
		Long: `Fetch downloads what Flux, Argo CD, Helm and kustomize files name outside the
repository, and the sources of .crdsmith.yaml. It pins each in crdsmith.lock, and
keeps the files in the user's cache directory, where check finds them offline.

It uses the logins of Helm, Docker and git. The exit status is 1 if a source failed.`,
		Example: `  crdsmith fetch && crdsmith check .

  # In CI: fail if the lock is stale, and get the base branch's charts too
  crdsmith fetch --locked --git origin/main

  # What the cluster of the current context has installed
  crdsmith fetch --from-cluster`,
		RunE: flags.run,
	}
	f := cmd.Flags()
	f.BoolVar(&flags.update, "update", false, "resolve ranges, branches and tags anew")
	f.BoolVar(&flags.isLocked, "locked", false, "fail if the lock is stale or a download differs, and leave the lock as it is")
	f.BoolVar(&flags.dryRun, "dry-run", false, "list the sources, and download nothing")
	f.BoolVar(&flags.fromCluster, "from-cluster", false, "also save the CRDs, release, admission policies and Namespace labels of the kubeconfig's cluster")
	f.StringVar(&flags.git, "git", "", "also download what the lock of the commit `REF` pins, for check --git and diff --git")
	f.StringArrayVar(&flags.substitute, "substitute", nil, "define a variable for ${NAME}, as `NAME=VALUE` (repeatable)")
	f.StringVar(&flags.config, "config", "", "read settings from `FILE`, or none if it is empty (default: the nearest "+configName+")")
	return cmd
}

func (f *fetchFlags) run(cmd *cobra.Command, paths []string) error {
	if f.update && f.isLocked {
		return usageError(cmd, errors.New("--update changes the lock, and --locked forbids that"))
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	if err := f.configure(cmd, paths[0]); err != nil {
		return err
	}
	cache, err := remote.CacheDir()
	if err != nil {
		return fmt.Errorf("there is no cache directory: %w", err)
	}
	klog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	old := f.locked.store.Lock
	p := &fetchProgress{cmd: cmd, isDryRun: f.dryRun}
	outcome, err := fetch.Run(ctx, fetch.Options{
		Lock: old, Dir: cache, Update: f.update, Locked: f.isLocked, DryRun: f.dryRun, Progress: p.show,
		Find: func(store *remote.Store) error { return f.findSources(ctx, paths, store) },
	})
	if err != nil {
		return err
	}
	// A source that was not reached may still be asked for, by another part of the repository or by one that failed.
	unresolved := f.locked.store.Unresolved()
	isComplete := f.locked.isWhole(paths) && outcome.Failed+p.missing+f.faulty+len(unresolved) == 0
	for _, finding := range unresolved {
		cmd.PrintErrf("crdsmith: %s\n", prose.Printable(fmt.Sprintf("%s:%d: %s", finding.File, finding.Line, finding.Sentence())))
	}
	if f.faulty > 0 {
		cmd.PrintErrf("crdsmith: %d of the roots and files cannot be read, so sources may be missing; crdsmith check says why\n", f.faulty)
	}
	lock := outcome.Lock
	for _, pin := range old.Pins() {
		switch _, isWanted := lock[pin.Source]; {
		case isWanted:
		case !isComplete || pin.Kind == remote.Cluster:
			lock[pin.Source] = pin
		case f.isLocked:
			p.show(fetch.Event{Pin: pin, Err: errors.New("it is in " + remote.LockName + ", and nothing asks for it")})
		}
	}
	if f.fromCluster {
		f.saveCluster(ctx, cache, lock, p)
	}
	if f.git != "" && !f.dryRun {
		if err := f.restore(ctx, p); err != nil {
			return fmt.Errorf("--git: %w", err)
		}
	}
	if err := f.writeLock(old, lock); err != nil {
		return err
	}
	return p.end(f.isLocked)
}

// findSources renders the repository, so that the store notes what is asked for.
func (f *fetchFlags) findSources(ctx context.Context, paths []string, store *remote.Store) error {
	options, err := f.options()
	if err != nil {
		return err
	}
	inputs, err := findEach(&repository.Finder{Exclude: f.excluded, AllowEmpty: true}, paths)
	if err != nil {
		return err
	}
	for _, input := range inputs {
		if !input.isDir {
			return fmt.Errorf("%s is no directory; name a repository, or a part of one", input.name)
		}
	}
	f.render, f.locked.store = true, store
	checkouts := f.checkouts(inputs)
	if len(checkouts) > 1 {
		return errors.New("these paths lie in several repositories, each of which has a lock of its own")
	}
	d, err := f.deploy(ctx, checkouts, inputs, options)
	if err != nil {
		return err
	}
	broken, err := load.EachObject(ctx, d.files, func(*source.Document) {})
	isFine := func(result diag.Result) bool { return result.Verdict != diag.Rejected }
	f.faulty = len(broken) + len(slices.DeleteFunc(d.Results, isFine))
	return err
}

func (f *fetchFlags) saveCluster(ctx context.Context, cache string, lock remote.Lock, p *fetchProgress) {
	event := fetch.Event{Pin: remote.Pin{Source: remote.Source{Kind: remote.Cluster, Address: "of the kubeconfig"}}}
	if f.dryRun {
		p.show(event)
		return
	}
	pin, forbidden, err := fetch.SaveCluster(ctx, cache)
	if old, _ := lock.Cluster(); err == nil && f.isLocked && old != pin {
		err = errors.New("it has changed since " + remote.LockName + " was written")
	}
	if err != nil {
		event.Err = errors.New(remote.Redact(err.Error()))
		p.show(event)
		return
	}
	maps.DeleteFunc(lock, func(s remote.Source, _ remote.Pin) bool { return s.Kind == remote.Cluster })
	lock[pin.Source] = pin
	p.show(fetch.Event{Pin: pin})
	if forbidden != nil {
		p.cmd.PrintErrln("crdsmith: you may not list", prose.List(forbidden, "and")+", so they were not saved")
	}
}

// restore downloads the pins of another commit.
func (f *fetchFlags) restore(ctx context.Context, p *fetchProgress) error {
	scratch, err := os.MkdirTemp("", "crdsmith-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := repository.Export(ctx, f.git, f.locked.top, scratch); err != nil {
		return err
	}
	then, err := f.locked.in(scratch, f.git+":")
	if err == nil {
		fetch.Restore(ctx, then.store.Lock, f.locked.store, p.show)
	}
	return cmp.Or(err, ctx.Err())
}

func (f *fetchFlags) writeLock(old, lock remote.Lock) error {
	if f.isLocked || f.dryRun || bytes.Equal(old.Text(), lock.Text()) {
		return nil
	}
	return atomicfile.Write(filepath.Join(f.locked.dir, remote.LockName), lock.Text(), 0o644)
}

// fetchProgress writes a line for each source. The list of a dry run is a result, and goes to standard output.
type fetchProgress struct {
	cmd      *cobra.Command
	isDryRun bool
	lines    []string

	downloaded, cached, missing, failed int
}

func (p *fetchProgress) show(event fetch.Event) {
	name := prose.Printable(string(event.Kind) + " " + event.String())
	if event.Resolved != "" {
		name += " (" + prose.Printable(event.Resolved) + ")"
	}
	switch {
	case event.Err != nil:
		p.failed++
		p.cmd.PrintErrf("failed   %s: %s\n", name, prose.Printable(event.Err.Error()))
	case event.IsCached:
		p.cached++
		p.lines = append(p.lines, name+", cached")
	case p.isDryRun:
		p.missing++
		p.lines = append(p.lines, name)
	default:
		p.downloaded++
		p.cmd.PrintErrln("fetched ", name)
	}
}

func (p *fetchProgress) end(isLocked bool) error {
	if p.isDryRun {
		slices.Sort(p.lines)
		for _, line := range p.lines {
			fmt.Fprintln(p.cmd.OutOrStdout(), line)
		}
		p.cmd.PrintErrf("%s to download, %d cached; a download may name more\n", prose.Count(p.missing, "source"), p.cached)
	} else {
		p.cmd.PrintErrf("%s downloaded, %d cached, %d failed\n", prose.Count(p.downloaded, "source"), p.cached, p.failed)
	}
	if p.failed == 0 {
		return nil
	}
	if isLocked {
		p.cmd.PrintErrln("crdsmith: if the lock is stale, run crdsmith fetch and commit it")
	}
	return errFaults
}
