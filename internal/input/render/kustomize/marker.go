package kustomize

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	yaml3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A writer is a document, a generator or a patch. Each leaves its marker on the objects that it touches.
type writer struct {
	id    int
	role  role
	layer *layer
	entry source.Origin // of the kustomization, which names it
	// value returns its content.
	value func() trace.Value
	// doc is set for a resource: its place, and the faults in its text.
	doc *source.Document
	// target is the name that a patch selects by, if it must match something.
	target trace.Value
	// data has the keys of a generator.
	data map[string]trace.Value
}

type role int

const (
	resource role = iota
	generator
	mergePatch
	jsonPatch
)

const markerPrefix = "crdsmith-writer-"

func (w *writer) marker() string { return markerPrefix + strconv.Itoa(w.id) }

func (p *Plan) addWriter(w *writer) *writer {
	w.id = len(p.writers)
	p.writers = append(p.writers, w)
	return w
}

// takeMarkers removes the markers from an object, and returns their writers in order.
func (p *Plan) takeMarkers(object map[string]any) (writers []*writer) {
	take := func(fields map[string]any) {
		for key := range fields {
			number, isMarker := strings.CutPrefix(key, markerPrefix)
			if id, err := strconv.Atoi(number); isMarker && err == nil && id >= 0 && id < len(p.writers) {
				writers = append(writers, p.writers[id])
				delete(fields, key)
			}
		}
	}
	take(object)
	// A generator can set only labels and annotations.
	metadata, _ := object["metadata"].(map[string]any)
	if annotations, _ := metadata["annotations"].(map[string]any); len(annotations) > 0 {
		take(annotations)
		if len(annotations) == 0 {
			delete(metadata, "annotations")
		}
	}
	slices.SortFunc(writers, func(a, b *writer) int { return a.id - b.id })
	return writers
}

// addFile adds a step for each document of a file of resources.
func (p *Plan) addFile(l *layer, entry source.Origin, file *tree.File) {
	number := 0
	for _, chunk := range file.Chunks() {
		docs := chunk.Decode()
		if len(docs) == 0 {
			continue
		}
		markers := map[*yaml3.Node]string{}
		for _, doc := range docs {
			if fault := whyUnusable(doc); fault != nil {
				p.fail(*fault)
				return
			}
			home := doc.Derive(doc.Object, doc)
			home.Rendered.Document = number
			number++
			w := p.addWriter(&writer{role: resource, layer: l, entry: entry, doc: home, value: func() trace.Value { return trace.Of(doc) }})
			markers[nodeAt(chunk.Syntax(), doc.InList())] = w.marker()
			if isLocalConfig(doc.Object) {
				p.mayDrop = true
			}
		}
		p.addText(l, docs[0], withMarkers(chunk.Text, markers))
		p.steps[len(p.steps)-1].explain = func() *diag.Finding { return explainDocuments(docs) }
	}
}

// whyUnusable returns what kustomize refuses in a resource, of all that kubectl does.
func whyUnusable(doc *source.Document) *diag.Finding {
	fault := diag.FirstError(doc.Findings)
	isEmptyObject := doc.Object != nil && len(doc.Object) == 0
	// kustomize needs no apiVersion. The object's own check reports that.
	if fault == nil || doc.Kind() != "" || isEmptyObject {
		return nil
	}
	return trace.InFile(doc, *fault)
}

// explainDocuments returns the fault in the text that made kustomize fail, if it has one.
func explainDocuments(docs []*source.Document) *diag.Finding {
	for _, doc := range docs {
		for _, finding := range doc.Findings {
			if finding.Rule == diag.DuplicateKey {
				finding.Message = fmt.Sprintf("%s is set twice, which kustomize refuses", finding.Path)
				return trace.InFile(doc, finding)
			}
		}
		if doc.Name() == "" {
			return trace.InFile(doc, diag.Errorf(diag.RenderFault, diag.Keys("metadata", "name"), "kustomize needs a metadata.name, even beside generateName"))
		}
	}
	return nil
}

func isLocalConfig(object map[string]any) bool {
	_, found := diag.Keys("metadata", "annotations", konfig.IgnoredByKustomizeAnnotation).In(object)
	return found
}

// addObjects adds objects that another tool rendered.
func (p *Plan) addObjects(l *layer, entry source.Origin, docs []*source.Document) {
	for _, doc := range docs {
		if fault := diag.FirstError(doc.Findings); fault != nil {
			p.fail(doc.Result([]diag.Finding{*fault}).Findings[0])
			return
		}
		w := p.addWriter(&writer{role: resource, layer: l, entry: entry, doc: doc, value: func() trace.Value { return trace.Of(doc) }})
		p.addText(l, doc, markedJSON(doc.Object, w.marker()))
	}
}

// addText adds a resource from memory.
func (p *Plan) addText(l *layer, at source.Origin, text []byte) {
	name := fmt.Sprintf("%s%d.yaml", markerPrefix, len(p.marked))
	p.marked[name] = text
	p.step(l, at, func(k *types.Kustomization) { k.Resources = append(k.Resources, name) })
}

func markedJSON(object map[string]any, marker string) []byte {
	marked := map[string]any{marker: "x"}
	for key, value := range object {
		marked[key] = value
	}
	text, _ := source.EncodeYAML(marked) // JSON values always encode
	return text
}

func mustJSON(value any) []byte {
	text, _ := json.Marshal(value) // JSON values always encode
	return text
}

// nodeAt returns the node that is written at a path, or nil.
func nodeAt(node *yaml3.Node, path diag.Path) *yaml3.Node {
	for _, step := range path {
		if node == nil {
			return nil
		}
		node = childOf(node, step)
	}
	return node
}

func childOf(node *yaml3.Node, step diag.Step) *yaml3.Node {
	if i := indexOf(node, step); i >= 0 {
		return node.Content[i]
	}
	return nil
}

// indexOf returns where the value of a key, or an item, lies in a node's content, or -1.
func indexOf(node *yaml3.Node, step diag.Step) int {
	if step.IsIndex && node.Kind == yaml3.SequenceNode && step.Index >= 0 && step.Index < len(node.Content) {
		return step.Index
	}
	if !step.IsIndex && node.Kind == yaml3.MappingNode {
		for i := 0; i+1 < len(node.Content); i += 2 {
			if node.Content[i].Value == step.Key {
				return i + 1
			}
		}
	}
	return -1
}

// withMarkers writes a marker before the first key of each mapping. The rest
// of the text stays as it is, since kustomize reads some scalars otherwise than kubectl.
func withMarkers(text []byte, markers map[*yaml3.Node]string) []byte {
	type insertion struct {
		line, column int
		text         string
	}
	var insertions []insertion
	for mapping, marker := range markers {
		if mapping == nil || mapping.Kind != yaml3.MappingNode || len(mapping.Content) == 0 {
			continue
		}
		first := mapping.Content[0]
		next := insertion{first.Line, first.Column, marker + ": x\n" + strings.Repeat(" ", first.Column-1)}
		if mapping.Style&yaml3.FlowStyle != 0 {
			next.text = `"` + marker + `": "x", `
		}
		insertions = append(insertions, next)
	}
	slices.SortFunc(insertions, func(a, b insertion) int {
		if a.line != b.line {
			return a.line - b.line
		}
		return a.column - b.column
	})
	marked := make([]byte, 0, len(text)+len(insertions)*32)
	line, column := 1, 1
	for _, next := range insertions {
		for ; line < next.line; line, column = line+1, 1 {
			end := bytes.IndexByte(text, '\n') + 1
			marked, text = append(marked, text[:end]...), text[end:]
		}
		for ; column < next.column; column++ {
			_, size := utf8.DecodeRune(text)
			marked, text = append(marked, text[:size]...), text[size:]
		}
		marked = append(marked, next.text...)
	}
	return append(marked, text...)
}
