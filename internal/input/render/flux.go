package render

import (
	"cmp"
	"encoding/base64"
	"maps"
	"path"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/helm"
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
	view := d.fluxSource(reference, dir)
	if view == nil {
		fault := trace.Skipf(reference.Get("name").Trail(), "the %s %s would have to be downloaded", reference.Get("kind").Text(), reference.Get("name").Text())
		return []*root{d.failing(diag.Flux, dir, fault)}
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

func (d *deployer) fluxHelmRelease() []*root {
	chart := d.spec.Get("chart", "spec")
	written, reference := chart.Get("chart"), chart.Get("sourceRef")
	if byReference := d.spec.Get("chartRef"); byReference.Get("kind").Text() == "ExternalArtifact" {
		written, reference = trace.Made(".", byReference), byReference
	} else if !byReference.Exists() && !reference.Exists() {
		return nil
	}
	dir := inSource(written.Text())
	var view *tree.View
	if kind := reference.Get("kind").Text(); kind == "GitRepository" || kind == "ExternalArtifact" {
		view = d.fluxSource(reference, dir)
	}
	if view == nil || whyUnknown(written) != nil {
		return []*root{d.remoteChart()}
	}
	if _, _, err := view.Resolve(path.Join(dir, helm.FileName)); err != nil {
		return []*root{d.failing(diag.Flux, dir, missingChart(view, written, err))}
	}
	inTree, _, _ := view.Resolve(dir)
	return []*root{d.root(diag.Flux, inTree, func(root *root) *trace.Output {
		output := d.helm(d.fluxRelease(view, dir), &root.render)
		for _, renderer := range d.spec.Get("postRenderers").Items() {
			output = d.postRender(output, renderer.Get("kustomize"))
		}
		return withCommonMetadata(output, d.spec.Get("commonMetadata"))
	})}
}

func missingChart(view *tree.View, written trace.Value, err error) diag.Finding {
	if view.IsDir(inSource(written.Text())) {
		return trace.Warningf(written.Trail(), "%s has no %s", written.Text(), helm.FileName)
	}
	return missingPath(view, written, err)
}

func (d *deployer) fluxRelease(view *tree.View, dir string) *helmRelease {
	release := &helmRelease{view: view, dir: dir}
	release.Name, release.Namespace = d.doc.Name(), d.doc.Namespace()
	if target := d.spec.Get("targetNamespace").Text(); target != "" {
		release.Name, release.Namespace = target+"-"+release.Name, target
	}
	release.Name = cmp.Or(d.spec.Get("releaseName").Text(), release.Name)
	release.SkipCRDs = d.spec.Get("install", "crds").Text() == "Skip" || d.spec.Get("install", "skipCRDs").IsTrue()
	release.SkipSchema = d.spec.Get("install", "disableSchemaValidation").IsTrue()
	chart := d.spec.Get("chart", "spec")
	for _, name := range chart.Get("valuesFiles").Items() {
		if view.IsFile(inSource(name.Text())) || !chart.Get("ignoreMissingValuesFiles").IsTrue() {
			release.addFile(view, inSource(name.Text()), name)
		}
	}
	// A value with a targetPath wins even over the inline values.
	var single []helm.Values
	for _, reference := range d.spec.Get("valuesFrom").Items() {
		value, found := d.dataOf(reference)[cmp.Or(reference.Get("valuesKey").Text(), "values.yaml")]
		target := reference.Get("targetPath").Text()
		switch isKnown := found && !variables.IsEncrypted(value.Text()); {
		case !found && reference.Get("optional").IsTrue():
		case !isKnown && target != "":
			single = append(single, helm.Values{Value: trace.Made("${UNKNOWN}", reference), Name: target, IsString: true})
		case !isKnown:
			release.add(nil, new(trace.Skipf(reference.Get("name").Trail(), "the values in the %s %s are encrypted, or not in the repository",
				reference.Get("kind").Text(), reference.Get("name").Text())))
		case target != "":
			single = append(single, helm.Values{Value: value, Name: target})
		default:
			release.add(helm.ParseValues(value))
		}
	}
	release.addInline(d.spec.Get("values"))
	release.add(single, nil)
	return release
}

func (d *deployer) postRender(output *trace.Output, settings trace.Value) *trace.Output {
	if output.Faults != nil || !settings.Exists() {
		return output
	}
	edits := map[string]trace.Value{"patches": settings.Get("patches"), "images": settings.Get("images")}
	patched := d.kustomize(kustomize.Request{View: d.view, Dir: ".", At: settings, IsGenerated: true, Objects: output.Objects, Edits: edits})
	patched.Files = output.Files
	return patched
}
