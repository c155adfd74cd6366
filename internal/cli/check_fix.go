package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/atomicfile"
	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/fix"
	"github.com/crdsmith/crdsmith/internal/input/render"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/prose"
	"github.com/crdsmith/crdsmith/internal/report"
)

// maxRepairPasses bounds the checks of --fix. The repair of a key can show faults below it.
const maxRepairPasses = 20

// A repairer is one run of check --fix.
type repairer struct {
	flags   checkFlags
	paths   []string
	options check.Options
	here    string
	stderr  io.Writer
	// isBarred has the findings whose repair was tried, and failed.
	isBarred map[faultID]bool
}

// A faultID is the same for a finding before and after an edit, unless that repairs it.
type faultID struct {
	root, file, path string
	document         int
	rule             diag.Rule
}

// An inspection is what a check says that bears on repairs.
type inspection struct {
	files []*source.File
	// repairable has the findings with a repair, by file.
	repairable map[string][]repairable
	isPresent  map[faultID]bool
	// failingRoots counts, for each file, the roots that read it and do not render.
	failingRoots map[string]int
}

type repairable struct {
	diag.Finding
	id faultID
}

// A draft is the new content of a file.
type draft struct {
	name    string
	raw     []byte
	repairs []diag.Repair
}

// repair makes the certain repairs in the inputs, until a check finds no more. It checks each before it writes it.
func (f *checkFlags) repair(cmd *cobra.Command, paths []string, options check.Options) error {
	for _, path := range slices.Concat(paths, f.crds, f.old, f.policies) {
		if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return usageError(cmd, errors.New("--fix changes files and reads them again, so it takes no standard input or pipe"))
		}
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	// A reader that leaves early, as head does, must not leave half of the files unrepaired.
	r := &repairer{*f, paths, options, here, bestEffort(cmd.ErrOrStderr()), map[faultID]bool{}}
	log := report.NewText(r.stderr, report.Options{Color: wantsColor(cmd.ErrOrStderr())})
	count, isChanged := 0, map[string]bool{}
	for range maxRepairPasses {
		drafts, isLast, err := r.pass(cmd.Context())
		if err != nil {
			return err
		}
		if isLast {
			break
		}
		for _, d := range drafts {
			if err := holdingSignals(cmd.Context(), func(context.Context) error { return atomicfile.Replace(d.name, d.raw) }); err != nil {
				return err
			}
			if _, err := log.Repairs(d.repairs); err != nil {
				return err
			}
			count, isChanged[d.name] = count+len(d.repairs), true
		}
	}
	fmt.Fprintf(r.stderr, "crdsmith: made %s in %s\n", prose.Count(count, "repair"), prose.Count(len(isChanged), "file"))
	return nil
}

// pass returns the drafts that a check confirms. If it bars a repair instead, it returns none.
func (r *repairer) pass(ctx context.Context) (drafts []draft, isLast bool, err error) {
	before, err := r.inspect(ctx, nil)
	if err != nil {
		return nil, false, err
	}
	drafts, err = r.draft(ctx, before)
	if err != nil || drafts == nil {
		return nil, true, err
	}
	after, err := r.inspect(ctx, drafts)
	if err != nil {
		return nil, false, err
	}
	barred := len(r.isBarred)
	for _, d := range drafts {
		for _, f := range before.repairable[d.name] {
			if f.Edits != nil && after.isPresent[f.id] || after.failingRoots[d.name] > before.failingRoots[d.name] {
				r.isBarred[f.id] = true
			}
		}
	}
	if len(r.isBarred) > barred {
		return nil, false, nil
	}
	return drafts, false, nil
}

func (r *repairer) draft(ctx context.Context, found *inspection) (drafts []draft, _ error) {
	var drafted []os.FileInfo
	for _, file := range found.files {
		var findings []diag.Finding
		for _, f := range found.repairable[file.Name] {
			findings = append(findings, f.Finding)
		}
		if findings == nil {
			continue
		}
		// Two paths may name one file.
		info, err := os.Stat(file.Name)
		if err != nil || slices.ContainsFunc(drafted, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			continue
		}
		drafted = append(drafted, info)
		raw, repairs, err := fix.Certain(ctx, file, findings, r.options.Target)
		switch {
		case errors.Is(err, fix.ErrNotText):
			fmt.Fprintf(r.stderr, "crdsmith: %s was not repaired: %v\n", prose.Printable(file.Name), err)
			for _, f := range found.repairable[file.Name] {
				r.isBarred[f.id] = true
			}
		case err != nil:
			return nil, err
		case repairs != nil:
			drafts = append(drafts, draft{file.Name, raw, repairs})
		}
	}
	return drafts, nil
}

// inspect checks the paths as if the drafts were written.
func (r *repairer) inspect(ctx context.Context, drafts []draft) (*inspection, error) {
	texts := map[string][]byte{}
	for _, d := range drafts {
		path, _ := filepath.Abs(d.name) // the current directory is known
		texts[path] = d.raw
	}
	f, options := r.flags, r.options
	f.snapshot = source.NewSnapshot(r.here, texts)
	paths, err := f.find(nil, r.paths, f.excluded)
	if err != nil {
		return nil, err
	}
	f.addFiles(&options, paths)
	checkouts := f.checkouts(paths.inputs)
	for _, checkout := range checkouts {
		checkout.Memo = &render.Memo{} // which also notes the files of each root
	}
	deployed, err := f.deploy(ctx, checkouts, paths.inputs, options)
	if err != nil {
		return nil, err
	}
	if f.render && len(checkouts) > 0 {
		options.IsAuthored = authored(checkouts)
	}
	options.Fetched = f.fetched(ctx, deployed, options)
	checker, err := check.New(ctx, options)
	if err != nil {
		return nil, err
	}
	found := &inspection{filesOf(paths.inputs), map[string][]repairable{}, map[faultID]bool{}, map[string]int{}}
	for _, result := range deployed.Results {
		for name, roots := range deployed.Feeds {
			if slices.Contains(roots, result.Render) {
				found.failingRoots[name]++
			}
		}
	}
	return found, checker.RunRendered(ctx, deployed.files, deployed.Rendered, func(result *diag.Result) error {
		r.note(found, result)
		return nil
	})
}

func (r *repairer) note(found *inspection, result *diag.Result) {
	for _, f := range result.Findings {
		id := faultID{file: result.File, document: result.Document, path: f.Path.String(), rule: f.Rule}
		if result.Render != nil {
			id.root = result.Render.Key
		}
		found.isPresent[id] = true
		if name := result.FileOf(&f); !f.Folded && !result.Folds(&f) && !r.isBarred[id] && (f.Edits != nil || f.Fixable) {
			found.repairable[name] = append(found.repairable[name], repairable{f, id})
		}
	}
}
