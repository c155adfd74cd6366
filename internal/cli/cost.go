package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/cost"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/collector"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/prose"
	"github.com/crdsmith/crdsmith/internal/report"
)

type costFlags struct {
	kubernetes, output string
	all                bool
}

func newCost() *cobra.Command {
	var flags costFlags
	cmd := &cobra.Command{
		Use:   "cost PATH...",
		Short: "Show what CEL rules are estimated to cost, and which bounds would fit",
		Long: `Cost shows the server's estimate for the CEL rules of the CRDs at each PATH.

The server refuses a CRD if one rule may cost more than 10,000,000, or all rules of
a version more than 100,000,000. It assumes that each list, map and string is as
large as its maxItems, maxProperties or maxLength allows, or else fills a request.
For each such bound, cost gives the largest value that fits.

The exit status is 1 if a limit is exceeded, or a CRD with rules has other errors.`,
		Example: `  crdsmith cost config/crd

  # Every rule, on the worst of these releases
  crdsmith cost --all --kubernetes 1.29..1.37 crd.yaml`,
		Args: needPaths,
		RunE: flags.run,
	}
	addKubernetesFlag(cmd, &flags.kubernetes)
	f := cmd.Flags()
	f.BoolVar(&flags.all, "all", false, "show every rule in the text, and not only the costliest")
	f.StringVarP(&flags.output, "output", "o", "text", "output `FORMAT`: "+prose.List(report.CostFormats, "or"))
	completeWith(cmd, "output", report.CostFormats...)
	return cmd
}

func (f *costFlags) run(cmd *cobra.Command, paths []string) error {
	if !slices.Contains(report.CostFormats, f.output) {
		return usageError(cmd, fmt.Errorf("--output must be %s", prose.List(report.CostFormats, "or")))
	}
	target, err := f.target(cmd)
	if err != nil {
		return fmt.Errorf("--kubernetes: %w", err)
	}
	files, err := (&repository.Finder{Stdin: cmd.InOrStdin()}).Find(paths)
	if err != nil {
		return err
	}
	collector.Pace(files)
	costs, err := cost.Estimate(cmd.Context(), files, target)
	if err != nil {
		return err
	}
	remarkOnTemplates(cmd, files)
	if costs.CRDs+len(costs.Faults) == 0 {
		return errors.New("found no CRD")
	}
	out := cmd.OutOrStdout()
	options := report.CostOptions{Options: report.Options{Color: wantsColor(out), Target: target}, Format: f.output, All: f.all}
	if err := report.Costs(out, costs, options); err != nil {
		return err
	}
	if costs.OverLimit()+len(costs.Faults) > 0 {
		return errFaults
	}
	return nil
}

// target returns the chosen releases that have CEL rules.
func (f *costFlags) target(cmd *cobra.Command) (release.Target, error) {
	target, err := release.Parse(f.kubernetes)
	if err != nil {
		return nil, err
	}
	dropsRules := "before Kubernetes " + release.Rules.Since() + " the server drops CEL rules"
	if !target.Has(release.Rules) {
		return nil, errors.New(dropsRules + ", so they have no cost")
	}
	if target.Lacks(release.Rules) {
		cmd.PrintErrln("crdsmith: " + dropsRules + ", so those releases are left out")
	}
	return slices.DeleteFunc(target, func(r release.Release) bool { return !r.Behavior().Has(release.Rules) }), nil
}
