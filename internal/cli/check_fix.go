package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/atomicfile"
	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/fix"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/prose"
	"github.com/crdsmith/crdsmith/internal/report"
)

// maxRepairPasses bounds the checks of --fix. The repair of a key can show faults below it.
const maxRepairPasses = 10

// repair makes the certain repairs in the inputs, until a check finds no more.
func (f *checkFlags) repair(cmd *cobra.Command, paths []string, options check.Options) error {
	for _, path := range slices.Concat(paths, f.crds, f.old, f.policies) {
		if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return usageError(cmd, errors.New("--fix changes files and reads them again, so it takes no standard input or pipe"))
		}
	}
	// A reader that leaves early, as head does, must not leave half of the files unrepaired.
	stderr := bestEffort(cmd.ErrOrStderr())
	log := report.NewText(stderr, report.Options{Color: wantsColor(cmd.ErrOrStderr())})
	count, isChanged := 0, map[string]bool{}
	for range maxRepairPasses {
		files, findings, err := f.repairable(cmd.Context(), paths, options)
		if err != nil {
			return err
		}
		before := count
		for _, file := range files {
			raw, repairs, err := fix.Certain(cmd.Context(), file, findings[file.Name], options.Target)
			if errors.Is(err, fix.ErrNotText) {
				fmt.Fprintf(stderr, "crdsmith: %s was not repaired: %v\n", prose.Printable(file.Name), err)
				continue
			}
			if err == nil && repairs != nil {
				err = holdingSignals(cmd.Context(), func(context.Context) error { return atomicfile.Replace(file.Name, raw) })
				isChanged[file.Name] = true
			}
			if err != nil {
				return err
			}
			if _, err := log.Repairs(repairs); err != nil {
				return err
			}
			count += len(repairs)
		}
		if count == before {
			break
		}
	}
	fmt.Fprintf(stderr, "crdsmith: made %s in %s\n", prose.Count(count, "repair"), prose.Count(len(isChanged), "file"))
	return nil
}

// repairable checks the paths. It returns the inputs that have a finding with a repair, and those findings by file.
func (f *checkFlags) repairable(ctx context.Context, paths []string, options check.Options) ([]*source.File, map[string][]diag.Finding, error) {
	found, err := f.find(nil, paths, f.excluded)
	if err != nil {
		return nil, nil, err
	}
	f.addFiles(&options, found)
	checkouts := f.checkouts(found.inputs)
	deployed, err := f.deploy(ctx, checkouts, found.inputs, options)
	if err != nil {
		return nil, nil, err
	}
	if f.render && len(checkouts) > 0 {
		options.IsAuthored = authored(checkouts)
	}
	options.Fetched = f.fetched(ctx, deployed, options)
	checker, err := check.New(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	findings := map[string][]diag.Finding{}
	err = checker.RunRendered(ctx, deployed.files, deployed.Rendered, func(result *diag.Result) error {
		for _, finding := range result.Findings {
			if !finding.Folded && !result.Folds(&finding) && (finding.Edits != nil || finding.Fixable) {
				findings[result.FileOf(&finding)] = append(findings[result.FileOf(&finding)], finding)
			}
		}
		return nil
	})
	// A file that two paths name is repaired once in a pass, since the second edit would meet another text.
	var files []*source.File
	var infos []os.FileInfo
	for _, file := range filesOf(found.inputs) {
		if findings[file.Name] == nil {
			continue
		}
		info, err := os.Stat(file.Name)
		if err == nil && !slices.ContainsFunc(infos, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			files, infos = append(files, file), append(infos, info)
		}
	}
	return files, findings, err
}
