package render

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/helm"
	"github.com/crdsmith/crdsmith/internal/input/render/kustomize"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/render/variables"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// This file has the roots that neither Flux nor Argo CD deploys.

func (r *renderer) standalone(tool diag.Tool, dir string, key ...string) *root {
	return &root{family: newFamily(), render: diag.Render{Tool: tool, Root: r.Tree.Name(dir), Key: strings.Join(append(key, dir), "\x00")}}
}

func fixed(at source.Trail) trace.Fixed { return func() source.Trail { return at } }

func (r *renderer) kustomizeRoot(dir string, at source.Trail) *root {
	root := r.standalone(diag.Kustomize, dir)
	root.build = func() *trace.Output { return r.kustomize(kustomize.Request{View: r.view, Dir: dir, At: fixed(at)}) }
	return root
}

func (r *renderer) kustomize(request kustomize.Request) *trace.Output {
	request.IsIgnored, request.Fetched = r.IsIgnored, r.fetched
	request.Inflate = r.inflate
	return kustomize.NewPlan(request).Build()
}

// inflate renders an entry of a kustomization's helmCharts.
func (r *renderer) inflate(view *tree.View, chartDir, dir string, entry trace.Value) *trace.Output {
	release := &helmRelease{view: view, dir: chartDir, at: entry.Trail()}
	release.Name, release.Namespace = entry.Get("releaseName").Text(), entry.Get("namespace").Text()
	release.SkipCRDs = !entry.Get("includeCRDs").IsTrue()
	release.addAPIs(entry.Get("apiVersions"))
	addFile := func(name trace.Value) {
		if name.Exists() {
			release.addFile(view, path.Join(dir, name.Text()), name)
		}
	}
	addFile(entry.Get("valuesFile"))
	release.addInline(entry.Get("valuesInline"))
	for _, name := range entry.Get("additionalValuesFiles").Items() {
		addFile(name)
	}
	return r.helm(release, &diag.Render{})
}

// chartRoots returns a root for each chart's defaults and for each of its sets of
// values. Those that ask for the cluster's APIs are returned apart, to come after the CRDs.
func (r *renderer) chartRoots() (roots, asking []*root) {
	inParallel(len(r.chartDirs), func(i int) { r.chart(r.view, r.chartDirs[i]) })
	for _, dir := range r.chartDirs {
		chart := r.chart(r.view, dir)
		if chart.IsLibrary() {
			continue
		}
		own := []*root{r.chartRoot(Root{Path: dir})}
		own[0].chart = path.Join(dir, helm.FileName)
		for _, entry := range r.view.List(path.Join(dir, "ci")) {
			if !entry.IsDir && strings.HasSuffix(entry.Path, "-values.yaml") && !r.IsExcluded(entry.Path) {
				own = append(own, r.chartRoot(Root{Path: dir, Values: []string{entry.Path}, At: source.Trail{File: r.Tree.Name(entry.Path)}}))
			}
		}
		if chart.ReadsAPIs() {
			asking = append(asking, own...)
			continue
		}
		for _, root := range own {
			root.readsOnlyFiles, roots = true, append(roots, root)
		}
	}
	return roots, asking
}

func (r *renderer) chartRoot(settings Root) *root {
	root := r.standalone(diag.Helm, settings.Path, slices.Concat(settings.Values, []string{settings.ReleaseName, settings.Namespace})...)
	root.build = func() *trace.Output {
		release := &helmRelease{view: r.view, dir: settings.Path}
		release.Name, release.Namespace = settings.ReleaseName, settings.Namespace
		for _, name := range settings.Values {
			release.addFile(r.view, name, fixed(settings.At))
		}
		return r.helm(release, &root.render)
	}
	return root
}

// namedRoots returns those of the settings.
func (r *renderer) namedRoots() (roots []*root) {
	for _, settings := range r.Roots {
		root := r.kustomizeRoot(settings.Path, settings.At)
		switch {
		case r.view.IsFile(path.Join(settings.Path, helm.FileName)):
			root = r.chartRoot(settings)
			root.isNamed = true
		case !r.view.IsDir(settings.Path):
			root.build = func() *trace.Output { return failed(trace.Errorf(settings.At, "%s is no directory", root.render.Root)) }
		case kustomize.FileIn(r.view, settings.Path) == "":
			root.build = func() *trace.Output { return r.kustomize(generated(r.view, settings.Path, fixed(settings.At))) }
		}
		if len(settings.Variables) > 0 {
			all := map[string]string{}
			maps.Copy(all, r.Variables)
			maps.Copy(all, settings.Variables)
			build := root.build
			root.build = func() *trace.Output { return substitute(build(), variables.Given(all)) }
			for _, name := range slices.Sorted(maps.Keys(settings.Variables)) {
				root.render.Key += "\x00" + name
			}
		}
		roots = append(roots, root)
	}
	return roots
}

// apisOf returns what the CRDs among some objects add to a cluster's APIs.
func apisOf(objects []*source.Document) (apis []string) {
	for _, doc := range objects {
		if !crd.Is(doc) {
			continue
		}
		spec := trace.Of(doc).Get("spec")
		for _, version := range spec.Get("versions").Items() {
			if api := spec.Get("group").Text() + "/" + version.Get("name").Text(); version.Get("served").IsTrue() {
				apis = append(apis, api, api+"/"+spec.Get("names", "kind").Text())
			}
		}
	}
	return apis
}
