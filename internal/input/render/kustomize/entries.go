package kustomize

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// list returns the entries of a kustomization's list, and then the deployer's.
func (l *layer) list(key string) []trace.Value {
	return slices.Concat(l.value.Get(key).Items(), l.edits[key].Items())
}

// field returns a field of a kustomization, or what the deployer puts in its place.
func (l *layer) field(key string) trace.Value {
	if l.edits[key].Exists() {
		return l.edits[key]
	}
	return l.value.Get(key)
}

func (p *Plan) step(l *layer, at source.Origin, add func(*types.Kustomization)) {
	p.steps = append(p.steps, step{layer: l, at: at, add: add})
}

// local keeps kustomize from taking the name of a file for an address.
func local(name string) string { return "./" + name }

// addEntries adds a kustomization's steps in the order in which kustomize takes them.
func (p *Plan) addEntries(l *layer) {
	p.addHeader(l)
	for _, entry := range slices.Concat(l.list("resources"), l.list("bases")) {
		p.addResource(l, entry, entry.Text())
	}
	p.addConfigurations(l)
	p.addGenerators(l)
	p.addCharts(l)
	p.addPlugins(l, "generators", func(k *types.Kustomization) *[]string { return &k.Generators })
	for _, entry := range l.list("components") {
		p.addComponent(l, entry)
	}
	for _, entry := range l.list("patchesStrategicMerge") {
		p.addOldMergePatch(l, entry)
	}
	for _, entry := range l.list("patches") {
		p.addPatch(l, entry, func(k *types.Kustomization) *[]types.Patch { return &k.Patches })
	}
	p.addNames(l)
	p.addLabels(l)
	for _, entry := range l.list("patchesJson6902") {
		p.addPatch(l, entry, func(k *types.Kustomization) *[]types.Patch { return &k.PatchesJson6902 })
	}
	p.addReplicasAndImages(l)
	p.addReplacements(l)
	p.addPlugins(l, "transformers", func(k *types.Kustomization) *[]string { return &k.Transformers })
	p.addPlugins(l, "validators", func(k *types.Kustomization) *[]string { return &k.Validators })
	for _, entry := range l.list("vars") {
		p.step(l, entry, func(k *types.Kustomization) { k.Vars = append(k.Vars, trace.Decode[types.Var](entry)) })
	}
}

func (p *Plan) addHeader(l *layer) {
	// With a name, kustomize does not call it empty while it has no steps.
	l.header.MetaData = &types.ObjectMeta{Name: "crdsmith"}
	l.header.GeneratorOptions = trace.Decode[*types.GeneratorOptions](l.field("generatorOptions"))
	if entry := l.field("sortOptions"); entry.Exists() {
		p.step(l, entry, func(k *types.Kustomization) { k.SortOptions = trace.Decode[*types.SortOptions](entry) })
	}
	if entry := l.field("buildMetadata"); entry.Exists() {
		p.step(l, entry, func(k *types.Kustomization) { k.BuildMetadata = trace.Decode[[]string](entry) })
	}
	if entry := l.field("openapi"); entry.Exists() {
		p.hasOpenAPI = true
		settings := trace.Decode[map[string]string](entry)
		if name, hasFile := settings["path"]; hasFile {
			p.file(l, entry.Get("path"), name)
			settings["path"] = local(name)
		}
		p.step(l, entry, func(k *types.Kustomization) { k.OpenAPI = settings })
	}
}

func (p *Plan) addGenerated(l *layer) {
	for _, name := range p.Resources {
		p.addResource(l, p.At, name)
	}
	p.addObjects(l, p.At, p.Objects)
}

func (p *Plan) addResource(l *layer, entry source.Origin, written string) {
	written, isAtHand := p.localize(l, entry, written)
	if !isAtHand {
		return
	}
	name, isDir, ok := p.resolve(l, entry, written)
	switch {
	case !ok:
	case isDir:
		p.step(l, entry, func(k *types.Kustomization) { k.Resources = append(k.Resources, local(written)) })
		p.addIncluded(l, name, entry)
	default:
		if file := p.file(l, entry, written); file != nil {
			p.addFile(l, entry, file)
		}
	}
}

func (p *Plan) addComponent(l *layer, entry trace.Value) {
	written, isAtHand := p.localize(l, entry, entry.Text())
	if !isAtHand {
		return
	}
	name, isDir, ok := p.resolve(l, entry, written)
	if ok && !isDir {
		p.fail(trace.Errorf(entry.Trail(), "%s is a file, and a component must be a directory", entry.Text()))
	} else if ok {
		p.step(l, entry, func(k *types.Kustomization) { k.Components = append(k.Components, local(written)) })
		p.addIncluded(l, name, entry)
	}
}

func (p *Plan) addIncluded(l *layer, dir string, entry source.Origin) {
	if included := p.include(dir, entry, nil); included != nil {
		l.includes = append(l.includes, included)
	}
}

func (p *Plan) addConfigurations(l *layer) {
	for _, entry := range l.list("configurations") {
		p.file(l, entry, entry.Text())
		p.step(l, entry, func(k *types.Kustomization) { k.Configurations = append(k.Configurations, local(entry.Text())) })
	}
	for _, entry := range l.list("crds") {
		p.file(l, entry, entry.Text())
		p.step(l, entry, func(k *types.Kustomization) { k.Crds = append(k.Crds, local(entry.Text())) })
	}
}

func (p *Plan) addCharts(l *layer) {
	for _, entry := range l.list("helmChartInflationGenerator") {
		p.fail(trace.Skipf(entry.Trail(), "the chart %s would have to be downloaded", entry.Get("chartName").Text()))
	}
	home := l.value.Get("helmGlobals", "chartHome").Text()
	if home == "" {
		home = types.HelmDefaultHome
	}
	for _, entry := range l.list("helmCharts") {
		name := entry.Get("name").Text()
		dir := path.Join(l.dir, home, name)
		if entry.Get("repo").Exists() && entry.Get("version").Exists() {
			dir = path.Join(l.dir, home, name+"-"+entry.Get("version").Text(), name)
		}
		fault := new(trace.Skipf(entry.Trail(), "the chart %s would have to be downloaded", name))
		if repository := entry.Get("repo").Text(); repository != "" && !p.View.IsFile(path.Join(dir, "Chart.yaml")) {
			var mounted string
			mounted, fault = p.mount(l, entry.Get("name"), remote.ChartIn(repository, name, entry.Get("version").Text()))
			dir = path.Join(l.dir, cmp.Or(mounted, home+"/"+name))
		}
		if p.Inflate == nil || !p.View.IsFile(path.Join(dir, "Chart.yaml")) {
			for _, values := range append(entry.Get("additionalValuesFiles").Items(), entry.Get("valuesFile")) {
				if inTree, isDir, err := p.View.Resolve(path.Join(l.dir, values.Text())); err == nil && !isDir {
					p.output.Files = append(p.output.Files, inTree)
				}
			}
			p.fail(*cmp.Or(fault, new(trace.Skipf(entry.Trail(), "the chart %s cannot be rendered here", name))))
			continue
		}
		chart := p.Inflate(p.View, dir, l.dir, entry)
		p.output.Files, p.output.Warnings = append(p.output.Files, chart.Files...), append(p.output.Warnings, chart.Warnings...)
		p.output.CRDs = append(p.output.CRDs, chart.CRDs...)
		for _, fault := range chart.Faults {
			p.fail(fault)
		}
		p.addObjects(l, entry, chart.Objects)
	}
}

func (p *Plan) addNames(l *layer) {
	for _, name := range []struct {
		key   string
		field func(*types.Kustomization) *string
	}{
		{"namespace", func(k *types.Kustomization) *string { return &k.Namespace }},
		{"namePrefix", func(k *types.Kustomization) *string { return &k.NamePrefix }},
		{"nameSuffix", func(k *types.Kustomization) *string { return &k.NameSuffix }},
	} {
		if entry := l.field(name.key); entry.Exists() {
			l.settings = append(l.settings, setting{value: entry, isPart: name.key != "namespace"})
			p.step(l, entry, func(k *types.Kustomization) { *name.field(k) = entry.Text() })
		}
	}
}

func (p *Plan) addLabels(l *layer) {
	for _, entry := range l.list("labels") {
		l.addPairs(entry.Get("pairs"))
		p.step(l, entry, func(k *types.Kustomization) { k.Labels = append(k.Labels, trace.Decode[types.Label](entry)) })
	}
	for _, common := range []struct {
		key   string
		field func(*types.Kustomization) *map[string]string
	}{
		{"commonLabels", func(k *types.Kustomization) *map[string]string { return &k.CommonLabels }},
		{"commonAnnotations", func(k *types.Kustomization) *map[string]string { return &k.CommonAnnotations }},
	} {
		for _, pairs := range []trace.Value{l.value.Get(common.key), l.edits[common.key]} {
			l.addPairs(pairs)
			for _, key := range pairs.Keys() {
				p.step(l, pairs.Get(key), func(k *types.Kustomization) {
					if *common.field(k) == nil {
						*common.field(k) = map[string]string{}
					}
					(*common.field(k))[key] = pairs.Get(key).Text()
				})
			}
		}
	}
}

func (p *Plan) addReplicasAndImages(l *layer) {
	for _, entry := range l.list("replicas") {
		l.settings = append(l.settings, setting{value: entry.Get("count"), key: "replicas"})
		p.step(l, entry, func(k *types.Kustomization) { k.Replicas = append(k.Replicas, trace.Decode[types.Replica](entry)) })
	}
	for _, entry := range slices.Concat(l.value.Get("images").Items(), l.value.Get("imageTags").Items()) {
		l.addImage(entry)
		p.step(l, entry, func(k *types.Kustomization) { k.Images = append(k.Images, trace.Decode[types.Image](entry)) })
	}
	for _, entry := range l.edits["images"].Items() {
		l.addImage(entry)
		p.step(l, entry, func(k *types.Kustomization) { k.Images = withImage(k.Images, trace.Decode[types.Image](entry)) })
	}
}

// withImage changes the entry of the same name, as Flux and Argo CD do, or adds one.
func withImage(images []types.Image, edit types.Image) []types.Image {
	i := slices.IndexFunc(images, func(image types.Image) bool { return image.Name == edit.Name })
	if i < 0 {
		return append(images, edit)
	}
	if edit.NewName != "" {
		images[i].NewName = edit.NewName
	}
	if edit.NewTag != "" || edit.Digest != "" {
		images[i].NewTag, images[i].Digest = edit.NewTag, edit.Digest
	}
	return images
}

func (p *Plan) addReplacements(l *layer) {
	for _, entry := range l.list("replacements") {
		replacements := []trace.Value{entry}
		if name := entry.Get("path"); name.Exists() {
			replacements = nil
			for _, value := range p.values(l, name, name.Text()) {
				if _, isList := value.Data.([]any); isList {
					replacements = append(replacements, value.Items()...)
				} else {
					replacements = append(replacements, value)
				}
			}
		}
		for _, replacement := range replacements {
			l.replacements = append(l.replacements, replacement)
			p.step(l, replacement, func(k *types.Kustomization) {
				k.Replacements = append(k.Replacements, types.ReplacementField{Replacement: trace.Decode[types.Replacement](replacement)})
			})
		}
	}
}

// values reads the YAML documents of a file that an entry names.
func (p *Plan) values(l *layer, entry source.Origin, written string) []trace.Value {
	file := p.file(l, entry, written)
	if file == nil {
		return nil
	}
	values, fault := trace.Read(file)
	if fault != nil {
		p.fail(*fault)
	}
	return values
}

// isInline tells YAML from a file's name, where an entry may be either.
func isInline(text string) bool {
	return strings.Contains(text, "\n") || strings.HasPrefix(strings.TrimSpace(text), "{")
}
