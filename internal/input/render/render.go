// Package render finds the roots of a repository and renders them:
//
//  1. list the charts, the kustomizations, and the objects of Flux and Argo CD (survey.go)
//  2. render those that nothing else deploys, and then all that they deploy (schedule.go)
//  3. drop a root that another turns out to include, and say which files fed none (render.go)
//
// Each tool has a file or package of its name.
package render

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/render/variables"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// Options say what to render. All paths are those of the tree.
type Options struct {
	Tree *tree.Tree
	// Files are those that the walks found, sorted.
	Files []string
	// Bases are the directories that a path in a Flux or Argo CD object may start from, the likeliest first.
	Bases []string
	// Addresses returns the URLs of the repository, and the name of its directory.
	Addresses func() []string
	// Roots are those that the settings name.
	Roots     []Root
	Store     *remote.Store
	Sources   []Source
	Variables map[string]string
	Target    release.Target
	Served    builtin.RuntimeConfig
	// CRDs returns those that are known before rendering.
	CRDs func() []*source.Document
	// IsExcluded says what the user leaves out, and IsIgnored what git does.
	IsExcluded, IsIgnored func(inTree string) bool
	// BeforeRoots, if set, is called once it is known that there is something to render.
	BeforeRoots func()

	memo *Memo
}

// A Root is a chart, kustomization or directory that the settings name.
type Root struct {
	Path                   string
	Values                 []string
	ReleaseName, Namespace string
	Variables              map[string]string
	At                     source.Trail
}

// An Outcome is what a repository deploys.
type Outcome struct {
	Objects []*source.Document
	// FetchedCRDs come out of downloads. They define kinds, and get no results.
	FetchedCRDs []*source.Document
	// Results has one for each root that failed or was skipped.
	Results []diag.Result
	// Rendered and Unrendered say which files feed such a root. Faulty has the names of those that failed one.
	Rendered, Unrendered, Faulty map[string]bool
	Keys                         map[string]bool // of all roots
	// Feeds has the roots that read each file, by its name.
	Feeds map[string][]*diag.Render

	Roots, SkippedRoots, RemoteCharts int
}

// A root is one thing to render.
type root struct {
	render diag.Render
	// build may run at the same time as that of other roots. It may complete render.
	build func() *trace.Output
	// family is shared with the root that deploys this one, and with all that they deploy.
	family *family
	depth  int
	// file is set for a kustomization that seems to stand alone, and chart for a chart with its default values.
	file, chart string
	// readsOnlyFiles says that no other root and no CRD can change its objects.
	readsOnlyFiles bool
	// isNamed says that the settings name it.
	isNamed bool
	// onlyDefines says that only its CRDs count.
	onlyDefines bool
	// isRemoteChart says that it is only counted.
	isRemoteChart bool
	output        *trace.Output
}

// A renderer is one call of Render.
type renderer struct {
	Options
	ctx  context.Context
	view *tree.View // all of the tree
	*survey
	roots  []*root
	fed    map[string]bool
	charts sync.Map // func() *helm.Chart by directory in the tree
	views  sync.Map // func() *tree.View by Flux source
	apis   func() []string
}

// Render renders all roots. Its error is the context's.
func Render(ctx context.Context, options Options) (*Outcome, error) {
	r := &renderer{Options: options, ctx: ctx, view: options.Tree.View("."), fed: map[string]bool{}}
	r.survey = r.look()
	if len(r.kustomizations)+len(r.chartDirs)+len(r.deployers)+len(r.Roots)+len(r.Sources) > 0 {
		if r.BeforeRoots != nil {
			r.BeforeRoots()
		}
		defer isolate()()
		r.schedule()
	}
	return r.outcome(), ctx.Err()
}

// kept returns the roots without those that are deployed in a fuller way.
func (r *renderer) kept() []*root {
	feeds := map[string][]*root{}
	for _, root := range r.roots {
		for _, file := range root.output.Files {
			feeds[file] = append(feeds[file], root)
		}
	}
	dropped := map[*family]bool{}
	for _, alone := range r.roots {
		includes := func(other *root) bool { return other.family != alone.family && !dropped[other.family] }
		if alone.depth == 0 && slices.ContainsFunc(feeds[alone.file], includes) {
			dropped[alone.family] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(r.roots), func(r *root) bool {
		r.render.IsCompleted = slices.ContainsFunc(feeds[r.chart], (*root).isDeployed)
		return dropped[r.family] || r.needsValues(feeds[r.chart])
	})
}

// isDeployed reports whether a root is known to be deployed with its values, which those for a chart's tests are not.
func (r *root) isDeployed() bool { return r.render.By != "" || r.isNamed }

// needsValues reports whether a chart's defaults do not render, and are not what anyone uses.
func (r *root) needsValues(others []*root) bool {
	if r.output.Faults == nil {
		return false
	}
	demandsValue := diag.FirstError(r.output.Faults) == nil
	renders := func(other *root) bool { return other.output.Faults == nil }
	return slices.ContainsFunc(others, (*root).isDeployed) || demandsValue && slices.ContainsFunc(others, renders)
}

func (r *renderer) outcome() *Outcome {
	o := &Outcome{Rendered: map[string]bool{}, Unrendered: map[string]bool{}, Faulty: map[string]bool{}, Keys: map[string]bool{}}
	o.Feeds = map[string][]*diag.Render{}
	for _, root := range r.kept() {
		root.render.Family = &root.family.Family
		fed := o.Rendered
		o.Keys[root.render.Key] = true
		switch faults := root.output.Faults; {
		case root.isRemoteChart:
			o.RemoteCharts++
		case root.onlyDefines && faults == nil:
		case faults == nil:
			o.Roots++
			if r.memo != nil {
				r.Tree.Note(root.output.Files)
			}
			o.add(root, r.isExcluded)
		default:
			fed = o.Unrendered
			o.addResult(root, slices.Concat(faults, root.output.Warnings))
		}
		for _, doc := range slices.Concat(root.output.Objects, root.output.CRDs) {
			if isFetchedCRD(doc) {
				doc.Rendered.Render = &root.render
				o.FetchedCRDs = append(o.FetchedCRDs, doc)
			}
		}
		for _, file := range root.output.Files {
			fed[file] = true
			if r.memo != nil {
				name := r.Tree.Name(file)
				o.Feeds[name] = append(o.Feeds[name], &root.render)
			}
		}
	}
	maps.DeleteFunc(o.Unrendered, func(file string, _ bool) bool { return o.Rendered[file] })
	return o
}

// isExcluded takes a file as the user would spell it.
func (r *renderer) isExcluded(name string) bool {
	inTree, isKnown := r.Tree.PathOf(name)
	return isKnown && r.IsExcluded(inTree)
}

func isFetchedCRD(doc *source.Document) bool {
	return remote.IsFetched(doc.Rendered.File) && (crd.Is(doc) || doc.Kind() == crd.XRDKind)
}

func (o *Outcome) add(root *root, isExcluded func(name string) bool) {
	warnings := root.output.Warnings
	for _, doc := range root.output.Objects {
		if isExcluded(doc.Rendered.File) || isFetchedCRD(doc) {
			continue
		}
		doc.Rendered.Render = &root.render
		if len(warnings) > 0 {
			doc = new(*doc) // a Memo may keep the original
			doc.Findings, warnings = slices.Concat(doc.Findings, warnings), nil
		}
		o.Objects = append(o.Objects, doc)
	}
	if len(warnings) > 0 {
		o.Results = append(o.Results, resultOf(root, slices.Clone(warnings)))
	}
}

func (o *Outcome) addResult(root *root, findings []diag.Finding) {
	result := resultOf(root, findings)
	o.Results = append(o.Results, result)
	if result.Verdict == diag.Rejected {
		o.Faulty[result.File] = true
	} else {
		o.SkippedRoots++
	}
}

func resultOf(root *root, findings []diag.Finding) diag.Result {
	result := diag.Result{File: findings[0].File, Line: max(findings[0].Line, 1), Render: &root.render, Verdict: diag.Skipped, Findings: findings}
	if diag.FirstError(findings) != nil {
		result.Verdict = diag.Rejected
	}
	return result
}

// substitute replaces variables in all objects of an output.
func substitute(output *trace.Output, set variables.Set) *trace.Output {
	for i, doc := range output.Objects {
		replaced, fault := set.Substitute(doc)
		if fault != nil {
			return output.Fail(*fault)
		}
		output.Objects[i] = replaced
	}
	return output
}

func failed(fault diag.Finding) *trace.Output { return new(trace.Output).Fail(fault) }
