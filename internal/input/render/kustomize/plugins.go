package kustomize

import (
	"maps"
	"path"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// addPlugins adds the entries of generators, transformers or validators. Only built-in ones run.
func (p *Plan) addPlugins(l *layer, key string, list func(*types.Kustomization) *[]string) {
	for _, entry := range l.list(key) {
		for _, config := range p.readConfigs(l, entry) {
			if config.Get("apiVersion").Text() != konfig.BuiltinPluginApiVersion {
				p.fail(trace.Skipf(config.Get("kind").Trail(), "%s is a plugin, and crdsmith runs none", config.Get("kind").Text()))
				continue
			}
			text := string(mustJSON(p.prepareConfig(l, entry, config)))
			p.step(l, config, func(k *types.Kustomization) { *list(k) = append(*list(k), text) })
		}
	}
}

// readConfigs returns the configurations that an entry holds, names, or builds from a directory.
func (p *Plan) readConfigs(l *layer, entry trace.Value) (configs []trace.Value) {
	if isInline(entry.Text()) {
		configs, fault := entry.Parse()
		if fault != nil {
			p.fail(*fault)
		}
		return configs
	}
	name, isDir, ok := p.resolve(l, entry, entry.Text())
	if !ok {
		return nil
	}
	if !isDir {
		return p.values(l, entry, entry.Text())
	}
	if p.depth >= maxConfigDepth {
		p.fail(trace.Errorf(entry.Trail(), "%s includes itself", p.View.Name(name)))
		return nil
	}
	built := NewPlan(Request{View: p.View, Dir: name, At: entry, Unrestricted: p.Unrestricted, IsIgnored: p.IsIgnored, Fetched: p.Fetched, depth: p.depth + 1}).Build()
	p.output.Files = append(p.output.Files, built.Files...)
	for _, fault := range built.Faults {
		p.fail(fault)
	}
	for _, doc := range built.Objects {
		configs = append(configs, trace.Of(doc))
	}
	return configs
}

// maxConfigDepth bounds builds of configurations within each other.
const maxConfigDepth = 4

// prepareConfig returns a configuration in which patches are inline and marked, and all other files are local.
func (p *Plan) prepareConfig(l *layer, entry, config trace.Value) map[string]any {
	prepared := maps.Clone(config.Map())
	switch config.Get("kind").Text() {
	case "PatchTransformer":
		delete(prepared, "path")
		prepared["patch"] = p.markAll(l, entry, p.readPatch(l, config.Get("path"), config.Get("patch")))
	case "PatchJson6902Transformer":
		delete(prepared, "path")
		prepared["jsonOp"] = p.markAll(l, entry, p.readPatch(l, config.Get("path"), config.Get("jsonOp")))
	case "PatchStrategicMergeTransformer":
		var docs []patchDocument
		for _, name := range config.Get("paths").Items() {
			if isInline(name.Text()) {
				docs = append(docs, p.readPatch(l, trace.Value{}, name)...)
			} else {
				docs = append(docs, p.readPatch(l, name, trace.Value{})...)
			}
		}
		delete(prepared, "paths")
		prepared["patches"] = p.markAll(l, entry, append(docs, p.readPatch(l, trace.Value{}, config.Get("patches"))...))
	case "HelmChartInflationGenerator":
		p.fail(trace.Skipf(config.Get("kind").Trail(), "HelmChartInflationGenerator runs a program"))
	case "ConfigMapGenerator", "SecretGenerator":
		args := p.readGenerator(l, config)
		delete(prepared, "env")
		prepared["envs"], prepared["files"], prepared["options"] = args.EnvSources, args.FileSources, args.Options
	case "ReplacementTransformer":
		for _, replacement := range config.Get("replacements").Items() {
			if name := replacement.Get("path"); name.Exists() {
				p.localFile(l, name)
			} else {
				l.replacements = append(l.replacements, replacement)
			}
		}
	default:
		if name := config.Get("targetFilePath"); name.Exists() {
			p.localFile(l, name)
		}
		l.addConfig(config)
	}
	return prepared
}

// localFile makes sure that kustomize can read a file by the name that is written.
func (p *Plan) localFile(l *layer, name trace.Value) {
	if remoteEntry.MatchString(name.Text()) || path.IsAbs(name.Text()) {
		p.fail(trace.Skipf(name.Trail(), "%s is no file of the repository", remote.Redact(name.Text())))
		return
	}
	p.file(l, name, name.Text())
}

// markAll returns the documents of a patch as one text.
func (p *Plan) markAll(l *layer, entry source.Origin, docs []patchDocument) (text string) {
	for _, doc := range docs {
		if operations, isList := doc.value.Data.([]any); isList {
			w := p.addWriter(&writer{role: jsonPatch, layer: l, entry: entry, value: func() trace.Value { return doc.value }})
			marker := map[string]any{"op": "add", "path": "/" + w.marker(), "value": "x"}
			return string(mustJSON(append([]any{marker}, operations...)))
		}
		_, marked := p.markPatch(l, entry, doc)
		if text != "" {
			text += "\n---\n"
		}
		text += marked
	}
	return text
}
