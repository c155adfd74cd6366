package cli

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// namesAnotherCluster matches the variables with which Helm, Terraform and a client
// in a Pod would pass over the kubeconfig, and reach a real cluster.
var namesAnotherCluster = regexp.MustCompile(`^(KUBERNETES_(MASTER|SERVICE_(HOST|PORT\w*)|PORT\w*)|HELM_KUBE[A-Z_]+|KUBE_(HOST|TOKEN|USER|PASSWORD|PROXY_URL|CTX\w*|CONFIG_PATHS|CLIENT_\w+|CLUSTER_\w+|TLS_\w+))=`).MatchString

// runChild passes signals on and keeps serving, since the command may need
// the server while it cleans up.
func runChild(cmd *cobra.Command, command []string, kubeconfigPath string, signals <-chan os.Signal) error {
	child := exec.Command(command[0], command[1:]...)
	child.Stdin = cmd.InOrStdin()
	child.Stdout = cmd.OutOrStdout()
	child.Stderr = cmd.ErrOrStderr()
	// Terraform's provider reads KUBE_CONFIG_PATH, not KUBECONFIG.
	child.Env = append(slices.DeleteFunc(os.Environ(), namesAnotherCluster), "KUBECONFIG="+kubeconfigPath, "KUBE_CONFIG_PATH="+kubeconfigPath)
	if err := child.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	for {
		select {
		case received := <-signals:
			// A terminal sends Ctrl-C to the command itself, and Terraform aborts on a second one.
			if received != os.Interrupt || !term.IsTerminal(int(os.Stdin.Fd())) {
				_ = child.Process.Signal(received) // it may just have ended
			}
		case err := <-ended:
			exit, failed := errors.AsType[*exec.ExitError](err)
			if !failed {
				return err
			}
			if status, known := exit.Sys().(syscall.WaitStatus); known && status.Signaled() {
				return exitStatus(128 + status.Signal())
			}
			return exitStatus(exit.ExitCode())
		}
	}
}
