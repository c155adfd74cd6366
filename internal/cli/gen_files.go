package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/atomicfile"
	"github.com/crdsmith/crdsmith/internal/gen"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// deliver prints the files, writes those that changed or, with --verify, prints a diff.
func (f *genFlags) deliver(cmd *cobra.Command, outcome *gen.Outcome) error {
	trees := map[string]map[string][]byte{}
	for _, file := range outcome.Files {
		dir := filepath.Clean(file.Dir)
		switch {
		case file.Dir != "" && trees[dir] == nil:
			trees[dir] = map[string][]byte{file.Name: file.Content}
		case file.Dir != "":
			trees[dir][file.Name] = file.Content
		case !file.Discard && !f.verify:
			if _, err := cmd.OutOrStdout().Write(file.Content); err != nil {
				return err
			}
		}
	}
	if err := f.dropUnchanged(cmd, trees); err != nil {
		return err
	}
	switch err := f.reportStale(cmd, outcome.Stale); {
	case err != nil:
		return err
	case f.verify && len(trees) > 0:
		dirs := prose.List(slices.Sorted(maps.Keys(trees)), "and")
		cmd.PrintErrln("crdsmith: the files in", prose.Printable(dirs), "are out of date; run the same command without --verify")
		return errFaults
	case f.verify && len(outcome.Stale) > 0:
		return errFaults
	}
	return holdingSignals(cmd.Context(), func(ctx context.Context) error { return atomicfile.WriteTrees(ctx, trees) })
}

// dropUnchanged leaves the files that differ from those on the disk and, with --verify, prints how.
func (f *genFlags) dropUnchanged(cmd *cobra.Command, trees map[string]map[string][]byte) error {
	for _, dir := range slices.Sorted(maps.Keys(trees)) {
		for _, name := range slices.Sorted(maps.Keys(trees[dir])) {
			path := filepath.Join(dir, name)
			current, err := os.ReadFile(path)
			switch content := string(trees[dir][name]); {
			case err != nil && !errors.Is(err, fs.ErrNotExist):
				return err
			case string(current) == content:
				delete(trees[dir], name)
			case f.verify:
				fmt.Fprint(cmd.OutOrStdout(), udiff.Unified(patchName("a/", path), patchName("b/", path), string(current), content))
			}
		}
		if len(trees[dir]) == 0 {
			delete(trees, dir)
		}
	}
	return nil
}

// reportStale names the files that nothing generates any more and, with --verify, prints their removal as a diff.
func (f *genFlags) reportStale(cmd *cobra.Command, paths []string) error {
	for _, path := range paths {
		cmd.PrintErrln("crdsmith:", prose.Printable(path), "is stale: nothing in these packages generates it; delete it")
		if !f.verify {
			continue
		}
		current, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		fmt.Fprint(cmd.OutOrStdout(), udiff.Unified(patchName("a/", path), "/dev/null", string(current), ""))
	}
	return nil
}
