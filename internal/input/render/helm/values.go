package helm

import (
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// Values are one layer of a release's values. A later layer wins.
type Values struct {
	trace.Value
	// Name, if set, makes the layer one value, as --set does. IsString makes that --set-string.
	Name     string
	IsString bool
}

// ReadValues returns a layer for each document of a file.
func ReadValues(file *tree.File) ([]Values, *diag.Finding) { return layers(trace.Read(file)) }

// ParseValues returns a layer for each document in a string.
func ParseValues(text trace.Value) ([]Values, *diag.Finding) { return layers(text.Parse()) }

func layers(documents []trace.Value, fault *diag.Finding) (all []Values, _ *diag.Finding) {
	for _, document := range documents {
		if document.Map() == nil {
			return nil, new(trace.Errorf(document.Trail(), "Helm needs keys with values here"))
		}
		all = append(all, Values{Value: document})
	}
	return all, fault
}

func merge(layers []Values) (map[string]any, *diag.Finding) {
	merged := map[string]any{}
	for _, layer := range layers {
		if layer.Name == "" {
			// Helm reads every number as a float, and prints a million as 1e+06.
			merged = loader.MergeMaps(merged, trace.Decode[map[string]any](layer.Value))
		} else if err := layer.setIn(merged); err != nil {
			return nil, new(trace.Errorf(layer.Trail(), "Helm cannot set %s: %v", layer.Name, err))
		}
	}
	return merged, nil
}

func (v Values) setIn(values map[string]any) error {
	if v.IsString {
		return strvals.ParseIntoString(v.Name+"="+v.Text(), values)
	}
	return strvals.ParseInto(v.Name+"="+v.Text(), values)
}

// holds reports whether a layer writes the value at a path.
func (v Values) holds(path diag.Path) bool {
	if v.Name == "" {
		_, found := path.In(v.Data)
		return found
	}
	alone := map[string]any{}
	_ = v.setIn(alone) // merge has reported a fault
	value, _ := path.In(alone)
	return value != nil
}

// traceValue returns the place of one of the merged values.
func (r *rendering) traceValue(q source.Query) (source.Trail, bool) {
	// A subchart gets the global values of its parents.
	if i := slices.Index(q.Path, diag.Step{Key: common.GlobalKey}); i > 0 {
		inParent := q
		inParent.Path = q.Path[:i-1].Join(q.Path[i:])
		if trail, found := r.traceValue(inParent); found {
			return trail, true
		}
	}
	for i, layer := range slices.Backward(r.Values) {
		if !layer.holds(q.Path) {
			continue
		}
		if layer.Name != "" {
			q = source.Query{}
		}
		trail := layer.Trace(q)
		trail.Rank += i + 2
		return trail, true
	}
	var last *source.Trail
	eachChart(r.enabled, nil, func(c *chart.Chart, at diag.Path) {
		for _, values := range r.partOf(c).values {
			if inChart := q; q.Path.HasPrefix(at) && (Values{Value: values}).holds(q.Path[len(at):]) {
				inChart.Path = q.Path[len(at):]
				last = new(values.Trace(inChart))
			}
		}
	})
	if last == nil {
		return source.Trail{}, false
	}
	last.Rank++
	return *last, true
}

// deepCopy also turns Helm's tables into plain maps.
func deepCopy(value any) any {
	switch value := value.(type) {
	case common.Values:
		return deepCopy(map[string]any(value))
	case map[string]any:
		copied := make(map[string]any, len(value))
		for key, child := range value {
			copied[key] = deepCopy(child)
		}
		return copied
	case []any:
		copied := slices.Clone(value)
		for i, item := range value {
			copied[i] = deepCopy(item)
		}
		return copied
	}
	return value
}
