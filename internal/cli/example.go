package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/spf13/cobra"
	kubeversion "k8s.io/apimachinery/pkg/version"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/solver/example"
)

type exampleFlags struct{ kind, version string }

func newExample() *cobra.Command {
	var flags exampleFlags
	cmd := &cobra.Command{
		Use:   "example PATH...",
		Short: "Write a minimal resource that a CRD accepts",
		Long: `Example writes a minimal resource for each served version of the CRDs at each PATH,
the preferred version first, with the schema's descriptions as comments.

Each is checked as the server would. Where no accepted one is found, the nearest
is written with a warning, and the exit status is 1.`,
		Example: `  crdsmith example crd.yaml
  crdsmith example --kind Backup --version v1 config/crd > backup.yaml`,
		Args: needPaths,
		RunE: flags.run,
	}
	cmd.Flags().StringVar(&flags.kind, "kind", "", "only the CRD of this `KIND`")
	cmd.Flags().StringVar(&flags.version, "version", "", "only this `VERSION`, such as v1")
	return cmd
}

func (f *exampleFlags) run(cmd *cobra.Command, paths []string) error {
	files, err := (&repository.Finder{Stdin: cmd.InOrStdin()}).Find(paths)
	if err != nil {
		return err
	}
	definitions, faults, err := load.Inherited(cmd.Context(), files, diag.Strict)
	if err != nil {
		return err
	}
	versions, refused, err := f.choose(definitions)
	faults = append(faults, refused...)
	if len(faults) == 0 && err != nil {
		remarkOnTemplates(cmd, files)
		return err
	}
	if err := reportFaults(cmd, faults); err != nil {
		return err
	}
	failed := len(faults) > 0
	for i, v := range versions {
		object, refusal := example.Minimal(v)
		remark := ""
		if refusal != nil {
			failed = true
			remark = "The server would not accept this example: " + refusal.Message
			cmd.PrintErrln(prose.Printable(fmt.Sprintf("crdsmith: found no accepted example of %s %s: %s", v.CRD.Name, v.Name, refusal.Message)))
		}
		text, err := example.Manifest(v, object, remark)
		if i > 0 {
			text = append([]byte("---\n"), text...)
		}
		_, errWrite := cmd.OutOrStdout().Write(text)
		if err := cmp.Or(err, errWrite); err != nil {
			return err
		}
	}
	if failed {
		return errFaults
	}
	return nil
}

// choose returns the served versions that the flags ask for. The error says why there are none.
func (f *exampleFlags) choose(definitions []*crd.Definition) (versions []*crd.Version, refused []diag.Result, _ error) {
	var kinds, served []string
	seen := map[string]bool{}
	for _, d := range definitions {
		kinds = append(kinds, d.Kind())
		if f.kind != "" && !strings.EqualFold(f.kind, d.Kind()) {
			continue
		}
		judgement := d.Judge(release.Newest.Behavior())
		if judgement.CRD == nil {
			refused = append(refused, diag.Result{File: d.Doc.Chunk.File.Name, Findings: judgement.Findings})
			continue
		}
		names := judgement.ServedVersions()
		slices.SortFunc(names, func(a, b string) int { return kubeversion.CompareKubeAwareVersionStrings(b, a) })
		for _, name := range names {
			served = append(served, name)
			id := d.Doc.Name() + "/" + name
			isWanted := f.version == "" || f.version == name
			if isWanted && !seen[id] {
				seen[id] = true
				versions = append(versions, d.Version(release.Newest.Behavior(), name))
			}
		}
	}
	list := func(names []string) string {
		return prose.List(slices.Compact(slices.Sorted(slices.Values(names))), "and")
	}
	switch {
	case len(versions) > 0:
		return versions, refused, nil
	case len(served) > 0:
		return nil, refused, fmt.Errorf("--version: %s is not served; found %s", f.version, list(served))
	case f.kind != "" && len(kinds) > 0:
		return nil, refused, fmt.Errorf("--kind: no CRD serves %s; found %s", f.kind, list(kinds))
	}
	return nil, refused, errors.New("found no CRD that serves a version")
}
