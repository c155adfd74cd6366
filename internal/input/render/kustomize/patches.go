package kustomize

import (
	"bytes"
	"slices"

	yaml3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A patchDocument is one YAML document of a patch.
type patchDocument struct {
	value trace.Value
	chunk *source.Chunk
}

// readPatch reads a patch from the file that an entry names, or else from a string.
func (p *Plan) readPatch(l *layer, name, inline trace.Value) (docs []patchDocument) {
	var values []trace.Value
	var fault *diag.Finding
	file := tree.NewFile("", "", []byte(inline.Text()))
	if name.Text() != "" {
		file = p.file(l, name, name.Text())
		if file == nil {
			return nil
		}
		values, fault = trace.Read(file)
	} else {
		values, fault = inline.Parse()
	}
	if fault != nil {
		p.fail(*fault)
		return nil
	}
	chunks := slices.DeleteFunc(slices.Clone(file.Chunks()), trace.IsEmpty)
	for i := range min(len(values), len(chunks)) {
		docs = append(docs, patchDocument{values[i], chunks[i]})
		p.mayDrop = p.mayDrop || bytes.Contains(chunks[i].Text, []byte("$patch"))
	}
	return docs
}

// markPatch returns a strategic merge patch with its marker.
func (p *Plan) markPatch(l *layer, entry source.Origin, doc patchDocument) (*writer, string) {
	w := p.addWriter(&writer{role: mergePatch, layer: l, entry: entry, value: func() trace.Value { return doc.value }})
	return w, string(withMarkers(doc.chunk.Text, map[*yaml3.Node]string{doc.chunk.Syntax(): w.marker()}))
}

func (p *Plan) addOldMergePatch(l *layer, entry trace.Value) {
	name, inline := entry, trace.Value{}
	if isInline(entry.Text()) {
		name, inline = inline, name
	}
	for _, doc := range p.readPatch(l, name, inline) {
		_, text := p.markPatch(l, entry, doc)
		p.step(l, targetOf(doc), func(k *types.Kustomization) {
			k.PatchesStrategicMerge = append(k.PatchesStrategicMerge, types.PatchStrategicMerge(text))
		})
		p.explainAsPatch(doc)
	}
}

// targetOf returns what a patch without a selector finds its object by.
func targetOf(doc patchDocument) trace.Value { return doc.value.Get("metadata", "name") }

// explainAsPatch lets the last step fail at a key that its patch sets twice.
func (p *Plan) explainAsPatch(doc patchDocument) {
	p.steps[len(p.steps)-1].explain = func() *diag.Finding {
		written := doc.value.Trail().Doc
		if written == nil {
			return nil
		}
		docs := slices.DeleteFunc(written.Chunk.Decode(), func(d *source.Document) bool { return d.Name() == "" })
		return explainDocuments(docs)
	}
}

// addPatch adds an entry of patches or patchesJson6902.
func (p *Plan) addPatch(l *layer, entry trace.Value, list func(*types.Kustomization) *[]types.Patch) {
	settings := trace.Decode[types.Patch](entry)
	add := func(at source.Origin, text string) {
		p.step(l, at, func(k *types.Kustomization) {
			*list(k) = append(*list(k), types.Patch{Patch: text, Target: settings.Target, Options: settings.Options})
		})
	}
	if (settings.Path == "") == (settings.Patch == "") {
		p.fail(trace.Errorf(entry.Trail(), "a patch needs either path or patch"))
		return
	}
	docs := p.readPatch(l, entry.Get("path"), entry.Get("patch"))
	if len(docs) > 1 && settings.Target != nil {
		p.fail(trace.Errorf(entry.Get("target").Trail(), "a patch with a target must be one document").WithRepair("give each document an entry of its own"))
		return
	}
	for _, doc := range docs {
		if _, isList := doc.value.Data.([]any); isList {
			p.addJSONPatch(l, entry, doc, list)
			continue
		}
		w, text := p.markPatch(l, entry, doc)
		w.target = entry.Get("target", "name")
		if settings.Target != nil {
			add(doc.value, text)
		} else {
			add(targetOf(doc), text)
		}
		p.explainAsPatch(doc)
	}
}

// addJSONPatch adds one step for the marker and one for each operation, which all grow the same patch.
func (p *Plan) addJSONPatch(l *layer, entry trace.Value, doc patchDocument, list func(*types.Kustomization) *[]types.Patch) {
	settings := trace.Decode[types.Patch](entry)
	if settings.Target == nil {
		p.fail(trace.Errorf(entry.Trail(), "a JSON patch needs a target"))
		return
	}
	w := p.addWriter(&writer{role: jsonPatch, layer: l, entry: entry, target: entry.Get("target", "name"), value: func() trace.Value { return doc.value }})
	marker := mustJSON(map[string]any{"op": "add", "path": "/" + w.marker(), "value": "x"})
	p.step(l, entry, func(k *types.Kustomization) {
		*list(k) = append(*list(k), types.Patch{Patch: "[" + string(marker) + "]", Target: settings.Target, Options: settings.Options})
	})
	for _, operation := range doc.value.Items() {
		p.step(l, operation.Get("path"), func(k *types.Kustomization) {
			last := &(*list(k))[len(*list(k))-1]
			last.Patch = last.Patch[:len(last.Patch)-len("]")] + "," + string(mustJSON(operation.Data)) + "]"
		})
	}
}
