package render

import (
	"cmp"
	"encoding/base64"
	"maps"
	"path"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/kustomize"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/render/variables"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

func (d *deployer) fluxKustomization() []*root {
	written, reference := d.spec.Get("path"), d.spec.Get("sourceRef")
	if !reference.Exists() {
		return nil // its own check says so, or it is a patch
	}
	dir := inSource(written.Text())
	if fault := whyUnknown(written); fault != nil {
		return []*root{d.failing(diag.Flux, dir, *fault)}
	}
	view, fault := d.fluxFiles(reference, dir)
	if fault != nil {
		return []*root{d.failing(diag.Flux, dir, *fault)}
	}
	inTree, isDir, err := view.Resolve(dir)
	if err != nil || !isDir {
		return []*root{d.failing(diag.Flux, dir, missingPath(view, written, err))}
	}
	return []*root{d.root(diag.Flux, cmp.Or(inTree, "."), func(*root) *trace.Output {
		request := kustomize.Request{View: view, Dir: dir, At: written}
		if kustomize.FileIn(view, dir) == "" {
			request = generated(view, dir, written)
		}
		request.Unrestricted, request.Edits = true, d.fluxEdits(view, dir)
		return d.postBuild(withCommonMetadata(d.kustomize(request), d.spec.Get("commonMetadata")))
	})}
}

// missingPath is only a warning, since the source may be another branch or repository than it seems.
func missingPath(view *tree.View, written trace.Value, err error) diag.Finding {
	if err == nil {
		return trace.Warningf(written.Trail(), "%s is a file, and must be a directory", written.Text())
	}
	fault := kustomize.WithSimilarName(trace.Unreadable(written.Trail(), written.Text(), err), view, inSource(written.Text()), written.Text())
	fault.Severity = diag.Warning
	return fault
}

// generated returns the kustomization that Flux makes for a directory without one.
func generated(view *tree.View, dir string, at source.Origin) kustomize.Request {
	request := kustomize.Request{View: view, Dir: dir, At: at, IsGenerated: true, Unrestricted: true}
	var walk func(string)
	walk = func(below string) {
		for _, entry := range view.List(below) {
			name, _ := tree.Below(dir, entry.Path)
			switch extension := path.Ext(name); {
			case entry.IsDir && kustomize.FileIn(view, entry.Path) == "":
				walk(entry.Path)
			case entry.IsDir || extension == ".yaml" || extension == ".yml":
				request.Resources = append(request.Resources, name)
			}
		}
	}
	walk(dir)
	return request
}

func (d *deployer) fluxEdits(view *tree.View, dir string) map[string]trace.Value {
	edits := map[string]trace.Value{"namespace": d.spec.Get("targetNamespace")}
	for _, key := range []string{"namePrefix", "nameSuffix", "patches", "images", "components"} {
		edits[key] = d.spec.Get(key)
	}
	if d.spec.Get("ignoreMissingComponents").IsTrue() {
		edits["components"] = trace.List(slices.DeleteFunc(edits["components"].Items(), func(component trace.Value) bool {
			return !view.IsDir(path.Join(dir, component.Text()))
		}))
	}
	return edits
}

// withCommonMetadata sets labels and annotations on each object itself, and in no template or selector.
func withCommonMetadata(output *trace.Output, common trace.Value) *trace.Output {
	if !common.Exists() {
		return output
	}
	for i, doc := range output.Objects {
		metadata := maps.Clone(trace.Of(doc).Get("metadata").Map())
		for _, key := range []string{"labels", "annotations"} {
			if pairs := common.Get(key).Map(); len(pairs) > 0 && metadata != nil {
				merged := maps.Clone(pairs)
				maps.Copy(merged, trace.Of(doc).Get("metadata", key).Map())
				maps.Copy(merged, pairs)
				metadata[key] = merged
			}
		}
		object, _ := diag.Keys("metadata").With(doc.Object, metadata).(map[string]any)
		output.Objects[i] = doc.Derive(object, commonMetadata{doc, common})
	}
	return output
}

type commonMetadata struct {
	before *source.Document
	common trace.Value
}

func (c commonMetadata) Trace(q source.Query) source.Trail {
	if len(q.Path) == 3 && q.Path[0].Key == "metadata" && c.common.At(q.Path[1:]).Exists() {
		q.Path = q.Path[1:]
		return c.common.Trace(q)
	}
	return c.before.Trace(q)
}

// postBuild replaces variables. Those that the user gives stand for what only the cluster has.
func (d *deployer) postBuild(output *trace.Output) *trace.Output {
	settings := d.spec.Get("postBuild")
	if !settings.Exists() || output.Faults != nil {
		return output
	}
	set := variables.Given(d.Variables)
	set.IsComplete = true
	for _, reference := range settings.Get("substituteFrom").Items() {
		data := d.dataOf(reference)
		set.IsComplete = set.IsComplete && data != nil
		for name, value := range data {
			if _, isGiven := d.Variables[name]; !isGiven || variables.IsKnown(value.Text()) {
				set.Values[name] = value
			}
		}
	}
	for _, name := range settings.Get("substitute").Keys() {
		set.Values[name] = settings.Get("substitute", name)
	}
	for _, name := range slices.Sorted(maps.Keys(set.Values)) {
		if !variables.IsName(name) {
			at := set.Values[name].Trace(source.Query{Anchor: diag.AtKey})
			return output.Fail(trace.Errorf(at, "Flux refuses %q as the name of a variable", name).WithRepair("use letters, digits and underscores"))
		}
	}
	return substitute(output, set)
}

// dataOf returns the keys of the ConfigMap or Secret that a reference names, or nil if the repository lacks it.
func (d *deployer) dataOf(reference trace.Value) map[string]trace.Value {
	doc := d.find(reference.Get("kind").Text(), d.doc.Namespace(), reference.Get("name").Text())
	if doc == nil {
		return nil
	}
	data := map[string]trace.Value{}
	for _, field := range []string{"data", "stringData"} {
		pairs := trace.Of(doc).Get(field)
		for _, key := range pairs.Keys() {
			value := pairs.Get(key)
			if decoded, err := base64.StdEncoding.DecodeString(value.Text()); err == nil && doc.Kind() == "Secret" && field == "data" {
				value.Data = string(decoded)
			}
			data[key] = value
		}
	}
	return data
}
