package render

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render/helm"
	"github.com/crdsmith/crdsmith/internal/input/render/kustomize"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/render/variables"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

func (d *deployer) fluxHelmRelease() []*root {
	chart, byReference := d.spec.Get("chart", "spec"), d.spec.Get("chartRef")
	if byReference.Get("kind").Text() == "HelmChart" {
		chart = d.specOf(byReference)
	}
	written, reference := chart.Get("chart"), chart.Get("sourceRef")
	if byReference.Exists() && !reference.Exists() {
		written, reference = trace.Made(".", byReference), byReference
	}
	if !reference.Exists() {
		return nil
	}
	dir := "."
	build := func(root *root, view *tree.View) *trace.Output {
		output := d.helm(d.fluxRelease(view, dir, chart), &root.render)
		for _, renderer := range d.spec.Get("postRenderers").Items() {
			output = d.postRender(output, renderer.Get("kustomize"))
		}
		return withCommonMetadata(output, d.spec.Get("commonMetadata"))
	}
	switch kind, spec := reference.Get("kind").Text(), d.specOf(reference); {
	case kind == "HelmRepository" && spec.Get("url").Exists():
		request := remote.ChartIn(spec.Get("url").Text(), written.Text(), chart.Get("version").Text())
		request.IsPlain = spec.Get("insecure").IsTrue()
		return []*root{d.fetchedChart(diag.Flux, request, written, build)}
	case kind == "OCIRepository" && spec.Get("url").Exists():
		request, _ := fluxRequest(kind, spec)
		request.Kind = remote.Chart
		return []*root{d.fetchedChart(diag.Flux, request, spec.Get("url"), build)}
	}
	dir = inSource(written.Text())
	view, fault := d.fluxFiles(reference, dir)
	if fault != nil && !d.specOf(reference).Exists() {
		return []*root{d.failing(diag.Flux, d.doc.Origin(), *fault)}
	}
	if kind := reference.Get("kind").Text(); fault != nil || kind != "GitRepository" && kind != "ExternalArtifact" || whyUnknown(written) != nil {
		return []*root{d.remoteChart()}
	}
	if _, _, err := view.Resolve(path.Join(dir, helm.FileName)); err != nil {
		return []*root{d.failing(diag.Flux, dir, missingChart(view, written, err))}
	}
	inTree, _, _ := view.Resolve(dir)
	return []*root{d.root(diag.Flux, inTree, func(root *root) *trace.Output { return build(root, view) })}
}

func missingChart(view *tree.View, written trace.Value, err error) diag.Finding {
	if view.IsDir(inSource(written.Text())) {
		return trace.Warningf(written.Trail(), "%s has no %s", written.Text(), helm.FileName)
	}
	return missingPath(view, written, err)
}

func (d *deployer) fluxRelease(view *tree.View, dir string, chart trace.Value) *helmRelease {
	release := &helmRelease{view: view, dir: dir, mayHaveVariables: d.doc.Rendered != nil && len(d.doc.Rendered.Unknown) > 0}
	release.at = d.spec.Get("values").Trace(source.Query{Anchor: diag.AtKey})
	release.Name, release.Namespace = d.doc.Name(), d.doc.Namespace()
	if target := d.spec.Get("targetNamespace").Text(); target != "" {
		release.Name, release.Namespace = target+"-"+release.Name, target
	}
	release.Name = shortened(cmp.Or(d.spec.Get("releaseName").Text(), release.Name))
	release.SkipCRDs = d.spec.Get("install", "crds").Text() == "Skip" || d.spec.Get("install", "skipCRDs").IsTrue()
	release.SkipSchema = d.spec.Get("install", "disableSchemaValidation").IsTrue()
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
			release.mayHaveVariables = true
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

// shortened makes a release's name fit Helm's limit, as Flux does.
func shortened(name string) string {
	const longest, digits = 53, 12
	if len(name) <= longest {
		return name
	}
	return fmt.Sprintf("%s-%x", name[:longest-digits-1], sha256.Sum256([]byte(name)))[:longest]
}

func (d *deployer) postRender(output *trace.Output, settings trace.Value) *trace.Output {
	if output.Faults != nil || !settings.Exists() {
		return output
	}
	edits := map[string]trace.Value{"patches": settings.Get("patches"), "images": settings.Get("images")}
	patched := d.kustomize(kustomize.Request{View: d.view, Dir: ".", At: settings, IsGenerated: true, Objects: output.Objects, Edits: edits})
	patched.Files, patched.Warnings = output.Files, slices.Concat(output.Warnings, patched.Warnings)
	return patched
}
