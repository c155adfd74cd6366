// Package cli holds the commands: flags in, exit status out.
package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/spf13/cobra"
)

// An exitStatus is the error of a command that has already printed its messages.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

const (
	errFaults exitStatus = 1 // the input has faults
	errCall   exitStatus = 2 // the call is wrong, or a path cannot be read
)

// Main runs the command line of this process, and returns its exit status.
func Main() int {
	root := newRoot()
	if isPlugin(os.Args[0]) {
		nameAsPlugin(root)
	}
	// A link of this name serves a Makefile that needs CONTROLLER_GEN to be one file. Kubebuilder adds the version to it.
	if strings.HasPrefix(filepath.Base(os.Args[0]), "controller-gen") {
		root.SetArgs(append([]string{"gen"}, os.Args[1:]...))
	}
	err := root.Execute()
	if err == nil {
		return 0
	}
	if status, done := errors.AsType[exitStatus](err); done {
		return int(status)
	}
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(err.Error(), "\t", "  ")), "\n")
	for i, line := range lines {
		lines[i] = prose.Printable(line)
	}
	fmt.Fprintln(os.Stderr, "crdsmith:", strings.Join(lines, "\n"))
	if errors.Is(err, repository.ErrEmptyStdin) {
		return int(errFaults)
	}
	return int(errCall)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "crdsmith",
		Short: "The Kubernetes API server's answer to CRDs and custom resources, without a cluster",
		Long: `crdsmith gives the Kubernetes API server's own answer to CustomResourceDefinitions
and custom resources, without a cluster, at the line that caused it.

Exit status: 0 all is well, 1 the input has faults, 2 the call is wrong or a path
cannot be read.`,
		Example:       "  crdsmith check config/\n  crdsmith rules unknown-field",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(newGen(), newCheck(), newFetch(), newFix(), newDiff(), newCost(), newTest(), newExample(), newPublish(), newServe(), newLSP(), newCache(), newRules(), newVersion())
	return root
}

// isPlugin reports whether the program has the name that kubectl looks for.
func isPlugin(program string) bool {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe") == "kubectl-crdsmith"
}

// nameAsPlugin makes usage lines and examples say what a kubectl user types.
func nameAsPlugin(root *cobra.Command) {
	const name = "kubectl crdsmith"
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: name}
	calls := strings.NewReplacer("  crdsmith ", "  "+name+" ", "| crdsmith ", "| "+name+" ")
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		cmd.Example = calls.Replace(cmd.Example)
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nRun \"%s --help\" for usage", err, cmd.CommandPath())
}

// needPaths is the argument check of commands that take PATH...
func needPaths(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return usageError(cmd, errors.New("name at least one file or directory, or - for standard input"))
	}
	return nil
}

// completeWith offers fixed values for a flag.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
