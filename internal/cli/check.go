package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/crdsmith/crdsmith/internal/cache"
	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/builtin/registry"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/collector"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/write"
	"github.com/crdsmith/crdsmith/internal/prose"
	"github.com/crdsmith/crdsmith/internal/report"
	"github.com/crdsmith/crdsmith/internal/solver/mistakes"
)

type checkFlags struct {
	crds, old, ignore, exclude, substitute    []string
	kubernetes, validate, output, config, git string
	stored, warningsAsErrors, withStatus      bool
	render, requireRendered, review, fix      bool
	noCache                                   bool
	requireSchemas                            schemaRequirement
	policies                                  []string
	apply                                     string
	featureGates, runtimeConfig               switches

	// These come from the flags and the settings together.
	excluded      repository.Patterns
	roots         []render.Root
	variables     map[string]string
	isPinned      bool // to a release
	isConfigGiven bool
	locked        *locked // that of the first input
	beforeRoots   func()  // or nil

	// These are set for an editor.
	snapshot *source.Snapshot
	memo     *render.Memo
}

func newCheck() *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Say what the API server would answer to manifests, CRDs and custom resources",
		Long: `Check says what "kubectl create --validate=strict" would answer, without a cluster.

PATH is a file, a directory with all the YAML and JSON files below it, or - for
standard input. CRDs among the inputs are judged, and define kinds for all the
other inputs.

In a directory, kustomize overlays, Helm charts and what Flux and Argo CD deploy
are rendered, offline, and each finding names the line that wrote the value.
YAML that is no Kubernetes object is skipped, and what git ignores is left out.`,
		Example: `  # All that a repository deploys
  crdsmith check --kubernetes 1.34 .

  # Repair misspelt keys and the like, and see what is left
  crdsmith check --fix .

  # A pull request, as an update of what is on main
  crdsmith check --git origin/main .

  # CRDs and their resources, in any order
  crdsmith check config/

  # Resources, against CRDs that are kept elsewhere
  crdsmith check --crds vendor/crds deploy/

  # What each release does with a CRD
  crdsmith check --kubernetes 1.16..1.37 crd.yaml

  # An update: transition rules and ratcheting
  kubectl get backup nightly -o yaml | crdsmith check --crds crd.yaml --old - nightly.yaml

  # Against a cluster's admission policies and Pod Security levels
  crdsmith check --policies cluster/policies deploy/

  # What the server would keep, after pruning and defaulting
  crdsmith check --crds crd.yaml --stored nightly.yaml`,
		Args: needPaths,
		RunE: flags.run,
	}
	f := cmd.Flags()
	f.StringArrayVar(&flags.crds, "crds", nil, "CRDs at `PATH` define kinds, and get no results of their own (repeatable)")
	f.StringArrayVar(&flags.old, "old", nil, "objects at `PATH` are in the cluster, so inputs of the same name are updates (repeatable)")
	f.StringVar(&flags.apply, "apply", "", "judge as that `FORM` of kubectl apply does: client or server")
	flags.addClusterFlags(cmd)
	addKubernetesFlag(cmd, &flags.kubernetes)
	f.StringVar(&flags.validate, "validate", string(diag.Strict), "what an unknown field does, as in kubectl: strict, warn or ignore")
	f.StringVarP(&flags.output, "output", "o", "text", "output `FORMAT`: "+prose.List(report.Formats(), "or"))
	f.BoolVar(&flags.stored, "stored", false, "show accepted objects as the server would keep them; in text form, findings move to standard error")
	f.BoolVar(&flags.withStatus, "with-status", false, "judge status too, as if it had been written through the status subresource")
	f.Var(&flags.requireSchemas, "require-schemas", "reject a document whose kind no CRD defines, and fail if nothing was judged; =`KINDS` lists kinds or groups that may lack one")
	f.Lookup("require-schemas").NoOptDefVal = "true"
	f.BoolVar(&flags.render, "render", true, "render the overlays, charts, and Flux and Argo CD objects in directories")
	f.BoolVar(&flags.requireRendered, "require-rendered", false, "exit with status 1 if a root or a chart was left unrendered")
	f.StringArrayVar(&flags.substitute, "substitute", nil, "define a variable for ${NAME}, as `NAME=VALUE` (repeatable)")
	f.StringVar(&flags.git, "git", "", "judge each object as an update of what the commit `REF` deploys")
	f.StringSliceVar(&flags.ignore, "ignore", nil, "leave out the warnings of `RULE`, which may end in * (repeatable)")
	f.BoolVar(&flags.review, "review", false, "also warn of mistakes in CRDs that a server accepts, such as a rule that can never fail")
	f.BoolVar(&flags.fix, "fix", false, "first make the repairs that are certain, in the files")
	f.BoolVar(&flags.noCache, "no-cache", false, "neither use nor keep the results of earlier runs")
	f.BoolVar(&flags.warningsAsErrors, "warnings-as-errors", false, "exit with status 1 on a warning too; verdicts stay as they are")
	completeWith(cmd, "apply", string(write.ClientSide), string(write.ServerSide))
	completeWith(cmd, "ignore", ruleNames()...)
	completeWith(cmd, "validate", string(diag.Strict), string(diag.Warn), string(diag.Ignore))
	completeWith(cmd, "output", report.Formats()...)
	return cmd
}

// addClusterFlags adds the flags that check shares with test.
func (f *checkFlags) addClusterFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.policies, "policies", nil, "Namespaces, admission policies and their parameters at `PATH` are in the cluster (repeatable)")
	addSwitchFlags(cmd, &f.featureGates, &f.runtimeConfig)
	flags.StringArrayVar(&f.exclude, "exclude", nil, "leave `PATTERN` out of directories, written as in .gitignore (repeatable)")
	flags.StringVar(&f.config, "config", "", "read defaults from `FILE`, or none if it is empty (default: the nearest "+configName+")")
}

func addSwitchFlags(cmd *cobra.Command, featureGates, runtimeConfig *switches) {
	cmd.Flags().Var(featureGates, "feature-gates", "the cluster's feature gates, where they differ from the default, as `NAME=BOOL,...`")
	cmd.Flags().Var(runtimeConfig, "runtime-config", "the APIs that the cluster turns on or off, as `GROUP/VERSION=BOOL,...`")
}

func addKubernetesFlag(cmd *cobra.Command, value *string) {
	cmd.Flags().StringVar(value, "kubernetes", release.Newest.String(), "Kubernetes `RELEASE`, such as 1.34 or 1.34.2, or a range such as 1.29..1.37")
	completeWith(cmd, "kubernetes", release.Minors()...)
	// The remark comes last, so that it stays on the screen, and after settings have filled in the value.
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if remark := release.Remark(*value); remark != "" {
			cmd.PrintErrln("crdsmith:", remark)
		}
		return err
	}
}

func (f *checkFlags) options() (options check.Options, err error) {
	options = check.Options{OnDemand: true, Stored: f.stored, WithStatus: f.withStatus, AllowUnknown: f.render, Variables: f.variables}
	options.RequireSchemas, options.MayLackSchema = f.requireSchemas.isOn, f.requireSchemas.exceptions
	if f.review {
		options.Review = mistakes.Find
	}
	options.Target, err = release.Parse(f.kubernetes)
	if err != nil {
		return options, fmt.Errorf("--kubernetes: %w", err)
	}
	options.Strictness, err = diag.ParseStrictness(f.validate)
	if err != nil {
		return options, fmt.Errorf("--validate: %w", err)
	}
	options.Apply, err = write.ParseApply(f.apply)
	if err != nil {
		return options, fmt.Errorf("--apply: %w", err)
	}
	options.Kubernetes, err = registry.New(f.featureGates)
	if err != nil {
		return options, fmt.Errorf("--feature-gates: %w", err)
	}
	options.APIs = builtin.RuntimeConfig(f.runtimeConfig)
	if err := options.APIs.Validate(); err != nil {
		return options, fmt.Errorf("--runtime-config: %w", err)
	}
	options.Ignore, err = matchRules(f.ignore)
	if err != nil {
		return options, fmt.Errorf("--ignore: %w", err)
	}
	return options, nil
}

func (f *checkFlags) run(cmd *cobra.Command, paths []string) error {
	if err := f.configure(cmd, paths[0]); err != nil {
		return err
	}
	options, err := f.options()
	if err != nil {
		return err
	}
	if _, err := report.New(f.output, io.Discard, report.Options{}); err != nil {
		return err // before standard input is waited for
	}
	klog.SetLogger(logr.Discard()) // some of Kubernetes' validation also logs
	if f.fix {
		if err := f.repair(cmd, paths, options); err != nil {
			return err
		}
	}
	found, err := f.find(cmd.InOrStdin(), paths, f.excluded)
	if err != nil {
		return err
	}
	f.addFiles(&options, found)
	if dir, err := cache.DefaultDir(); err == nil && !f.noCache {
		options.CacheDir = dir
	}
	f.beforeRoots = collector.PaceCheck() // rendering keeps all objects, and allocates far more
	load.Keep(filesOf(found.inputs))
	stdout, flush := buffered(cmd.OutOrStdout())
	summary, err := f.check(cmd, stdout, options, found)
	if err := cmp.Or(err, flush()); err != nil {
		return err
	}
	for _, remark := range summary.Remarks {
		cmd.PrintErrln("crdsmith:", prose.Printable(remark.Message))
	}
	if summary.Failed() || f.warningsAsErrors && summary.Warnings > 0 {
		return errFaults
	}
	return nil
}

// addFiles gives the options the files that get no results.
func (f *checkFlags) addFiles(options *check.Options, found *checkPaths) {
	options.CRDs, options.Old, options.Policies = filesOf(found.crds), filesOf(found.old), filesOf(found.policies)
	if file := f.locked.cluster(remote.PoliciesName); file != nil {
		options.Policies = append(options.Policies, file)
	}
}

func (f *checkFlags) check(cmd *cobra.Command, stdout io.Writer, options check.Options, paths *checkPaths) (summary diag.Summary, err error) {
	screen := io.Discard
	if isTerminal(cmd.ErrOrStderr()) {
		screen = cmd.ErrOrStderr()
	}
	progress := showProgress(screen, progressDelay)
	defer progress.end()

	checkouts := f.checkouts(paths.inputs)
	isRepository := f.render && len(checkouts) > 0
	writer, err := report.New(f.output, progress.around(stdout), report.Options{
		Target: options.Target, Color: wantsColor(cmd.OutOrStdout()), Version: version(), IsRepository: isRepository, IsPinned: f.isPinned,
	})
	if err != nil {
		return summary, err
	}
	if f.stored && f.output == "text" {
		// Standard output must be YAML that kubectl accepts, and nothing else.
		findings := report.NewText(progress.around(cmd.ErrOrStderr()), report.Options{Target: options.Target, Color: wantsColor(cmd.ErrOrStderr())})
		writer = report.Stored{Writer: findings, Out: progress.around(stdout)}
	}
	deployed, err := f.deploy(cmd.Context(), checkouts, paths.inputs, options)
	if err != nil {
		return summary, err
	}
	if isRepository {
		options.IsAuthored = authored(checkouts)
	}
	if f.git != "" {
		var before *deployment
		options.Previous, before, err = f.previous(cmd.Context(), paths.inputs, deployed, options)
		if err != nil {
			return summary, err
		}
		summary.Remarks = before.locked.uncached(diag.Warning, " --git "+f.git)
	}
	options.Fetched = f.fetched(cmd.Context(), deployed, options)
	checker, err := check.New(cmd.Context(), options)
	if err != nil {
		return summary, err
	}
	emit := func(result *diag.Result) error {
		summary.Add(result)
		paths.note(result)
		progress.documents.Add(1)
		return writer.Write(result)
	}
	if err := checker.RunRendered(cmd.Context(), deployed.files, deployed.Rendered, emit); err != nil {
		return summary, err
	}
	for _, result := range paths.emptyInputs() {
		if err := emit(&result); err != nil {
			return summary, err
		}
	}
	paths.complete(&summary, options)
	deployed.complete(&summary, f.requireRendered)
	return summary, writer.Close(summary)
}
