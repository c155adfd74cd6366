package fix

import (
	"fmt"
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/edit"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

type object = map[string]any

// A repairer works on one CRD.
type repairer struct {
	Options
	editor *edit.Editor
	doc    *source.Document
	crd    object

	// legacy says that the CRD was written for v1beta1, so that a server may
	// hold objects that were validated by v1beta1's rules.
	legacy bool
	// open says that the CRD kept unknown fields, and so must go on keeping them.
	open bool

	// closed holds the nodes that said additionalProperties: false.
	closed map[edit.Identity]bool

	repairs []diag.Repair
}

func (r *repairer) run(broken bool) {
	spec := child(r.crd, "spec")
	if spec == nil {
		return
	}
	r.readMarks()
	if broken {
		r.legacy = r.isV1beta1() || hasV1beta1Layout(spec)
		r.open = spec["preserveUnknownFields"] == true || r.legacy && spec["preserveUnknownFields"] != false
		r.dropClusterState()
		if !r.Target.Lacks(release.V1) || !r.isV1beta1() {
			r.toV1(spec)
		}
		r.addMissingSchemas(spec)
		for _, root := range r.schemas() {
			r.repairSchema(root.node)
		}
		r.turnOnPruning(spec)
		r.fitTarget(spec)
	}
	if r.Prune {
		for _, root := range r.schemas() {
			r.prune(root)
		}
	}
	r.writeMarks()
}

// note records a repair at the key of a map, or as near to it as the file goes.
func (r *repairer) note(effect diag.Effect, at *node, key, format string, args ...any) {
	repair := diag.Repair{
		File:    r.doc.Chunk.File.Name,
		Line:    r.doc.Line(),
		Column:  1,
		Effect:  effect,
		Message: fmt.Sprintf(format, args...),
	}
	for ; at != nil; at, key = at.parent, "" {
		if line, column, found := r.editor.Position(at.fields, key); found {
			repair.Line, repair.Column = line, column
			break
		}
	}
	r.repairs = append(r.repairs, repair)
}

// in wraps a map outside the schemas as a node, so that a note can point at it.
func in(fields object) *node { return &node{fields: fields} }

// A node is a schema in the CRD's value.
type node struct {
	fields  object
	parent  *node
	keyword string // under which the parent holds it
	name    string // of a property
}

func (n *node) has(key string) bool { return n.fields[key] != nil }

func (n *node) is(key string) bool { return n.fields[key] == true }

func (n *node) schemaType() string { return text(n.fields["type"]) }

// subject names the field that the node describes.
func (n *node) subject() string { return schema.Split(n.path()).Subject }

func (n *node) path() diag.Path {
	switch {
	case n.parent == nil:
		return nil
	case n.keyword == schema.Properties:
		return n.parent.path().Key(n.keyword, n.name)
	case schema.IsJunctor(n.keyword) && n.keyword != schema.Not:
		return n.parent.path().Key(n.keyword).Index(0)
	}
	return n.parent.path().Key(n.keyword)
}

// children returns the nodes of the fields, items and map values.
func (n *node) children() (children []*node) {
	properties := child(n.fields, schema.Properties)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if fields := child(properties, name); fields != nil {
			children = append(children, &node{fields, n, schema.Properties, name})
		}
	}
	for _, keyword := range []string{schema.Items, schema.AdditionalProperties} {
		if fields := child(n.fields, keyword); fields != nil {
			children = append(children, &node{fields, n, keyword, ""})
		}
	}
	return children
}

var junctors = []string{schema.AllOf, schema.AnyOf, schema.OneOf, schema.Not}

// branches returns the alternatives or parts of a junctor.
func (n *node) branches(junctor string) (branches []*node) {
	for _, fields := range append(objects(n.fields[junctor]), child(n.fields, junctor)) {
		if fields != nil {
			branches = append(branches, &node{fields, n, junctor, ""})
		}
	}
	return branches
}

// walk visits a node and then, as they are after the visit, all those below it.
func (n *node) walk(visit func(*node)) {
	visit(n)
	below := n.children()
	for _, junctor := range junctors {
		below = append(below, n.branches(junctor)...)
	}
	for _, next := range below {
		next.walk(visit)
	}
}

// isResource reports whether the node describes a whole Kubernetes object.
func (n *node) isResource() bool { return n.parent == nil || n.is(schema.Embedded) }

func (n *node) isRequired() bool {
	return n.keyword == schema.Properties && slices.Contains(list(n.parent.fields["required"]), any(n.name))
}

// A rootSchema is a schema with the versions that it serves.
type rootSchema struct {
	*node
	versions []object // or v1beta1's spec, which stands for all
}

func (r *repairer) schemas() (roots []rootSchema) {
	spec := child(r.crd, "spec")
	versions := objects(spec["versions"])
	if fields := child(child(spec, "validation"), "openAPIV3Schema"); fields != nil {
		roots = append(roots, rootSchema{in(fields), append(versions, spec)})
	}
	for _, version := range versions {
		if fields := child(child(version, "schema"), "openAPIV3Schema"); fields != nil {
			roots = append(roots, rootSchema{in(fields), []object{version}})
		}
	}
	return roots
}

func child(parent object, key string) object {
	fields, _ := parent[key].(object)
	return fields
}

// ensure returns the map at a key, which it makes if there is none.
func ensure(parent object, key string) object {
	if child(parent, key) == nil {
		parent[key] = object{}
	}
	return child(parent, key)
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}

func objects(value any) (found []object) {
	for _, item := range list(value) {
		if fields, isMap := item.(object); isMap {
			found = append(found, fields)
		}
	}
	return found
}

func text(value any) string {
	s, _ := value.(string)
	return s
}

// setList stores a list, or removes the key if it is empty.
func setList(parent object, key string, items []any) {
	parent[key] = items
	if len(items) == 0 {
		delete(parent, key)
	}
}

// without returns a new list, since the editor knows the old one by its identity.
func without(items []any, unwanted func(any) bool) []any {
	if !slices.ContainsFunc(items, unwanted) {
		return items
	}
	return slices.DeleteFunc(slices.Clone(items), unwanted)
}

func with(items []any, item any) []any { return append(slices.Clip(items), item) }
