// Package gen makes CRDs from Go types with controller-tools, adds the
// markers that it lacks, and traces each fault of the result back to Go.
//
// The steps are:
//
//  1. read controller-gen's command line (arguments.go)
//  2. load the packages, with crdsmith's markers registered (gen.go, markers.go)
//  3. find misspelt and misplaced markers (check_markers.go)
//  4. expand each kind's schema (expand.go), and merge in its overlays (overlay.go)
//  5. report what controller-tools could not read (findings.go)
//  6. check each CRD as the server would, and repair it for the target (verify.go)
//  7. trace each finding to the Go code that caused it (origin.go)
//
// graph.go looks up types, fields and markers for all steps.
package gen

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/build"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// The annotation stays controller-gen's, so that switching changes no file.
const (
	toolAnnotation = "controller-gen.kubebuilder.io/version"
	toolVersion    = "v0.23.0"
)

// Options say what to generate.
type Options struct {
	Paths     []string // Go package patterns
	BuildTags []string
	// Generator holds controller-gen's options for CRDs.
	Generator crd.Generator
	// Short recognises embedded objects, and keeps nested metadata. Otherwise
	// the result is controller-gen's.
	Short bool
	// Target is what to repair the CRDs for. If it is empty they stay as they are.
	Target release.Target
	// Ignore names the rules to pass over: warnings, and misspelt markers.
	Ignore []diag.Rule
}

// A File is one generated CRD.
type File struct {
	Name    string
	Content []byte
}

// An Outcome has files only if it has no errors.
type Outcome struct {
	Files    []File
	Findings []Finding
	Repairs  []diag.Repair // for the target, each under the name of its file
}

// A Finding is a fault in a Go file.
type Finding struct {
	File string
	diag.Finding
}

// Failed reports whether any finding is an error.
func (o *Outcome) Failed() bool {
	return slices.ContainsFunc(o.Findings, func(f Finding) bool { return f.Severity == diag.Error })
}

type generator struct {
	Options
	parser *crd.Parser
	files  *token.FileSet
	Outcome
	// replaced holds the types whose schema a marker replaces.
	replaced map[crd.TypeIdent]bool
	texts    map[string][]byte // of the Go files that have findings
}

// Run generates. An error means that the packages or the header cannot be read.
func Run(ctx context.Context, options Options) (outcome *Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome = nil
			err = fmt.Errorf("controller-tools crashed on these packages: %v", cause)
		}
	}()
	header, err := readHeader(options.Generator)
	if err != nil {
		return nil, err
	}
	g := &generator{Options: options, files: token.NewFileSet(), replaced: map[crd.TypeIdent]bool{}, texts: map[string][]byte{}}
	roots, err := g.load(ctx)
	if err != nil {
		return nil, err
	}
	g.checkMarkers(roots)
	var definitions []extv1.CustomResourceDefinition
	kinds := g.kinds(roots)
	g.checkNameMarkers(roots, kinds)
	for _, kind := range kinds {
		if definition, complete := g.define(kind); complete {
			definitions = append(definitions, definition)
		}
	}
	// The schema of a type that could not be read is a placeholder, and checking it would only add false errors.
	if unreadable := g.reportLoadErrors(roots); !unreadable {
		if err := g.verifyAll(ctx, definitions, header); err != nil {
			return nil, err
		}
	}
	g.finishFindings()
	if g.Failed() {
		g.Files = nil
	}
	return &g.Outcome, ctx.Err()
}

func isSet(option *bool) bool { return option != nil && *option }

func readHeader(options crd.Generator) (string, error) {
	if versions := options.CRDVersions; len(versions) > 1 || len(versions) == 1 && versions[0] != "v1" {
		return "", errors.New("crdVersions can only be v1; for a v1beta1 CRD, use --kubernetes 1.15")
	}
	if options.HeaderFile == "" {
		return "", nil
	}
	header, err := os.ReadFile(options.HeaderFile)
	return strings.ReplaceAll(string(header), " YEAR", " "+options.Year), err
}

func (g *generator) load(ctx context.Context) ([]*loader.Package, error) {
	for _, pattern := range g.Paths {
		// The loader would say that the go command is missing.
		dir := strings.TrimSuffix(pattern, "...")
		isDirectory := (build.IsLocalImport(dir) || filepath.IsAbs(dir)) && !strings.Contains(dir, "...")
		if isDirectory {
			if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
				return nil, fmt.Errorf("found no Go package at %s: the directory does not exist", pattern)
			}
		}
	}
	config := &packages.Config{Context: ctx, Fset: g.files}
	if len(g.BuildTags) > 0 {
		config.BuildFlags = []string{"-tags=" + strings.Join(g.BuildTags, ",")}
	}
	roots, err := loader.LoadRootsWithConfig(config, g.Paths...)
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		if len(root.CompiledGoFiles) == 0 && len(root.Errors) > 0 {
			return nil, errors.New(root.Errors[0].Msg)
		}
	}
	if len(roots) == 0 {
		return nil, fmt.Errorf("found no Go package at %s", strings.Join(g.Paths, ", "))
	}
	g.parser = &crd.Parser{
		Collector:                  &markers.Collector{Registry: newRegistry()},
		Checker:                    &loader.TypeChecker{NodeFilters: []loader.NodeFilter{g.Generator.CheckFilter()}},
		IgnoreUnexportedFields:     isSet(g.Generator.IgnoreUnexportedFields),
		AllowDangerousTypes:        isSet(g.Generator.AllowDangerousTypes),
		GenerateEmbeddedObjectMeta: isSet(g.Generator.GenerateEmbeddedObjectMeta) || g.Short,
	}
	crd.AddKnownTypes(g.parser)
	g.prepareOnIndexing(roots)
	for _, root := range roots {
		g.parser.NeedPackage(root)
	}
	return roots, nil
}

// kinds returns the kinds to define, with the schemas of all their types read.
func (g *generator) kinds(roots []*loader.Package) []schema.GroupKind {
	meta := crd.FindMetav1(roots)
	if meta == nil {
		return nil
	}
	kinds := crd.FindKubeKinds(g.parser, meta)
	for _, kind := range kinds {
		for _, version := range g.versionsOf(kind) {
			g.parser.NeedSchemaFor(version)
		}
	}
	if !g.Short {
		return kinds
	}
	// A struct that only ever appears inside a kind is an embedded object, not a kind.
	nested := map[crd.TypeIdent]bool{}
	for _, kind := range kinds {
		for _, version := range g.versionsOf(kind) {
			for ident := range g.below(version) {
				nested[ident] = nested[ident] || ident != version
			}
		}
	}
	return slices.DeleteFunc(kinds, func(kind schema.GroupKind) bool {
		return !slices.ContainsFunc(g.versionsOf(kind), func(v crd.TypeIdent) bool { return !nested[v] || g.isMarkedAsRoot(v) })
	})
}

func (g *generator) versionsOf(kind schema.GroupKind) (versions []crd.TypeIdent) {
	for pkg, groupVersion := range g.parser.GroupVersions {
		if ident := (crd.TypeIdent{Package: pkg, Name: kind.Kind}); groupVersion.Group == kind.Group && g.parser.Types[ident] != nil {
			versions = append(versions, ident)
		}
	}
	slices.SortFunc(versions, func(a, b crd.TypeIdent) int { return strings.Compare(a.Package.ID, b.Package.ID) })
	return versions
}

// define builds a kind's CRD. It is not complete if a type recurses without a limit.
func (g *generator) define(kind schema.GroupKind) (_ extv1.CustomResourceDefinition, complete bool) {
	complete = true
	for _, version := range g.versionsOf(kind) {
		complete = g.expand(version) && complete
	}
	if !complete {
		return extv1.CustomResourceDefinition{}, false
	}
	g.parser.NeedCRDFor(kind, g.Generator.MaxDescLen)
	definition, found := g.parser.CustomResourceDefinitions[kind]
	if !isSet(g.Generator.OmitToolVersion) {
		metav1.SetMetaDataAnnotation(&definition.ObjectMeta, toolAnnotation, toolVersion)
	}
	crd.FixTopLevelMetadata(definition)
	for _, version := range definition.Spec.Versions {
		g.limitNames(g.typeOfVersion(kind, version.Name), version.Schema.OpenAPIV3Schema)
	}
	return definition, found
}

func (g *generator) typeOfVersion(kind schema.GroupKind, name string) crd.TypeIdent {
	versions := g.versionsOf(kind)
	index := slices.IndexFunc(versions, func(v crd.TypeIdent) bool { return g.parser.GroupVersions[v.Package].Version == name })
	return versions[max(index, 0)]
}

// A capture is an output rule that keeps the text.
type capture struct{ bytes.Buffer }

func (c *capture) Open(*loader.Package, string) (io.WriteCloser, error) { return c, nil }
func (c *capture) Close() error                                         { return nil }

// encode writes the CRD with controller-gen's own writer, for the same bytes.
func (g *generator) encode(definition *extv1.CustomResourceDefinition, header string) (File, error) {
	var text capture
	err := genall.GenerationContext{OutputRule: &text}.WriteYAML("", header, []any{definition},
		genall.WithTransform(genall.TransformRemoveCreationTimestamp),
		genall.WithTransform(func(object map[string]any) error {
			delete(object, "status")
			if preserve := g.Generator.DeprecatedV1beta1CompatibilityPreserveUnknownFields; preserve != nil {
				object["spec"].(map[string]any)["preserveUnknownFields"] = *preserve
			}
			return nil
		}))
	return File{definition.Spec.Group + "_" + definition.Spec.Names.Plural + ".yaml", text.Bytes()}, err
}
