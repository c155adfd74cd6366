package cli

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// buildVersion is set by the linker in release archives.
var buildVersion string

func version() string {
	if info, found := debug.ReadBuildInfo(); found && buildVersion == "" {
		return info.Main.Version
	}
	return buildVersion
}

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print crdsmith's version and the Kubernetes releases it knows",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "crdsmith %s, for Kubernetes %s\n", version(), release.Span(release.Minors()))
			return err
		},
	}
}
