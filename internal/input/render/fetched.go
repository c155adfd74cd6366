package render

import (
	"path"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render/helm"
	"github.com/crdsmith/crdsmith/internal/input/render/kustomize"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/render/variables"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// This file renders what "crdsmith fetch" has downloaded.

// A Source is a download that the settings name, for its CRDs.
type Source struct {
	remote.Request
	Path   string         // within the download
	Values map[string]any // of a chart
	At     source.Trail
}

// fetched returns the directory of a download in the tree, or the reason to skip what needs it.
func (r *renderer) fetched(request remote.Request, at source.Trail) (string, *diag.Finding) {
	if hasVariable(request) {
		return "", r.unresolved(trace.Skipf(at, "nothing defines the variable in %s", request.Source()).WithRepair("give it with --substitute"))
	}
	switch pin, state := r.Store.Find(request, at); state {
	case remote.Cached:
		return path.Join(tree.Fetched, pin.Folder()), nil
	case remote.Uncached:
		return "", new(trace.Skipf(at, "%s is in %s, but not in the cache", request.Source(), remote.LockName).WithRepair("run crdsmith fetch"))
	}
	return "", new(trace.Skipf(at, "%s would have to be downloaded", request.Source()).WithRepair("run crdsmith fetch"))
}

func hasVariable(request remote.Request) bool {
	return !variables.IsKnown(request.URL+request.Version) || strings.Contains(request.URL+request.Version, "{{")
}

// unresolved notes that fetch cannot tell which source is meant.
func (r *renderer) unresolved(reason diag.Finding) *diag.Finding {
	r.Store.NoteUnresolved(reason)
	return &reason
}

func (r *renderer) sourceRoots() (roots []*root) {
	for _, s := range r.Sources {
		dir, fault := r.fetched(s.Request, s.At)
		root := r.standalone(diag.Kustomize, dir, s.Source().Address)
		root.onlyDefines, root.build = true, func() *trace.Output {
			if fault != nil {
				return failed(*fault)
			}
			return r.buildSource(s, r.Tree.View(dir))
		}
		if fault != nil {
			root.render.Root = s.Source().String()
		}
		roots = append(roots, root)
	}
	return roots
}

func (r *renderer) buildSource(s Source, view *tree.View) *trace.Output {
	dir := inSource(s.Path)
	switch {
	case view.IsFile(path.Join(dir, helm.FileName)):
		release := &helmRelease{view: view, dir: dir}
		release.addInline(trace.New(s.Values, fixed(s.At)))
		return r.helm(release, &diag.Render{})
	case kustomize.FileIn(view, dir) != "":
		return r.kustomize(kustomize.Request{View: view, Dir: dir, At: fixed(s.At), Unrestricted: true})
	}
	inTree, isDir, err := view.Resolve(dir)
	if err != nil {
		return failed(trace.Errorf(s.At, "%s has no %s", s.Source(), s.Path))
	}
	entries := []tree.Entry{{Path: dir, InTree: inTree}}
	if isDir {
		entries = view.Files(dir)
	}
	output := &trace.Output{}
	for _, entry := range entries {
		// A file that is no manifest does not keep the others from defining kinds.
		if slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(entry.Path)) {
			ofFile := &trace.Output{}
			addManifests(ofFile, view, entry, trace.New(nil, fixed(s.At)))
			output.Objects = append(output.Objects, ofFile.Objects...)
		}
	}
	if !slices.ContainsFunc(output.Objects, isFetchedCRD) {
		return failed(trace.Warningf(s.At, "%s has no CRD", s.Source()))
	}
	return output
}

// blame completes the output of a fetched chart that did not render. It takes the CRDs of the chart's
// defaults, and moves a fault in a template to the user's values, unless the defaults fail too.
func (r *renderer) blame(output *trace.Output, chart *helm.Chart, request helm.Request, at source.Trail) {
	request.Values, request.WarnsOfUnread = nil, false
	byDefault := chart.Render(r.ctx, request)
	output.CRDs = byDefault.Objects
	if byDefault.Faults != nil {
		output.CRDs = chart.PlainCRDs()
	}
	output.Faults = slices.Clone(output.Faults)
	for i, fault := range output.Faults {
		if !remote.IsFetched(fault.File) || at.File == "" {
			continue
		}
		if byDefault.Faults != nil && fault.Severity == diag.Error {
			fault.Severity, fault.Rule, fault.Message = diag.Warning, diag.Unrendered, "not rendered: "+fault.Message
		}
		if fault.Rule == diag.Unrendered {
			fault.Repair = ""
		}
		output.Faults[i] = trace.Placed(fault, at.Through(source.Trail{File: fault.File, Position: fault.Position}, "in the chart"))
	}
}

// fetchedChart returns the root of a deployer's chart. Until it is fetched, that is only counted.
func (d *deployer) fetchedChart(tool diag.Tool, request remote.Request, at trace.Value, build func(*root, *tree.View) *trace.Output) *root {
	dir, fault := d.fetched(request, at.Trail())
	switch {
	case hasVariable(request):
		return d.failing(tool, d.doc.Origin(), *fault)
	case fault != nil:
		return d.remoteChart()
	}
	return d.root(tool, dir, func(root *root) *trace.Output { return build(root, d.Tree.View(dir)) })
}

// withoutFolder returns a path of a download that stays the same from one version to the next, and any other as it is.
func withoutFolder(inTree string) string {
	inCache, isFetched := tree.Below(tree.Fetched, inTree)
	if !isFetched {
		return inTree
	}
	_, rest, _ := strings.Cut(inCache, "/")
	return path.Join(tree.Fetched, rest)
}
