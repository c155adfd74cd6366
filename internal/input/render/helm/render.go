package helm

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// A Request says how to render a chart.
type Request struct {
	Name, Namespace string // of the release; those of "helm template" if empty
	Values          []Values
	Target          release.Target
	Served          builtin.RuntimeConfig
	// APIs returns the custom APIs of the cluster, as GROUP/VERSION and GROUP/VERSION/KIND.
	APIs                 func() []string
	SkipCRDs, SkipSchema bool
	// WarnsOfUnread asks for a warning on each key of the values that has no effect.
	WarnsOfUnread bool
}

// A rendering is a chart with its values, on one release.
type rendering struct {
	*Chart
	Request
	ctx context.Context
	// enabled has the subcharts that the values switch on, under their aliases.
	enabled   *chart.Chart
	top       common.Values
	values    map[string]any // all of them, merged
	templates map[string]*chartFile
	outputs   map[string]string
	// marked has renderings with marks: first those of all templates, then only of the outermost.
	marked []func() map[string]*markedText
}

// Render returns the chart's objects. Over a range of releases, each names those that it is rendered for.
func (c *Chart) Render(ctx context.Context, request Request) *trace.Output {
	output := new(c.output)
	if output.Faults != nil {
		return output
	}
	supported := slices.DeleteFunc(slices.Clone(request.Target), func(r release.Release) bool {
		constraint := c.loaded.Metadata.KubeVersion
		return constraint != "" && !chartutil.IsCompatibleRange(constraint, r.Version())
	})
	if len(supported) == 0 {
		return output.Fail(trace.Skipf(c.about.Get("kubeVersion").Trail(), "the chart does not support Kubernetes %s", request.Target))
	}
	groups := []release.Target{supported}
	if c.readsRelease {
		groups = slices.Collect(slices.Chunk(supported, 1))
	}
	byText := map[objectID]*source.Document{}
	for _, releases := range groups {
		r := &rendering{Chart: c, Request: request, ctx: ctx}
		objects, faults := r.render(releases[len(releases)-1])
		if faults != nil {
			if len(groups) > 1 {
				faults[0].Releases = releases.Names()
			}
			return output.Fail(faults...)
		}
		if request.WarnsOfUnread && len(byText) == 0 {
			output.Warnings = slices.Concat(output.Warnings, r.unreadKeys())
		}
		for _, o := range objects {
			if byText[o.id] == nil {
				byText[o.id], output.Objects = o.doc, append(output.Objects, o.doc)
			}
			byText[o.id].Rendered.Releases = append(byText[o.id].Rendered.Releases, releases.Names()...)
		}
	}
	for _, doc := range output.Objects {
		if len(doc.Rendered.Releases) == len(request.Target) {
			doc.Rendered.Releases = nil
		}
	}
	return output
}

func (r *rendering) render(on release.Release) ([]object, []diag.Finding) {
	if fault := r.prepare(on); fault != nil {
		return nil, []diag.Finding{*fault}
	}
	if faults := r.validate(r.enabled, nil); faults != nil && !r.SkipSchema {
		return nil, faults
	}
	first := r.newRun(0)
	outputs, err := r.execute(first, r.values)
	if err != nil {
		return nil, []diag.Finding{r.explain(first)}
	}
	r.outputs = outputs
	for _, depth := range []int{maxDepth, 1} {
		r.marked = append(r.marked, sync.OnceValue(func() map[string]*markedText { return r.renderMarked(depth) }))
	}
	return r.objects()
}

// prepare does what "helm template" does before it calls the engine.
func (r *rendering) prepare(on release.Release) *diag.Finding {
	given, fault := merge(r.Values)
	if fault != nil {
		return fault
	}
	r.enabled = copyOf(r.loaded, unchanged)
	err := chartutil.ProcessDependencies(r.enabled, given)
	if err == nil {
		options := common.ReleaseOptions{Name: cmp.Or(r.Name, "release-name"), Namespace: cmp.Or(r.Namespace, "default"), Revision: 1, IsInstall: true}
		const skipSchema = true // Helm's own check would download references
		r.top, err = util.ToRenderValuesWithSchemaValidation(r.enabled, given, options, r.capabilities(on), skipSchema)
	}
	if err != nil {
		return new(trace.Errorf(r.about.Trail().WithoutLine(), "Helm cannot merge the values: %v", err))
	}
	r.values, _ = deepCopy(r.top["Values"]).(map[string]any)
	r.templates = map[string]*chartFile{}
	eachChart(r.enabled, nil, func(c *chart.Chart, _ diag.Path) {
		for _, file := range c.Templates {
			r.templates[path.Join(c.ChartFullPath(), file.Name)] = r.files[file]
		}
	})
	return nil
}

// eachChart visits subcharts before their parents, with the place of their values.
func eachChart(c *chart.Chart, at diag.Path, visit func(*chart.Chart, diag.Path)) {
	for _, subchart := range c.Dependencies() {
		eachChart(subchart, at.Key(subchart.Name()), visit)
	}
	visit(c, at)
}

func (r *rendering) capabilities(on release.Release) *common.Capabilities {
	capabilities := common.DefaultCapabilities.Copy()
	version, _ := common.ParseKubeVersion(on.Version()) // a release is a version
	capabilities.KubeVersion = *version
	if r.readsAPIs {
		capabilities.APIVersions = r.Served.APIs(on.Behavior())
		if r.APIs != nil {
			capabilities.APIVersions = append(capabilities.APIVersions, r.APIs()...)
		}
	}
	return capabilities
}

func (r *rendering) newRun(markedDepth int) *run {
	return &run{ctx: r.ctx, sites: r.sites, markedDepth: markedDepth}
}

func (r *rendering) execute(run *run, values map[string]any) (map[string]string, error) {
	return run.render(copyOf(r.enabled, func(file *common.File) *common.File { return r.files[file].instrumented }), r.topWith(values))
}

// topWith copies the values, since a template may change them.
func (r *rendering) topWith(values map[string]any) common.Values {
	top := maps.Clone(r.top)
	top["Values"] = common.Values(deepCopy(values).(map[string]any))
	return top
}

// explain words the failure of a run.
func (r *rendering) explain(failed *run) diag.Finding {
	at := r.about.Trail().WithoutLine()
	if failed.pastLimit != "" || r.ctx.Err() != nil {
		if failed.last != nil {
			at = source.Trail{File: failed.last.file.Name}
		}
		return trace.Placed(diag.Errorf(diag.Limit, nil, "rendering this chart %s", failed.pastLimit), at)
	}
	// The templates as they were written fail at the same point, and name the right line.
	_, err := r.newRun(0).render(r.enabled, r.topWith(r.values))
	if err == nil {
		return trace.Skipf(at, "crdsmith cannot follow this chart's templates; please report it")
	}
	fault := servererr.ReadTemplateFault(err)
	var way []source.Trail
	asksForAPIs := false
	for _, place := range fault.Places {
		if file := r.templates[place.Name]; file != nil {
			way = append(way, file.trail(place.Line, place.Column))
			asksForAPIs = bytes.Contains(file.Data, []byte("APIVersions"))
		}
	}
	for i, place := range slices.Backward(way) {
		if i == len(way)-1 {
			at = place
		} else if len(way)-i <= maxCallers {
			at = at.Through(place, "called from here")
		}
	}
	reason := cmp.Or(strings.Join(strings.Fields(failed.complaint), " "), fault.Reason)
	if failed.isRequired || failed.hasFailed && len(r.Values) == 0 {
		return trace.Skipf(at, "the chart demands a value: %s", strings.TrimSuffix(reason, ".")).WithRepair(giveValues)
	}
	isAfterLookup := failed.lookedUpAt > 0 && failed.steps-failed.lookedUpAt < stepsAfterLookup
	if isAfterLookup || failed.hasFailed && asksForAPIs {
		return trace.Skipf(at, "the chart needs a cluster: %s", strings.TrimSuffix(reason, "."))
	}
	return trace.Errorf(at, "Helm fails here: %s", reason)
}

const (
	maxCallers = 4
	// stepsAfterLookup is how soon a failure must follow an empty lookup to be blamed on it.
	stepsAfterLookup = 10
	giveValues       = "give it in ci/NAME-values.yaml, or under roots in .crdsmith.yaml"
)

// trail returns a place in the file, given its column in bytes.
func (f *chartFile) trail(line, column int) source.Trail {
	if f.isPacked {
		return source.Trail{File: f.Name}
	}
	return source.Trail{File: f.Name, Position: source.PositionIn(f.Data, line, column)}
}
