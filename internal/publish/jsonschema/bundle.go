package jsonschema

import (
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/crdsmith/crdsmith/internal/publish"
)

// Below this size, sharing a schema saves less than the references cost.
const minSharedBytes = 200

// A bundle becomes all.json. CRDs repeat much, such as pod templates, so it
// holds each distinct schema once.
type bundle struct {
	node
	names       map[string]string // of definitions, by content
	apiVersions map[groupKind][]any
	kinds       []groupKind
}

type groupKind struct{ group, kind string }

func newBundle() *bundle {
	return &bundle{
		node: node{
			Schema: draft07, Title: "Custom resources",
			Definitions: map[string]*node{objectMetaName: objectMeta()},
		},
		names: map[string]string{}, apiVersions: map[groupKind][]any{},
	}
}

// add keeps and changes root, so the caller must not use it afterwards.
func (b *bundle) add(kind publish.Kind, root *node) {
	name := kind.Group + "_" + kind.Kind + "_" + kind.Name
	b.shareBelow(root)
	b.Definitions[name] = root
	b.choose(&node{Enum: []any{kind.APIVersion()}}, kind.Kind, ref(name))
	key := groupKind{kind.Group, kind.Kind}
	if b.apiVersions[key] == nil {
		b.kinds = append(b.kinds, key)
	}
	b.apiVersions[key] = append(b.apiVersions[key], kind.APIVersion())
}

// choose applies a schema to some documents. Those that nothing chooses pass,
// so that all.json can cover a repository that holds other YAML too.
func (b *bundle) choose(apiVersion *node, kind string, then *node) {
	b.AllOf = append(b.AllOf, &node{Then: then, If: &node{
		Type: types{"object"}, Required: []string{"apiVersion", "kind"},
		Properties: map[string]*node{"apiVersion": apiVersion, "kind": {Enum: []any{kind}}},
	}})
}

func (b *bundle) shareBelow(n *node) {
	for _, name := range slices.Sorted(maps.Keys(n.Properties)) {
		n.Properties[name] = b.share(n.Properties[name])
	}
	if n.Items != nil {
		n.Items = b.share(n.Items)
	}
	if n.Others != nil && n.Others.values != nil {
		n.Others.values = b.share(n.Others.values)
	}
}

func (b *bundle) share(n *node) *node {
	b.shareBelow(n)
	content, err := compact(n)
	if err != nil || len(content) < minSharedBytes { // encode reports the error
		return n
	}
	name, found := b.names[string(content)]
	if !found {
		name = "s" + strconv.Itoa(len(b.names))
		b.names[string(content)] = name
		b.Definitions[name] = n
	}
	return ref(name)
}

func (b *bundle) encode() ([]byte, error) {
	for _, key := range b.kinds {
		inGroup := &node{Type: types{"string"}, Pattern: "^" + regexp.QuoteMeta(key.group) + "/"}
		b.choose(inGroup, key.kind, &node{Properties: map[string]*node{"apiVersion": {Enum: b.apiVersions[key]}}})
	}
	text, err := compact(b.node)
	return append(text, '\n'), err
}
