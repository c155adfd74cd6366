package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// runSuggest is test --suggest. Standard output gets nothing but the suites, so that it can be saved as it is.
func (f *testFlags) runSuggest(cmd *cobra.Command, paths []string) error {
	for _, name := range []string{"run", "min-coverage", "output", "verbose"} {
		if cmd.Flags().Changed(name) {
			return usageError(cmd, fmt.Errorf("--%s is for a run of tests, and does not go with --suggest", name))
		}
	}
	set, err := f.load(cmd, paths)
	if err != nil {
		return err
	}
	if set.Cluster.Target().Lacks(release.Rules) {
		return errors.New("--kubernetes: before " + release.Rules.Since() + " the server drops CEL rules, so no test can break one")
	}
	suggestions, err := set.Suggest(cmd.Context())
	if err != nil {
		return err
	}
	if _, err := cmd.OutOrStdout().Write(suggestions.Text); err != nil {
		return err
	}
	if err := reportFaults(cmd, suggestions.Faults); err != nil {
		return err
	}
	for _, remark := range suggestions.Remarks {
		cmd.PrintErrf("%s:%d:%d: %s\n", prose.Printable(remark.File), remark.Line, remark.Column, prose.Printable(remark.Message))
	}
	if suggestions.FailedTests > 0 {
		cmd.PrintErrf("crdsmith: %s failed; run without --suggest to see why\n", prose.Count(suggestions.FailedTests, "existing test"))
	}
	cmd.PrintErrf("crdsmith: suggested %s; the coverage is then %d of %s\n",
		prose.Count(suggestions.Tests, "test"), suggestions.Covered, prose.Count(suggestions.Rules, "rule"))
	isRejected := func(result diag.Result) bool { return result.Verdict == diag.Rejected }
	if suggestions.FailedTests > 0 || slices.ContainsFunc(suggestions.Faults, isRejected) {
		return errFaults
	}
	return nil
}
