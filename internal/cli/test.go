package cli

import (
	"cmp"
	"fmt"
	"io"
	"regexp"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/collector"
	"github.com/crdsmith/crdsmith/internal/prose"
	"github.com/crdsmith/crdsmith/internal/report"
	"github.com/crdsmith/crdsmith/internal/suite"
)

type testFlags struct {
	// cluster has the flags and settings that test shares with check.
	cluster     checkFlags
	names       string
	minCoverage float64
	verbose     bool
	suggest     bool
}

func newTest() *cobra.Command {
	var flags testFlags
	cmd := &cobra.Command{
		Use:   "test PATH...",
		Short: "Run test suites against CRDs and admission policies, and show which rules they cover",
		Long: `Test sends each test's object through the API server's write path, and compares
the answer with the expected error or the expected stored object.

PATH is a suite, or a directory to search for suites. CRDs and admission policies
among the inputs are in the cluster. A suite has the layout of openshift/api's:

  crdName: widgets.example.com
  tests:
    onCreate:
    - name: a size must be positive
      initial: {spec: {size: 0}}
      expectedError: size must be positive
    onUpdate:
    - name: the class is immutable
      initial: {spec: {class: a}}
      updated: {spec: {class: b}}
      expectedError: class is immutable

A rule is covered if one test sees it hold and one sees it fail. With --suggest,
the tests that this needs and the suites lack are written to standard output.`,
		Example: `  # All suites of a repository
  crdsmith test .

  # On each supported release, and with every rule covered
  crdsmith test --kubernetes 1.31..1.37 --min-coverage 100 --crds config/crd tests/

  # Write the missing tests
  crdsmith test --suggest --crds config/crd tests/ > suggested.yaml

  # Admission policies, on objects of any kind
  crdsmith test --policies policies/ policies/tests/`,
		Args: func(cmd *cobra.Command, paths []string) error {
			if flags.suggest {
				return nil // --crds or the settings may name the CRDs
			}
			return needPaths(cmd, paths)
		},
		RunE: flags.run,
	}
	f, shared := cmd.Flags(), &flags.cluster
	f.StringArrayVar(&shared.crds, "crds", nil, "take the CRDs at `PATH` before any among the inputs (repeatable)")
	shared.addClusterFlags(cmd)
	addKubernetesFlag(cmd, &shared.kubernetes)
	f.StringVar(&shared.validate, "validate", string(diag.Warn), "what an unknown field does: warn drops it, as for a Go client, and strict refuses it, as for kubectl")
	f.StringVarP(&shared.output, "output", "o", "text", "output `FORMAT`: "+prose.List(report.TestFormats, "or"))
	f.StringVar(&flags.names, "run", "", "run only the tests whose names match `REGEXP`")
	f.Float64Var(&flags.minCoverage, "min-coverage", 0, "exit with status 1 unless `PERCENT` of the rules are covered")
	f.BoolVarP(&flags.verbose, "verbose", "v", false, "list every test that passed, and every rule that is not covered")
	f.BoolVar(&flags.suggest, "suggest", false, "write a suite with the tests that the CRDs' rules still lack")
	completeWith(cmd, "validate", string(diag.Warn), string(diag.Strict))
	completeWith(cmd, "output", report.TestFormats...)
	return cmd
}

// load reads the suites, CRDs and policies that the call names.
func (f *testFlags) load(cmd *cobra.Command, paths []string) (*suite.Set, error) {
	shared := &f.cluster
	if err := shared.configure(cmd, cmp.Or(append(paths, ".")...)); err != nil {
		return nil, err
	}
	options, err := shared.options()
	if err != nil {
		return nil, err
	}
	found, err := shared.find(cmd.InOrStdin(), paths, shared.excluded)
	if err != nil {
		return nil, err
	}
	// A test's objects are sent as they are written.
	options.AllowUnknown, options.Apply = false, ""
	// --validate is about those objects, and not about the CRDs and policies.
	strictness := options.Strictness
	options.Strictness = diag.Strict
	options.CRDs, options.Policies = filesOf(found.crds), filesOf(found.policies)
	klog.SetLogger(logr.Discard()) // some of Kubernetes' validation also logs
	collector.Pace(filesOf(found.inputs))
	checker, err := check.New(cmd.Context(), options)
	if err != nil {
		return nil, err
	}
	return suite.Load(cmd.Context(), checker, filesOf(found.inputs), strictness)
}

func (f *testFlags) run(cmd *cobra.Command, paths []string) error {
	if f.suggest {
		return f.runSuggest(cmd, paths)
	}
	names, err := regexp.Compile(f.names)
	if err != nil {
		return fmt.Errorf("--run: %w", err)
	}
	if !(f.minCoverage >= 0 && f.minCoverage <= 100) { // NaN fails both
		return fmt.Errorf("--min-coverage: %v is not between 0 and 100", f.minCoverage)
	}
	options := report.TestOptions{Verbose: f.verbose, IsSelection: f.names != "" && f.minCoverage == 0}
	if err := report.Tests(io.Discard, f.cluster.output, &diag.TestRun{}, options); err != nil {
		return err // before standard input is waited for
	}
	set, err := f.load(cmd, paths)
	if err != nil {
		return err
	}
	if set.IsEmpty() {
		return suite.ErrNoSuites
	}
	set.CountsUntested = f.minCoverage > 0
	run, err := set.Run(cmd.Context(), names)
	if err != nil {
		return err
	}
	if len(run.Tests)+run.SkippedTests() == 0 && f.names != "" {
		return fmt.Errorf("--run: no test's name matches %q", f.names)
	}
	if run.Coverage() < f.minCoverage {
		message := fmt.Sprintf("%s of the rules are covered, and --min-coverage asks for %v%%; crdsmith test --suggest writes the missing tests", report.Percent(run.Coverage()), f.minCoverage)
		run.Remarks = append(run.Remarks, diag.Remark{Severity: diag.Error, Name: "min-coverage", Message: message})
	}
	options.Options = report.Options{Target: set.Cluster.Target(), Color: wantsColor(cmd.OutOrStdout())}
	if err := report.Tests(cmd.OutOrStdout(), f.cluster.output, run, options); err != nil {
		return err
	}
	if run.HasFaults() {
		return errFaults
	}
	return nil
}
