package kustomize

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	yaml3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A replay is an object with its patches applied, and no transformer. Patches
// move nodes and keep their Line, so each node's Line is the number of its spot.
type replay struct {
	root    *yaml3.Node // nil if the patches cannot be applied again
	base    *writer
	spots   []spot
	removed map[removal]spot
}

// A spot is where a node was written.
type spot struct {
	writer *writer
	rank   int
	value  trace.Value
	// key is the path of the JSON patch operation that named the node's key, if one did.
	key *trace.Value
}

// A removal is a key of the mapping with some Line.
type removal struct {
	parent int
	key    string
}

func newReplay(writers []*writer) (r *replay) {
	r = &replay{base: writers[0], spots: make([]spot, 1), removed: map[removal]spot{}}
	defer useSchema()()
	defer func() {
		// kustomize may crash on an object that its transformers would have completed.
		if recover() != nil {
			r.root = nil
		}
	}()
	for rank, w := range writers {
		at := spot{writer: w, rank: rank, value: w.value()}
		switch {
		case w.role == generator && r.root == nil:
			r.root = &yaml3.Node{Kind: yaml3.MappingNode}
		case w.role == generator:
		case w.role == jsonPatch && r.root != nil:
			for _, operation := range at.value.Items() {
				r.applyOperation(at, operation)
			}
		case r.root == nil && rank == 0:
			r.root = r.node(at)
		case r.root != nil:
			r.merge(at)
		}
	}
	return r
}

// node turns a value into nodes that know their spots.
func (r *replay) node(at spot) *yaml3.Node {
	node := &yaml3.Node{Line: len(r.spots)}
	r.spots = append(r.spots, at)
	child := func(value trace.Value) *yaml3.Node {
		return r.node(spot{writer: at.writer, rank: at.rank, value: value})
	}
	switch data := at.value.Data.(type) {
	case map[string]any:
		node.Kind = yaml3.MappingNode
		for _, key := range slices.Sorted(maps.Keys(data)) {
			node.Content = append(node.Content, keyNode(key), child(at.value.Get(key)))
		}
	case []any:
		node.Kind = yaml3.SequenceNode
		for _, item := range at.value.Items() {
			node.Content = append(node.Content, child(item))
		}
	case nil:
		node.Kind, node.Tag, node.Value = yaml3.ScalarNode, kyaml.NodeTagNull, "null"
	default:
		node.Kind, node.Value = yaml3.ScalarNode, trace.Spell(data)
	}
	return node
}

func keyNode(key string) *yaml3.Node { return &yaml3.Node{Kind: yaml3.ScalarNode, Value: key} }

// merge applies a strategic merge patch with kustomize's own filter.
func (r *replay) merge(at spot) {
	patch := r.node(at)
	// A patch with a target changes neither the type nor the name of its object.
	for _, path := range []diag.Path{diag.Keys("apiVersion"), diag.Keys("kind"), diag.Keys("metadata", "name"), diag.Keys("metadata", "namespace")} {
		kept, parent := nodeAt(r.root, path), nodeAt(patch, path.Parent())
		if parent != nil {
			remove(parent, path[len(path)-1])
		}
		if kept != nil && parent != nil {
			parent.Content = append(parent.Content, keyNode(path.Last()), new(*kept))
		}
	}
	before := keysOf(r.root)
	nulls := nullsOf(patch)
	merged, err := patchstrategicmerge.Filter{Patch: kyaml.NewRNode(patch)}.Filter([]*kyaml.RNode{kyaml.NewRNode(r.root)})
	if err != nil || len(merged) == 0 {
		r.root = nil
		return
	}
	r.root = merged[0].YNode()
	after := keysOf(r.root)
	for key := range before {
		if !after[key] && nulls[key.key] != 0 {
			r.removed[key] = r.spots[nulls[key.key]]
		}
	}
}

func eachEntry(node *yaml3.Node, visit func(parent *yaml3.Node, key string, value *yaml3.Node)) {
	for i, child := range node.Content {
		if node.Kind == yaml3.MappingNode && i%2 == 1 {
			visit(node, node.Content[i-1].Value, child)
		}
		eachEntry(child, visit)
	}
}

func keysOf(root *yaml3.Node) map[removal]bool {
	keys := map[removal]bool{}
	eachEntry(root, func(parent *yaml3.Node, key string, _ *yaml3.Node) { keys[removal{parent.Line, key}] = true })
	return keys
}

// nullsOf returns the spot of each key that a patch sets to null.
func nullsOf(patch *yaml3.Node) map[string]int {
	nulls := map[string]int{}
	eachEntry(patch, func(_ *yaml3.Node, key string, value *yaml3.Node) {
		if value.Tag == kyaml.NodeTagNull {
			nulls[key] = value.Line
		}
	})
	return nulls
}

func remove(parent *yaml3.Node, step diag.Step) {
	i := indexOf(parent, step)
	if i < 0 {
		return
	}
	first := i
	if !step.IsIndex {
		first--
	}
	parent.Content = slices.Delete(parent.Content, first, i+1)
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// follow returns the parent of a JSON pointer's target. It makes up the parents that a transformer would have added.
func (r *replay) follow(pointer string) (parent *yaml3.Node, last diag.Step) {
	tokens := strings.Split(pointer, "/")[1:]
	parent = r.root
	for i, token := range tokens {
		last = diag.Step{Key: pointerEscapes.Replace(token)}
		if parent.Kind == yaml3.SequenceNode {
			index, err := strconv.Atoi(token)
			if err != nil {
				index = len(parent.Content)
			}
			last = diag.Step{Index: index, IsIndex: true}
		}
		if i == len(tokens)-1 {
			return parent, last
		}
		child := childOf(parent, last)
		if child == nil {
			child = &yaml3.Node{Kind: yaml3.MappingNode}
			put(parent, last, child)
		}
		parent = child
	}
	return nil, last
}

func put(parent *yaml3.Node, step diag.Step, node *yaml3.Node) {
	if step.IsIndex {
		parent.Content = slices.Insert(parent.Content, min(max(step.Index, 0), len(parent.Content)), node)
	} else if parent.Kind == yaml3.MappingNode {
		remove(parent, step)
		parent.Content = append(parent.Content, keyNode(step.Key), node)
	}
}

// applyOperation applies one operation of a JSON patch. kustomize's own filter goes through text, and would lose the spots.
func (r *replay) applyOperation(at spot, operation trace.Value) {
	pointer := operation.Get("path")
	at.value, at.key = operation.Get("value"), &pointer
	var node *yaml3.Node
	switch op := operation.Get("op").Text(); op {
	case "add", "replace":
		node = r.node(at)
	case "move", "copy":
		from, step := r.follow(operation.Get("from").Text())
		if from == nil || childOf(from, step) == nil {
			return
		}
		node = kyaml.CopyYNode(childOf(from, step))
		moved := r.spots[node.Line]
		moved.key, node.Line = &pointer, len(r.spots)
		r.spots = append(r.spots, moved)
		if op == "move" {
			r.removed[removal{from.Line, step.Key}] = spot{writer: at.writer, rank: at.rank, value: operation.Get("from")}
			remove(from, step)
		}
	case "test":
		return
	}
	parent, last := r.follow(pointer.Text())
	switch {
	case parent == nil:
		r.root = cmp.Or(node, r.root)
	case node == nil:
		r.removed[removal{parent.Line, last.Key}] = spot{writer: at.writer, rank: at.rank, value: pointer}
		remove(parent, last)
	default:
		if operation.Get("op").Text() == "replace" {
			remove(parent, last)
		}
		put(parent, last, node)
	}
}

// find returns the place of a key or value, unless a transformer wrote it.
func (r *replay) find(q source.Query, object map[string]any) (source.Trail, bool) {
	if r.root == nil {
		return source.Trail{}, false
	}
	written := q.Path
	final, exists := written.In(object)
	for ; !exists; final, exists = written.In(object) {
		written = written.Parent()
	}
	node := nodeAt(r.root, written)
	if node == nil || node.Line == 0 {
		return source.Trail{}, false
	}
	at := r.spots[node.Line]
	if len(written) < len(q.Path) {
		missing := q.Path[len(written):]
		if remover, wasRemoved := r.removed[removal{node.Line, missing[0].Key}]; wasRemoved {
			trail := r.trail(remover, source.Query{})
			trail.IsVerbatim = false
			return trail, true
		}
		q.Path = missing
		return r.trail(at, q), true
	}
	if q.Anchor == diag.AtKey && at.key != nil {
		at.value = *at.key
		trail := r.trail(at, source.Query{})
		trail.IsVerbatim = false
		return trail, true
	}
	q.Path = nil
	return r.trail(at, q), q.Anchor == diag.AtKey || isSame(at.value.Data, final)
}

// isSame reports whether a written value is the final one, apart from what lies in it.
func isSame(written, final any) bool {
	if _, isBoolean := written.(bool); isBoolean && !trace.SameType(written, final) {
		// kustomize reads yes, no, on and off as strings.
		return slices.Contains([]string{"y", "n", "yes", "no", "on", "off"}, strings.ToLower(trace.Spell(final)))
	}
	// kustomize trims a patch, and with it a block string at its end.
	trimmed := func(value any) string { return strings.TrimRight(trace.Spell(value), "\n") }
	return trace.IsScalar(written) == trace.IsScalar(final) && trimmed(written) == trimmed(final)
}

// scalar returns what the documents and patches wrote at a path, or "".
func (r *replay) scalar(path diag.Path) (string, source.Trail) {
	if r.root == nil {
		return "", source.Trail{}
	}
	node := nodeAt(r.root, path)
	if node == nil || node.Line == 0 {
		return "", source.Trail{}
	}
	return r.spots[node.Line].value.Text(), r.trail(r.spots[node.Line], source.Query{})
}

func (r *replay) trail(at spot, q source.Query) source.Trail {
	trail := at.value.Trace(q)
	if at.writer == r.base {
		return trail.Through(placeOf(at.writer.entry), "included here")
	}
	trail.Rank += at.rank + trace.RankOfPatches
	return trail.Through(placeOf(at.writer.entry), "the patch is named here").Through(r.base.value().Trail(), "and applied to this object")
}
