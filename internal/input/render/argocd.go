package render

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render/helm"
	"github.com/crdsmith/crdsmith/internal/input/render/kustomize"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

func (d *deployer) application() (roots []*root) {
	sources := d.spec.Get("sources").Items()
	if len(sources) == 0 {
		sources = []trace.Value{d.spec.Get("source")}
	}
	for _, s := range sources {
		if s.Get("chart").Exists() {
			roots = append(roots, d.argoChart(s))
		} else if s.Get("path").Exists() {
			roots = append(roots, d.argoSource(s))
		}
	}
	return roots
}

func (d *deployer) argoChart(s trace.Value) *root {
	repository := s.Get("repoURL").Text()
	if !strings.Contains(repository, "://") {
		repository = "oci://" + repository
	}
	request := remote.ChartIn(repository, s.Get("chart").Text(), s.Get("targetRevision").Text())
	return d.fetchedChart(diag.ArgoCD, request, s.Get("chart"), func(root *root, view *tree.View) *trace.Output {
		return d.helm(d.argoRelease(view, ".", s), &root.render)
	})
}

// argoFiles returns the files of a source, in which a path is wanted, or the reason why there are none.
func (d *deployer) argoFiles(s trace.Value, name string) (*tree.View, *diag.Finding) {
	address := s.Get("repoURL")
	request := remote.Request{Kind: remote.Git, URL: address.Text(), Version: s.Get("targetRevision").Text()}
	if strings.HasPrefix(request.URL, "oci://") {
		request.Kind = remote.Artifact
	}
	if request.Kind == remote.Git && d.isThisRepository(request.URL, name) {
		base, _ := d.baseOf(name)
		return d.Tree.View(base), nil
	}
	if request.URL == "" {
		return nil, new(trace.Skipf(s.Trail(), "this source has no repoURL"))
	}
	base, fault := d.fetched(request, address.Trail())
	return d.Tree.View(base), fault
}

func (d *deployer) argoSource(s trace.Value) *root {
	written := s.Get("path")
	dir := inSource(written.Text())
	if fault := whyUnknown(written); fault != nil {
		return d.failing(diag.ArgoCD, dir, *fault)
	}
	view, fault := d.argoFiles(s, dir)
	if fault != nil {
		return d.failing(diag.ArgoCD, dir, *fault)
	}
	inTree, isDir, err := view.Resolve(dir)
	if err != nil || !isDir {
		return d.failing(diag.ArgoCD, dir, missingPath(view, written, err))
	}
	return d.root(diag.ArgoCD, inTree, func(root *root) *trace.Output {
		// A source names its tool, or else its files do.
		names := func(tool string) bool { return !isBlank(s.Get(tool).Data) }
		isUnnamed := !names("directory") && !names("kustomize")
		switch {
		case s.Get("plugin").Exists():
			output := failed(trace.Skipf(s.Get("plugin").Trail(), "a plugin renders %s, and crdsmith runs none", written.Text()))
			for _, entry := range view.Files(dir) {
				output.Files = append(output.Files, entry.InTree)
			}
			return output
		case names("helm") || isUnnamed && view.IsFile(path.Join(dir, helm.FileName)):
			return d.helm(d.argoRelease(view, dir, s), &root.render)
		case names("kustomize") || isUnnamed && kustomize.FileIn(view, dir) != "":
			return d.kustomize(kustomize.Request{View: view, Dir: dir, At: written, Edits: argoEdits(s.Get("kustomize"))})
		}
		return argoDirectory(view, dir, s)
	})
}

// isBlank reports whether a value sets nothing, as {recurse: false} does. Argo CD drops such a block.
func isBlank(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(child any) bool { return !isBlank(child) })
	case []any:
		return len(value) == 0
	}
	return value == nil || value == false || value == ""
}

// buildVariables writes the variables of Argo CD's build environment in the form that counts as unknown.
var buildVariables = strings.NewReplacer("$ARGOCD_", "${ARGOCD}_")

func argoEdits(settings trace.Value) map[string]trace.Value {
	settings.Data = trace.MapStrings(settings.Data, buildVariables.Replace)
	edits := map[string]trace.Value{}
	for _, key := range []string{"namePrefix", "nameSuffix", "namespace", "commonAnnotations", "patches", "components"} {
		edits[key] = settings.Get(key)
	}
	if labels := settings.Get("commonLabels"); settings.Get("labelWithoutSelector").IsTrue() {
		entry := map[string]any{"pairs": labels.Data, "includeTemplates": settings.Get("labelIncludeTemplates").IsTrue()}
		edits["labels"] = trace.Made([]any{entry}, labels)
	} else {
		edits["commonLabels"] = labels
	}
	var images, replicas []trace.Value
	for _, entry := range settings.Get("images").Items() {
		images = append(images, trace.Made(imageEdit(entry.Text()), entry))
	}
	for _, entry := range settings.Get("replicas").Items() {
		// Argo CD also takes the count as a string.
		count, _ := strconv.ParseInt(entry.Get("count").Text(), 10, 64)
		replicas = append(replicas, trace.Made(map[string]any{"name": entry.Get("name").Data, "count": count}, entry.Get("count")))
	}
	edits["images"], edits["replicas"] = trace.List(images), trace.List(replicas)
	return edits
}

// imageEdit reads [NAME=]IMAGE[:TAG][@DIGEST], as "kustomize edit set image" does.
func imageEdit(text string) map[string]any {
	name, image, isRenamed := strings.Cut(text, "=")
	if !isRenamed {
		image = text
	}
	edit := map[string]any{}
	image, edit["digest"], _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		image, edit["newTag"] = image[:colon], image[colon+1:]
	}
	edit["name"] = image
	if isRenamed {
		edit["name"], edit["newName"] = name, image
	}
	return edit
}

func (d *deployer) argoRelease(view *tree.View, dir string, s trace.Value) *helmRelease {
	settings := s.Get("helm")
	release := &helmRelease{view: view, dir: dir, mayHaveVariables: strings.Contains(fmt.Sprint(settings.Get("parameters").Data), "ARGOCD_")}
	release.Name = cmp.Or(settings.Get("releaseName").Text(), d.doc.Name())
	release.Namespace = cmp.Or(settings.Get("namespace").Text(), d.spec.Get("destination", "namespace").Text())
	release.SkipCRDs, release.SkipSchema = settings.Get("skipCrds").IsTrue(), settings.Get("skipSchemaValidation").IsTrue()
	release.at = settings.Trace(source.Query{Anchor: diag.AtKey})
	release.addAPIs(settings.Get("apiVersions"))
	for _, written := range settings.Get("valueFiles").Items() {
		switch view, name := d.argoFile(view, dir, written.Text()); {
		case view == nil:
			release.add(nil, new(trace.Skipf(written.Trail(), "these values are not in the repository")))
		case strings.ContainsAny(name, "*?["):
			above, _ := doublestar.SplitPattern(name)
			for _, entry := range view.Files(above) {
				if doublestar.MatchUnvalidated(name, entry.Path) {
					release.addFile(view, entry.Path, written)
				}
			}
		case view.IsFile(name) || !settings.Get("ignoreMissingValueFiles").IsTrue():
			release.addFile(view, name, written)
		}
	}
	if object := settings.Get("valuesObject"); object.Exists() {
		release.addInline(object)
	} else {
		release.add(helm.ParseValues(settings.Get("values")))
	}
	for _, parameter := range settings.Get("parameters").Items() {
		value := parameter.Get("value")
		if !strings.HasPrefix(value.Text(), "{") {
			value.Data = commas.Replace(buildVariables.Replace(value.Text()))
		}
		release.Values = append(release.Values, helm.Values{Value: value, Name: parameter.Get("name").Text(), IsString: parameter.Get("forceString").IsTrue()})
	}
	for _, parameter := range settings.Get("fileParameters").Items() {
		view, name := d.argoFile(view, dir, parameter.Get("path").Text())
		if view == nil {
			release.add(nil, new(trace.Skipf(parameter.Get("path").Trail(), "this file is not in the repository")))
		} else if file, err := view.File(name); err != nil {
			release.add(nil, new(trace.Unreadable(parameter.Get("path").Trail(), parameter.Get("path").Text(), err)))
		} else {
			text := trace.New(specials.Replace(string(file.Data)), trace.Fixed(file.Start))
			release.Values = append(release.Values, helm.Values{Value: text, Name: parameter.Get("name").Text(), IsString: true})
		}
	}
	return release
}

var (
	// commas keeps a parameter one value, as Argo CD does.
	commas   = strings.NewReplacer(`\,`, `\,`, ",", `\,`)
	specials = strings.NewReplacer(`\`, `\\`, ",", `\,`, "{", `\{`)
)

// argoFile returns the place of a file that a Helm source names. The view is nil if that is not at hand.
func (d *deployer) argoFile(view *tree.View, dir, written string) (*tree.View, string) {
	reference, rest, _ := strings.Cut(written, "/")
	for _, other := range d.spec.Get("sources").Items() {
		if other.Get("ref").Exists() && reference == "$"+other.Get("ref").Text() {
			view, fault := d.argoFiles(other, inSource(rest))
			if fault != nil {
				return nil, ""
			}
			return view, inSource(rest)
		}
	}
	if strings.Contains(written, "://") || strings.Contains(written, "$") {
		return nil, ""
	}
	if path.IsAbs(written) {
		dir = "."
	}
	return view, path.Join(dir, written)
}

// argoDirectory returns the objects of plain files.
func argoDirectory(view *tree.View, dir string, s trace.Value) *trace.Output {
	settings, output := s.Get("directory"), &trace.Output{}
	entries := view.List(dir)
	if settings.Get("recurse").IsTrue() {
		entries = view.Files(dir)
	}
	// In Argo CD's patterns, * also matches a slash.
	matches := func(pattern trace.Value, name string) bool {
		return doublestar.MatchUnvalidated(strings.ReplaceAll(pattern.Text(), "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	}
	for _, entry := range entries {
		name, _ := tree.Below(dir, entry.Path)
		isIncluded := settings.Get("include").Text() == "" || matches(settings.Get("include"), name)
		if entry.IsDir || !isIncluded || matches(settings.Get("exclude"), name) {
			continue
		}
		switch path.Ext(name) {
		case ".jsonnet":
			output.Warnings = append(output.Warnings, trace.Skipf(s.Get("path").Trail(), "%s is Jsonnet", view.Name(entry.Path)))
		case ".yaml", ".yml", ".json":
			addManifests(output, view, entry, s.Get("path"))
		}
	}
	if output.Faults != nil {
		output.Objects = nil
	} else if len(output.Objects) == 0 && len(output.Warnings) > 0 {
		output.Faults, output.Warnings = output.Warnings, nil
	}
	return output
}

func addManifests(output *trace.Output, view *tree.View, entry tree.Entry, at trace.Value) {
	file, err := view.File(entry.Path)
	if err != nil {
		output.Fail(trace.Unreadable(at.Trail(), view.Name(entry.Path), err))
		return
	}
	if bytes.Contains(file.Data, []byte("+argocd:skip-file-rendering")) {
		output.Files = append(output.Files, file.InTree)
		return
	}
	// Argo CD passes over a file that it cannot read, unless it looks like a manifest.
	lacks := func(key string) bool { return !bytes.Contains(file.Data, []byte(key)) }
	if slices.ContainsFunc([]string{"apiVersion", "kind", "metadata"}, lacks) {
		return
	}
	output.Files = append(output.Files, file.InTree)
	number := 0
	for _, chunk := range file.Chunks() {
		for _, doc := range chunk.Decode() {
			if doc.EndsFile {
				output.Fail(*trace.InFile(doc, doc.Findings[0]))
				return
			}
			output.Objects = append(output.Objects, doc.AsRendered(number))
			number++
		}
	}
}
