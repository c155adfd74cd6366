// Package kustomize builds a kustomization with kustomize's library, offline:
//
//  1. follow all that it names, and refuse what is remote or a plugin (plan.go, entries.go, plugins.go)
//  2. give each document and patch a marker, a top-level key that survives the build (marker.go)
//  3. build from memory, and find the entry that fails if the build does (build.go, filesystem.go)
//  4. on request, apply an object's patches again to see which wrote a value (origin.go, replay.go, settings.go)
package kustomize

import (
	"errors"
	"io/fs"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/shape"
	"github.com/crdsmith/crdsmith/internal/prose"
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
	Inflate func(chartDir, dir string, entry trace.Value) *trace.Output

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

func (p *Plan) read(l *layer, at source.Origin) bool {
	names := filesIn(p.View, l.dir)
	switch {
	case len(names) == 0 && len(p.View.List(l.dir)) == 0:
		p.fail(trace.Skipf(placeOf(at), "%s is empty, as a submodule is before it is checked out", p.View.Name(l.dir)))
		return false
	case len(names) == 0:
		p.fail(trace.Errorf(placeOf(at), "%s has no kustomization.yaml", p.View.Name(l.dir)).WithRepair("add one, or name the files in it"))
		return false
	case len(names) > 1:
		p.fail(trace.Errorf(placeOf(at), "%s has both %s and %s", p.View.Name(l.dir), path.Base(names[0]), path.Base(names[1])).WithRepair("remove one"))
		return false
	}
	file, err := p.View.File(names[0])
	if err != nil {
		p.fail(trace.Unreadable(placeOf(at), p.View.Name(names[0]), err))
		return false
	}
	p.output.Files = append(p.output.Files, file.InTree)
	values, fault := trace.Read(file)
	if fault != nil {
		p.fail(*fault)
		return false
	}
	l.value = trace.New(nil, trace.Fixed(file.Start))
	if len(values) > 0 {
		l.value = values[0]
	}
	var typed types.Kustomization
	if err := typed.Unmarshal(mustJSON(l.value.Data)); err != nil {
		// The rest is still read, to learn which files feed this root.
		p.fail(explainUndecodable(l.value, err))
	}
	l.value = withKnownCase(l.value)
	l.header = types.Kustomization{TypeMeta: typed.TypeMeta}
	if typed.CheckEmpty() != nil && l.edits == nil && !p.Unrestricted {
		p.fail(trace.Errorf(file.Start(), "this kustomization is empty, which kustomize refuses").WithRepair("add resources: []"))
	}
	if faults := typed.EnforceFields(); len(faults) > 0 {
		key := "apiVersion"
		if typed.Kind != "" && typed.Kind != types.KustomizationKind && typed.Kind != types.ComponentKind {
			key = "kind"
		}
		p.fail(trace.Errorf(l.value.Get(key).Trail(), "kustomize refuses this file: %s", faults[0]))
	}
	return true
}

var outline = shape.Of(reflect.TypeFor[types.Kustomization]())

// explainUndecodable finds the key or value that kustomize stops at.
func explainUndecodable(value trace.Value, err error) diag.Finding {
	doc := value.Trail().Doc
	doc = &source.Document{Chunk: doc.Chunk, Object: value.Map()}
	faults := outline.Check(doc, nil, value.Data)
	for _, unknown := range faults.Unknown {
		finding, meant := explain.Unknown(doc, outline, unknown)
		// kustomize ignores the case of a key.
		if !strings.EqualFold(meant.String(), unknown.String()) {
			finding.Message += " of a kustomization"
			return *trace.InFile(doc, finding)
		}
	}
	for _, finding := range faults.Undecodable {
		return *trace.InFile(doc, finding)
	}
	return trace.Errorf(value.Trail().WithoutLine(), "kustomize refuses this file: %v", err)
}

// withKnownCase spells the top-level keys as the rest of this package does.
func withKnownCase(value trace.Value) trace.Value {
	data, written := map[string]any{}, map[string]string{}
	for key, child := range value.Map() {
		known := key
		for _, field := range outline.Fields() {
			if strings.EqualFold(field, key) {
				known = field
			}
		}
		data[known], written[known] = child, key
	}
	return trace.New(data, renamed{value, written})
}

type renamed struct {
	value   trace.Value
	written map[string]string
}

func (r renamed) Trace(q source.Query) source.Trail {
	if len(q.Path) > 0 && r.written[q.Path[0].Key] != "" {
		q.Path = diag.Keys(r.written[q.Path[0].Key]).Join(q.Path[1:])
	}
	return r.value.Trace(q)
}

// remote matches all that kustomize would download or clone.
var remote = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@[^/]*[:/]|(github\.com|gitlab\.com|bitbucket\.org)[:/])`)

// resolve returns the path in the view that an entry names, unless that cannot be used.
func (p *Plan) resolve(l *layer, entry source.Origin, written string) (name string, isDir, ok bool) {
	name = path.Join(l.dir, written)
	inTree, isDir, err := p.View.Resolve(name)
	switch {
	case path.IsAbs(written):
		p.fail(trace.Skipf(placeOf(entry), "%s is an absolute path", written))
	case err != nil && remote.MatchString(written):
		p.fail(trace.Skipf(placeOf(entry), "%s would have to be downloaded", withoutLogin(written)))
	case errors.Is(err, fs.ErrNotExist) && p.IsIgnored != nil && p.IsIgnored(inTree):
		p.fail(trace.Skipf(placeOf(entry), "%s does not exist, and git ignores it, so something else has to write it", written))
	case errors.Is(err, fs.ErrNotExist) && strings.Contains(written, "${"):
		p.fail(trace.Skipf(placeOf(entry), "the path %s holds a variable", written))
	case errors.Is(err, fs.ErrNotExist):
		p.fail(WithSimilarName(trace.Unreadable(placeOf(entry), written, err), p.View, name, written))
	case err != nil:
		p.fail(trace.Unreadable(placeOf(entry), written, err))
	default:
		return name, isDir, true
	}
	return "", false, false
}

var login = regexp.MustCompile(`://[^/@]*@`)

func withoutLogin(address string) string { return login.ReplaceAllString(address, "://") }

// WithSimilarName suggests a neighbour of a path that does not exist, if one is spelt nearly the same.
func WithSimilarName(fault diag.Finding, view *tree.View, name, written string) diag.Finding {
	var siblings []string
	for _, sibling := range view.List(path.Dir(name)) {
		siblings = append(siblings, path.Base(sibling.Path))
	}
	if similar, found := prose.Closest(path.Base(name), siblings); found {
		return fault.WithRepair("did you mean %q?", path.Join(path.Dir(written), similar))
	}
	return fault
}

// file reads a file that an entry names, or returns nil.
func (p *Plan) file(l *layer, entry source.Origin, written string) *tree.File {
	name, isDir, ok := p.resolve(l, entry, written)
	if !ok {
		return nil
	}
	if isDir {
		p.fail(trace.Errorf(placeOf(entry), "%s is a directory, and must be a file", written))
		return nil
	}
	file, err := p.View.File(name)
	if err != nil {
		p.fail(trace.Unreadable(placeOf(entry), written, err))
		return nil
	}
	if _, isBelow := tree.Below(l.dir, name); !isBelow && !p.Unrestricted {
		p.output.Warnings = append(p.output.Warnings, trace.Warningf(placeOf(entry),
			"%s is not in or below this kustomization's directory, which kustomize refuses without --load-restrictor LoadRestrictionsNone", written))
	}
	p.output.Files = append(p.output.Files, file.InTree)
	return file
}

// reaches reports whether a layer includes another, directly or not.
func (l *layer) reaches(other *layer) bool {
	return l == other || slices.ContainsFunc(l.includes, func(included *layer) bool { return included.reaches(other) })
}
