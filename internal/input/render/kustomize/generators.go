package kustomize

import (
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

func (p *Plan) addGenerators(l *layer) {
	options := l.field("generatorOptions")
	l.addPairs(options.Get("labels"))
	l.addPairs(options.Get("annotations"))
	for _, entry := range l.list("configMapGenerator") {
		args := types.ConfigMapArgs{GeneratorArgs: p.readGenerator(l, entry)}
		p.step(l, entry, func(k *types.Kustomization) { k.ConfigMapGenerator = append(k.ConfigMapGenerator, args) })
	}
	for _, entry := range l.list("secretGenerator") {
		args := types.SecretArgs{GeneratorArgs: p.readGenerator(l, entry), Type: entry.Get("type").Text()}
		p.step(l, entry, func(k *types.Kustomization) { k.SecretGenerator = append(k.SecretGenerator, args) })
	}
}

// readGenerator returns a generator's arguments with its marker, and notes where each key comes from.
func (p *Plan) readGenerator(l *layer, entry trace.Value) types.GeneratorArgs {
	args := trace.Decode[types.GeneratorArgs](entry)
	w := p.addWriter(&writer{role: generator, layer: l, entry: entry, data: map[string]trace.Value{}, value: func() trace.Value { return entry }})
	args.EnvSource, args.EnvSources, args.FileSources = "", nil, nil
	for _, env := range append(entry.Get("envs").Items(), entry.Get("env")) {
		if !env.Exists() {
			continue
		}
		if file := p.file(l, env, env.Text()); file != nil {
			args.EnvSources = append(args.EnvSources, local(env.Text()))
			noteLines(w, file)
		}
	}
	for _, literal := range entry.Get("literals").Items() {
		key, _, _ := strings.Cut(literal.Text(), "=")
		w.data[key] = trace.Made(nil, literal)
	}
	for _, named := range entry.Get("files").Items() {
		key, name, hasKey := strings.Cut(named.Text(), "=")
		if !hasKey {
			key, name = path.Base(key), key
		}
		if file := p.file(l, named, name); file != nil {
			args.FileSources = append(args.FileSources, key+"="+local(name))
			w.data[key] = trace.New(nil, trace.Fixed(func() source.Trail {
				trail := file.Start()
				trail.Whole = file.File
				return trail
			}))
		}
	}
	if args.Options == nil {
		args.Options = &types.GeneratorOptions{}
	}
	if args.Options.Annotations == nil {
		args.Options.Annotations = map[string]string{}
	}
	l.addPairs(entry.Get("options", "labels"))
	l.addPairs(entry.Get("options", "annotations"))
	args.Options.Annotations[w.marker()] = "x"
	return args
}

// noteLines notes the line of each key in a file of KEY=VALUE lines.
func noteLines(w *writer, file *tree.File) {
	number := 0
	for line := range strings.Lines(string(file.Data)) {
		number++
		if key, _, isPair := strings.Cut(line, "="); isPair {
			at := number
			w.data[strings.TrimLeft(key, " \t\ufeff")] = trace.New(nil, trace.Fixed(func() source.Trail {
				return source.Trail{File: file.Name, Position: source.PositionIn(file.Data, at, len(key)+len("=")+1)}
			}))
		}
	}
}

// traceGenerated returns the place of a part of a generated object, if this generator wrote it.
func (w *writer) traceGenerated(q source.Query) (source.Trail, bool) {
	entry := w.value()
	switch {
	case len(q.Path) == 2 && (q.Path[0].Key == "data" || q.Path[0].Key == "binaryData"):
		value, found := w.data[q.Path[1].Key]
		return value.Trail(), found
	case len(q.Path) == 2 && q.Path[0].Key == "metadata" && entry.Get(q.Path[1].Key).Exists():
		trail := entry.Get(q.Path[1].Key).Trail()
		trail.IsVerbatim = false // a name gets a hash
		return trail, true
	case len(q.Path) == 1 && q.Path[0].Key == "type":
		return entry.Get("type").Trail(), entry.Get("type").Exists()
	}
	return source.Trail{}, false
}
