package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"

	"github.com/crdsmith/crdsmith/internal/apiserver"
	"github.com/crdsmith/crdsmith/internal/apiserver/kubeconfig"
	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/collector"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/report"
)

type serveFlags struct {
	apiserver.Options
	crds, services                                  []string
	kubernetes, kubeconfig, tokenFile, webhookCerts string
	collectGarbage, terminateNamespaces             bool
	ready                                           func()
}

func newServe() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve [flags] [-- COMMAND...]",
		Short: "Run a real Kubernetes API server, in one process",
		Long: `Serve runs the Kubernetes API: CRDs and built-in kinds, admission, RBAC, garbage
collection and namespaces that terminate. No kubelet or workload controller runs.

By default it listens on a free loopback port, and its storage vanishes on exit.
With a COMMAND, it runs that with KUBECONFIG set, stops, and exits with its status.`,
		Example: `  # One command against a fresh server
  crdsmith serve --crds config/crd -- kubectl apply -f config/samples

  # Tests that use envtest, unchanged
  USE_EXISTING_CLUSTER=true crdsmith serve -- go test ./...

  # A server that stays, and keeps its objects
  crdsmith serve --data-dir data --write-kubeconfig kubeconfig`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return usageError(cmd, fmt.Errorf("unexpected %q: name CRDs with --crds, and put -- before a command", args[0]))
			}
			return nil
		},
		RunE: flags.run,
	}
	f := cmd.Flags()
	f.StringArrayVar(&flags.crds, "crds", nil, "install the CRDs at `PATH` before the server is ready (repeatable)")
	addKubernetesFlag(cmd, &flags.kubernetes)
	addSwitchFlags(cmd, (*switches)(&flags.FeatureGates), (*switches)(&flags.RuntimeConfig))
	f.StringArrayVar(&flags.services, "service", nil, "webhooks that name a Service are reached at an address, as `NAMESPACE/NAME=HOST:PORT` (repeatable)")
	f.StringVar(&flags.webhookCerts, "webhook-cert-dir", "", "write a certificate that the server trusts for those Services into `DIR`")
	f.BoolVar(&flags.collectGarbage, "collect-garbage", true, "delete objects whose owners are gone")
	f.BoolVar(&flags.terminateNamespaces, "terminate-namespaces", true, "delete the contents of a deleted namespace, and then the namespace")
	f.BoolVar(&flags.RequireNamespaces, "require-namespaces", false, "refuse an object whose namespace does not exist, as a cluster does")
	f.StringVar(&flags.Listen, "listen", "127.0.0.1:0", "serve at `ADDRESS`; port 0 picks a free one")
	f.StringVar(&flags.kubeconfig, "write-kubeconfig", "", "add the server to the kubeconfig in `FILE` once it is ready")
	f.StringVar(&flags.tokenFile, "token-file", "", "take the bearer token from `FILE` instead of making one up")
	f.StringVar(&flags.CertFile, "tls-cert-file", "", "serve the certificate in `FILE` instead of a new one")
	f.StringVar(&flags.KeyFile, "tls-private-key-file", "", "the key of that certificate is in `FILE`")
	f.StringVar(&flags.Storage.DataDir, "data-dir", "", "keep objects in `DIR`")
	f.StringSliceVar(&flags.Storage.Endpoints, "etcd", nil, "keep objects in the etcd at `URL,...`, which replicas can share")
	f.StringVar(&flags.Storage.CAFile, "etcd-cafile", "", "trust the CA in `FILE` for etcd")
	f.StringVar(&flags.Storage.CertFile, "etcd-certfile", "", "show etcd the client certificate in `FILE`")
	f.StringVar(&flags.Storage.KeyFile, "etcd-keyfile", "", "the key of that client certificate is in `FILE`")
	f.BoolVarP(&flags.Storage.Verbose, "verbose", "v", false, "show the logs of Kubernetes' and etcd's libraries")
	cmd.MarkFlagsMutuallyExclusive("data-dir", "etcd")
	cmd.MarkFlagsRequiredTogether("tls-cert-file", "tls-private-key-file")
	cmd.MarkFlagsRequiredTogether("etcd-certfile", "etcd-keyfile")
	return cmd
}

// prepare does all that can fail before a server is started.
func (f *serveFlags) prepare(cmd *cobra.Command, command []string) (err error) {
	if len(command) > 0 {
		if _, err := exec.LookPath(command[0]); err != nil {
			return err
		}
	}
	if err := f.describeCluster(); err != nil {
		return err
	}
	if f.kubeconfig != "" {
		if err := kubeconfig.Withdraw(f.kubeconfig); err != nil {
			return err
		}
	}
	if f.tokenFile != "" {
		f.Token, err = readToken(f.tokenFile)
		if err != nil {
			return fmt.Errorf("--token-file: %w", err)
		}
	}
	findings := report.NewText(cmd.OutOrStdout(), report.Options{Color: wantsColor(cmd.OutOrStdout())})
	files, err := (&repository.Finder{Stdin: cmd.InOrStdin()}).Find(f.crds)
	if err != nil {
		return err
	}
	f.ready = collector.PaceServer(files)
	definitions, refused, err := loadDefinitions(cmd, files, f.Target, findings)
	if err != nil {
		return err
	}
	definitions, conflicts := check.Distinct(definitions)
	for i := range conflicts {
		err = cmp.Or(err, findings.Write(&conflicts[i]))
	}
	if refused+len(conflicts) > 0 {
		cmd.PrintErrln("crdsmith: not started, because it could not serve all of --crds")
		return cmp.Or(err, error(errFaults))
	}
	if len(f.crds) > 0 && len(definitions) == 0 {
		cmd.PrintErrln("crdsmith: found no CRD under --crds")
	}
	f.CRDs = definitions
	return nil
}

func (f *serveFlags) describeCluster() (err error) {
	f.OwnsProcess, f.NoGarbageCollection, f.NoNamespaceTermination = true, !f.collectGarbage, !f.terminateNamespaces
	if f.Target, err = release.Parse(f.kubernetes); err != nil {
		return fmt.Errorf("--kubernetes: %w", err)
	}
	f.Services = apiserver.Services{}
	for _, pair := range f.services {
		service, address, _ := strings.Cut(pair, "=")
		f.Services[service] = address
	}
	if err := f.Services.Validate(); err != nil {
		return fmt.Errorf("--service: %w", err)
	}
	return f.Validate()
}

func readToken(path string) (string, error) {
	text, err := source.ReadText(path)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(text)
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return "", fmt.Errorf("%s must hold one token of printable ASCII, without spaces", path)
	}
	return token, nil
}

func (f *serveFlags) run(cmd *cobra.Command, command []string) (err error) {
	if err := f.prepare(cmd, command); err != nil {
		return err
	}
	f.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	if !f.Storage.Verbose {
		klog.SetLogger(logr.Discard())
	}
	// A controller that panics on one CRD must not end the process.
	utilruntime.ReallyCrash = false

	stops := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		stops = append(stops, syscall.SIGHUP)
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, stops...)
	defer signal.Stop(signals)
	starting, endStarting := signal.NotifyContext(cmd.Context(), stops...)
	count := len(f.CRDs)
	server, err := apiserver.Start(starting, f.Options)
	endStarting()
	f.ready()
	if unservable, isCRD := errors.AsType[*apiserver.CRDError](err); isCRD {
		cmd.PrintErrln(prose.Printable(unservable.Error()))
		return errFaults
	}
	if errors.Is(err, context.Canceled) {
		return exitStatus(128 + (<-signals).(syscall.Signal))
	}
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, server.Stop()) }()
	if f.webhookCerts != "" {
		if err := server.WriteWebhookCertificate(f.webhookCerts); err != nil {
			return fmt.Errorf("--webhook-cert-dir: %w", err)
		}
	}

	path := f.kubeconfig
	if path == "" {
		dir, err := os.MkdirTemp("", "crdsmith-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		path = filepath.Join(dir, "kubeconfig")
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return err
	}
	restore, err := kubeconfig.Add(path, server.Config())
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, restore()) }()

	if len(command) > 0 {
		return runChild(cmd, command, path, signals)
	}
	cmd.PrintErrf("Serving %s at %s. Press Ctrl-C to stop. To use it:\n\n  export KUBECONFIG=%s\n\n", prose.Count(count, "CRD"), server.Config().Host, prose.Printable(path))
	<-signals
	return nil
}
