// Package kustomize builds a kustomization with kustomize's library, offline:
//
//  1. follow all that it names, and refuse what is remote or a plugin (plan.go, read.go, paths.go, entries.go, plugins.go)
//  2. give each document and patch a marker, a top-level key that survives the build (marker.go)
//  3. build from memory, and find the entry that fails if the build does (build.go, filesystem.go)
//  4. on request, apply an object's patches again to see which wrote a value (origin.go, replay.go, settings.go)
package kustomize

import (
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A Request names what to build.
type Request struct {
	View *tree.View
	Dir  string
	// Resources and Objects stand in for a kustomization, if IsGenerated.
	// The first are paths from Dir.
	IsGenerated bool
	Resources   []string
	Objects     []*source.Document
	// Edits has fields of a kustomization that a deployer sets, or adds to.
	Edits map[string]trace.Value
	// At is the place that asks for the build.
	At source.Origin
	// Unrestricted lets a kustomization read files above its directory, as Flux does.
	Unrestricted bool
	// IsIgnored says whether git ignores a path of the tree, which is then not missing by mistake.
	IsIgnored func(inTree string) bool
	// Inflate renders an entry of helmCharts from a directory of the view.
	Inflate func(view *tree.View, chartDir, dir string, entry trace.Value) *trace.Output
	// Fetched returns the directory of a download in the tree, or the reason to skip the build.
	Fetched func(remote.Request, source.Trail) (string, *diag.Finding)

	depth int // of builds that give another its transformers
}

// maxInclusions bounds a build, in which a base is built once for each way to it.
const maxInclusions = 5000

// A Plan is a build that has been read and not yet run.
type Plan struct {
	Request
	output trace.Output

	layers     map[string]*layer // by directory
	ordered    []*layer          // each after those that it includes
	steps      []step
	marked     map[string][]byte // files by their path in the view
	writers    []*writer
	inclusions int
	// mayDrop says that an object may be patched and yet be missing from the output.
	mayDrop    bool
	hasOpenAPI bool
}

// A layer is one kustomization.
type layer struct {
	dir      string
	value    trace.Value
	edits    map[string]trace.Value
	header   types.Kustomization // what holds with any number of steps
	includes []*layer
	// settings holds the values that its transformers write.
	settings []setting
	// replacements are the entries that copy a value between objects.
	replacements []trace.Value
	isOpen       bool // its entries are being read
	size         int  // in kustomizations, each as often as it is included
}

// A step is one entry of a kustomization. The steps are in the order in which kustomize takes them.
type step struct {
	layer *layer
	at    source.Origin
	add   func(*types.Kustomization)
	// explain, if set, may know better than kustomize why the step fails.
	explain func() *diag.Finding
}

// NewPlan reads all that a build needs.
func NewPlan(request Request) *Plan {
	p := &Plan{Request: request, layers: map[string]*layer{}, marked: map[string][]byte{}}
	p.include(request.Dir, request.At, request.Edits)
	return p
}

// Files returns the paths in the tree that feed the build.
func (p *Plan) Files() []string { return p.output.Files }

// FileIn returns the path of a directory's kustomization, or "".
func FileIn(view *tree.View, dir string) string {
	return append(filesIn(view, dir), "")[0]
}

func filesIn(view *tree.View, dir string) (paths []string) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if view.IsFile(path.Join(dir, name)) {
			paths = append(paths, path.Join(dir, name))
		}
	}
	return paths
}

// fail notes a fault. An error outranks a reason to skip, since it holds whatever else is missing.
func (p *Plan) fail(fault diag.Finding) {
	if fault.Severity == diag.Error && diag.FirstError(p.output.Faults) == nil {
		p.output.Faults = nil
	}
	p.output.Fail(fault)
}

func placeOf(origin source.Origin) source.Trail { return origin.Trace(source.Query{}) }

// include reads the kustomization of a directory. It returns nil if there is none that can be used.
func (p *Plan) include(dir string, at source.Origin, edits map[string]trace.Value) *layer {
	if known := p.layers[dir]; known != nil {
		p.inclusions += known.size
		if known.isOpen {
			p.fail(trace.Errorf(placeOf(at), "%s includes itself", p.View.Name(dir)))
			return nil
		}
		if p.inclusions > maxInclusions {
			p.fail(trace.Placed(diag.Errorf(diag.Limit, nil, "this build includes more than %d kustomizations", maxInclusions), placeOf(at)))
			return nil
		}
		return known
	}
	l := &layer{dir: dir, edits: edits}
	isGenerated := p.IsGenerated && len(p.layers) == 0
	if !isGenerated && !p.read(l, at) {
		return nil
	}
	p.layers[dir], l.isOpen = l, true
	before := p.inclusions
	p.inclusions++
	if isGenerated {
		p.addGenerated(l)
	}
	p.addEntries(l)
	l.isOpen, l.size = false, p.inclusions-before
	p.ordered = append(p.ordered, l)
	return l
}

// reaches reports whether a layer includes another, directly or not.
func (l *layer) reaches(other *layer) bool {
	return l == other || slices.ContainsFunc(l.includes, func(included *layer) bool { return included.reaches(other) })
}
