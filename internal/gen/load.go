package gen

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath/gofiles"
)

func isSet(option *bool) bool { return option != nil && *option }

// load lists the packages. They are parsed and type-checked as the generators need them.
func (g *generator) load(ctx context.Context) (err error) {
	if g.roots, err = g.listRoots(ctx); err != nil {
		return err
	}
	visitPackages(g.roots, func(pkg *packages.Package) {
		module := pkg.Module
		isLocal := module != nil && (module.Main || module.Replace != nil && module.Replace.Version == "")
		if isLocal || slices.ContainsFunc(g.roots, func(root *loader.Package) bool { return root.Package == pkg }) {
			g.own[pkg.PkgPath] = true
			for _, name := range pkg.CompiledGoFiles {
				g.ownFiles[name] = true
			}
		} else {
			pkg.CompiledGoFiles = gofiles.Needed(pkg.PkgPath, pkg.CompiledGoFiles)
		}
	})
	var running genall.Generators
	for _, step := range g.Steps {
		running = append(running, &step.generator)
	}
	g.parser = &crd.Parser{
		Collector:                  &markers.Collector{Registry: registryOf(g.Steps)},
		Checker:                    &loader.TypeChecker{NodeFilters: running.CheckFilters()},
		IgnoreUnexportedFields:     isSet(g.crdOptions.IgnoreUnexportedFields),
		AllowDangerousTypes:        isSet(g.crdOptions.AllowDangerousTypes),
		GenerateEmbeddedObjectMeta: isSet(g.crdOptions.GenerateEmbeddedObjectMeta) || g.Short,
	}
	crd.AddKnownTypes(g.parser)
	g.prepareOnIndexing()
	return nil
}

func (g *generator) listRoots(ctx context.Context) ([]*loader.Package, error) {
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
	config := &packages.Config{Context: ctx, Fset: g.files, Mode: packages.NeedModule}
	if g.BuildTags != nil {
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
	if len(roots) == 0 && g.has("crd") && len(g.Steps) == 1 {
		return nil, fmt.Errorf("found no Go package at %s", strings.Join(g.Paths, ", "))
	}
	return roots, nil
}

// indexTypes type-checks the roots, and prepares them for any generator that derives schemas.
func (g *generator) indexTypes() {
	for _, root := range g.roots {
		g.parser.NeedPackage(root)
	}
}

// prepareOnIndexing has each package prepared as soon as its types are indexed.
func (g *generator) prepareOnIndexing() {
	visitPackages(g.roots, func(pkg *packages.Package) {
		path := loader.NonVendorPath(pkg.PkgPath)
		index := g.parser.PackageOverrides[path]
		if index == nil {
			index = (*crd.Parser).AddPackage
		}
		g.parser.PackageOverrides[path] = func(parser *crd.Parser, pkg *loader.Package) {
			index(parser, pkg)
			for _, ident := range g.typesOf(pkg) {
				g.hideReplaced(ident, parser.Types[ident])
				g.nameAliases(pkg, parser.Types[ident])
				g.allowBounds(parser.Types[ident])
			}
		}
	})
}

// typesOf lists the indexed types of a package.
func (g *generator) typesOf(pkg *loader.Package) (idents []crd.TypeIdent) {
	if pkg.Types == nil {
		return nil
	}
	for _, name := range pkg.Types.Scope().Names() {
		if ident := (crd.TypeIdent{Package: pkg, Name: name}); g.parser.Types[ident] != nil {
			idents = append(idents, ident)
		}
	}
	return idents
}

func visitPackages(roots []*loader.Package, visit func(*packages.Package)) {
	raw := make([]*packages.Package, len(roots))
	for i, root := range roots {
		raw[i] = root.Package
	}
	packages.Visit(raw, nil, visit)
}
