package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/publish"
	"github.com/crdsmith/crdsmith/internal/publish/jsonschema"
	"github.com/crdsmith/crdsmith/internal/publish/openapi"
	"github.com/crdsmith/crdsmith/internal/publish/site"
	"github.com/crdsmith/crdsmith/internal/report"
)

type publishFlags struct {
	format, out, base string
	losses            bool
}

var publishFormats = []string{"openapi-v2", "openapi-v3", "jsonschema", "html"}

func newPublish() *cobra.Command {
	var flags publishFlags
	cmd := &cobra.Command{
		Use:   "publish --format FORMAT --out DIR PATH...",
		Short: "Turn CRDs into OpenAPI, JSON Schema for editors, or a reference site",
		Long: `Publish turns the CRDs at each PATH into one of four formats, offline:

  openapi-v2   DIR/swagger.json, as the API server serves it
  openapi-v3   DIR/apis/GROUP/VERSION.json, as the API server serves them
  jsonschema   DIR/GROUP/KIND_VERSION.json and DIR/all.json, for editors and kubeconform
  html         DIR/index.html and its pages, a reference that needs no network

A CRD that the server would refuse is reported, the others are still published,
and the exit status is 1.`,
		Example: `  crdsmith publish --format jsonschema --out schemas config/crd
  crdsmith publish --format html --out site config/crd

  # Why does Terraform see an untyped value?
  crdsmith publish --format openapi-v2 --losses --out openapi config/crd`,
		Args: needPaths,
		RunE: flags.run,
	}
	f := cmd.Flags()
	f.StringVar(&flags.format, "format", "", "`FORMAT` to write: "+prose.List(publishFormats, "or"))
	f.StringVar(&flags.out, "out", "", "write into `DIR`, which is made if need be")
	f.StringVar(&flags.base, "base", "", "with openapi-v2: merge into the OpenAPI v2 document in `FILE`")
	f.BoolVar(&flags.losses, "losses", false, "with openapi-v2: list what v2 cannot say, for each field")
	completeWith(cmd, "format", publishFormats...)
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	return cmd
}

// builder returns the format that the flags choose.
func (f *publishFlags) builder(cmd *cobra.Command, finder *repository.Finder) (func([]publish.Kind) (publish.Output, error), error) {
	switch {
	case !slices.Contains(publishFormats, f.format):
		return nil, usageError(cmd, fmt.Errorf("--format must be %s", prose.List(publishFormats, "or")))
	case f.out == "":
		return nil, usageError(cmd, errors.New("--out must name a directory"))
	case f.format != "openapi-v2" && (f.base != "" || f.losses):
		return nil, usageError(cmd, errors.New("--base and --losses go with --format openapi-v2"))
	case f.format == "openapi-v3":
		return openapi.V3, nil
	case f.format == "jsonschema":
		return jsonschema.Build, nil
	case f.format == "html":
		return site.Build, nil
	}
	v2 := openapi.V2{Losses: f.losses}
	if f.base == "" {
		return v2.Build, nil
	}
	files, err := finder.Find([]string{f.base})
	if err != nil {
		return nil, err
	}
	if len(files) != 1 || files[0].Name != f.base {
		return nil, fmt.Errorf("--base: %s is a directory", f.base)
	}
	v2.Base, err = openapi.ReadBase(files[0])
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	return v2.Build, nil
}

func (f *publishFlags) run(cmd *cobra.Command, paths []string) error {
	finder := &repository.Finder{Stdin: cmd.InOrStdin()}
	build, err := f.builder(cmd, finder)
	if err != nil {
		return err
	}
	findings := report.NewText(cmd.OutOrStdout(), report.Options{Color: wantsColor(cmd.OutOrStdout())})
	inputs, err := finder.Find(paths)
	if err != nil {
		return err
	}
	definitions, refused, err := loadDefinitions(cmd, inputs, nil, findings)
	if err != nil {
		return err
	}
	kinds, leftOut, err := publish.Kinds(definitions)
	if err != nil {
		return err
	}
	if len(kinds) == 0 {
		cmd.PrintErrln("crdsmith: nothing was published: found no CRD that is accepted and serves a version")
		return errFaults
	}
	output, err := build(kinds)
	if err != nil {
		return err
	}
	for _, note := range slices.Concat(leftOut, output.Notes) {
		err = cmp.Or(err, findings.Write(&diag.Result{File: note.File, Findings: []diag.Finding{note.Finding}}))
	}
	var stale []string
	if f.format == "html" {
		stale = site.Stale(f.out, output.Files)
	}
	if err := cmp.Or(err, writeFiles(cmd.Context(), f.out, output.Files)); err != nil {
		return err
	}
	if stale != nil {
		if err := site.Remove(f.out, stale); err != nil {
			return err
		}
		cmd.PrintErrf("removed %s of an earlier run\n", prose.Count(len(stale), "page"))
	}
	cmd.PrintErrf("wrote %s for %s to %s\n", prose.Count(len(output.Files), "file"), prose.Count(len(kinds)-output.LeftOut, "served version"), prose.Printable(f.out))
	if refused+len(leftOut)+output.LeftOut > 0 {
		return errFaults
	}
	return nil
}

// loadDefinitions returns the accepted CRDs at the paths, and reports the others.
func loadDefinitions(cmd *cobra.Command, files []*source.File, target release.Target, findings *report.Text) (_ []*crd.Definition, refused int, _ error) {
	definitions, rejected, err := check.DefinitionsOn(cmd.Context(), files, target)
	for i := range rejected {
		err = cmp.Or(err, findings.Write(&rejected[i]))
	}
	return definitions, len(rejected), err
}
