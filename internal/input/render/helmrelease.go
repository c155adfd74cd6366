package render

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render/helm"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/render/variables"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A helmRelease gathers what a chart is rendered with.
type helmRelease struct {
	helm.Request
	view  *tree.View
	dir   string
	files []*tree.File
	fault *diag.Finding
	// at is where a fault of a fetched chart is shown.
	at   source.Trail
	apis []string // that its settings add
	// mayHaveVariables is false where ${NAME} in a value is meant for a shell or for the application.
	mayHaveVariables bool
}

func (h *helmRelease) add(layers []helm.Values, fault *diag.Finding) {
	h.Values = append(h.Values, layers...)
	if h.fault == nil {
		h.fault = fault
	}
}

func (h *helmRelease) addAPIs(list trace.Value) {
	for _, api := range list.Items() {
		h.apis = append(h.apis, api.Text())
	}
}

func (h *helmRelease) addInline(values trace.Value) {
	if values.Map() != nil {
		h.Values = append(h.Values, helm.Values{Value: values})
	}
}

func (h *helmRelease) addFile(view *tree.View, name string, at source.Origin) {
	file, err := view.File(name)
	if err != nil {
		h.add(nil, new(trace.Unreadable(at.Trace(source.Query{}), view.Name(name), err)))
		return
	}
	h.files = append(h.files, file)
	h.add(helm.ReadValues(file))
}

func (r *renderer) chart(view *tree.View, dir string) *helm.Chart {
	inTree, _, _ := view.Resolve(dir)
	load, _ := r.charts.LoadOrStore(inTree, sync.OnceValue(func() *helm.Chart { return helm.Load(r.view, inTree, r.fetched) }))
	return load.(func() *helm.Chart)()
}

// helm renders a release, and notes its files of values.
func (r *renderer) helm(release *helmRelease, render *diag.Render) *trace.Output {
	chart := r.chart(release.view, release.dir)
	output := &trace.Output{Files: chart.Files()}
	isFetched := remote.IsFetched(release.view.Name(release.dir))
	release.Target, release.Served, release.WarnsOfUnread = r.Target, r.Served, isFetched
	release.APIs = func() []string { return slices.Concat(r.apis(), release.apis) }
	// A fetched chart's CRDs only define kinds, whoever installs them.
	release.SkipCRDs = release.SkipCRDs && !isFetched
	ctx := r.ctx
	if r.memo != nil { // a later check may render the chart again, to trace a value
		ctx = context.WithoutCancel(ctx)
	}
	if release.fault == nil || isFetched {
		output = chart.Render(ctx, release.Request)
	}
	if release.mayHaveVariables && release.fault == nil {
		r.markUnknown(output, chart, release.Request)
	}
	if isFetched && output.Faults != nil {
		r.blame(output, chart, release.Request, release.at)
	}
	if release.fault != nil {
		output.CRDs = slices.Concat(output.CRDs, output.Objects)
		output.Objects, output.Warnings, output.Faults = nil, nil, []diag.Finding{*release.fault}
	}
	output.Files = slices.Clone(output.Files)
	for _, file := range release.files {
		output.Files, render.Values = append(output.Files, file.InTree), append(render.Values, file.Name)
	}
	return output
}

// markUnknown finds what a chart makes of unknown values, which it may well convert.
// It renders again with a number in their place, and takes whatever differs to be unknown.
func (r *renderer) markUnknown(output *trace.Output, chart *helm.Chart, request helm.Request) {
	hasUnknown := false
	request.Values = slices.Clone(request.Values)
	for i, layer := range request.Values {
		request.Values[i].Data = trace.MapStrings(layer.Data, func(text string) string {
			if variables.IsKnown(text) {
				return text
			}
			hasUnknown = true
			return "1"
		})
	}
	if !hasUnknown {
		return
	}
	if fault := diag.FirstError(output.Faults); fault != nil && fault.Rule == diag.RenderFault {
		fault.Severity, fault.Rule = diag.Warning, diag.Unrendered
		fault.Message, fault.Repair = "not rendered: "+fault.Message+"; the cause may be a value that is not known", "give it with --substitute"
	}
	if output.Faults != nil {
		return
	}
	others := chart.Render(r.ctx, request).Objects
	for i, doc := range output.Objects[:min(len(output.Objects), len(others))] {
		if doc.Kind() != others[i].Kind() {
			break
		}
		diag.Walk(doc.Object, func(path diag.Path, value any) {
			if other, exists := path.In(others[i].Object); exists && trace.IsScalar(value) && !reflect.DeepEqual(value, other) {
				doc.Rendered.Unknown = append(doc.Rendered.Unknown, path)
			}
		})
	}
}
