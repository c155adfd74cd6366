package fix

import (
	"cmp"
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// A sample is a value from an example.
type sample struct {
	value any
	doc   *source.Document
	path  diag.Path
}

func (s sample) below(step diag.Step, value any) sample {
	return sample{value, s.doc, s.path.Join(diag.Path{step})}
}

// prune closes what fix has opened, wherever the schema declares something.
func (r *repairer) prune(root rootSchema) {
	spec := child(r.crd, "spec")
	// Without a webhook an object is stored and served as it is in every version, and each one prunes it.
	converts := child(spec, "conversion")["strategy"] == "Webhook"
	var samples []sample
	for _, doc := range r.Examples {
		group, version := doc.GroupVersion()
		serves := func(v object) bool { return v["name"] == version || v["version"] == version }
		isOfKind := group == spec["group"] && doc.Kind() == child(spec, "names")["kind"]
		if isOfKind && (!converts || slices.ContainsFunc(root.versions, serves)) {
			samples = append(samples, sample{doc.Object, doc, nil})
		}
	}
	hasStatus := slices.ContainsFunc(append(root.versions, spec), func(v object) bool { return child(v, "subresources")["status"] != nil })
	if hasStatus && r.canClose(root.node, samples) && child(root.fields, schema.Properties)["status"] == nil {
		r.note(diag.Same, root.node, "", "declared status, which the status subresource would otherwise lose")
		child(root.fields, schema.Properties)["status"] = object{"type": "object", schema.PreserveUnknown: true}
	}
	if closed := r.tighten(root.node, samples); closed > 0 {
		r.note(diag.Tightened, root.node, "", "%s of this schema now drop the fields that they do not declare", prose.Count(closed, "object"))
	}
}

// isStandardField recognises the fields that the server defines for every object.
func isStandardField(n *node, name string) bool {
	return n.isResource() && (name == "apiVersion" || name == "kind" || name == "metadata")
}

// canClose reports whether fix opened the node, and it declares enough to prune by.
func (r *repairer) canClose(n *node, samples []sample) bool {
	schemaType := cmp.Or(n.schemaType(), impliedType(n))
	declares := schemaType != ""
	switch schemaType {
	case "object":
		declares = n.has(schema.AdditionalProperties) || slices.ContainsFunc(n.children(), func(below *node) bool { return !isStandardField(n, below.name) })
	case "array":
		declares = n.has(schema.Items)
	}
	// A type that is only implied must not refuse an example.
	contradicts := func(s sample) bool {
		actual := typeOf(s.value)
		return !n.has("type") && actual != "" && actual != schemaType && (actual != "integer" || schemaType != "number")
	}
	return r.isMarked(n, schema.PreserveUnknown) && declares && !slices.ContainsFunc(samples, contradicts)
}

// tighten returns how many objects it closed.
func (r *repairer) tighten(n *node, samples []sample) (closed int) {
	if r.canClose(n, samples) {
		if !n.has("type") {
			n.fields["type"] = impliedType(n)
			r.note(diag.Tightened, n, "", "%s must now have the type %s, which its keywords are meant for", n.subject(), n.schemaType())
		}
		r.clearMarked(n, schema.PreserveUnknown)
		if n.schemaType() == "object" && !n.has(schema.AdditionalProperties) {
			r.declareUsed(n, samples)
			closed++
		}
	}
	isNull := func(s sample) bool { return s.value == nil }
	if r.isMarked(n, "nullable") && !n.is(schema.PreserveUnknown) && !slices.ContainsFunc(samples, isNull) {
		r.note(diag.Tightened, n, "nullable", "%s can no longer be null", n.subject())
		r.clearMarked(n, "nullable")
	}
	for _, below := range n.children() {
		closed += r.tighten(below, samplesOf(below, samples))
	}
	return closed
}

// samplesOf returns the values that a node describes, given those of its parent.
func samplesOf(n *node, parents []sample) (samples []sample) {
	for _, parent := range parents {
		fields, _ := parent.value.(object)
		switch value, found := fields[n.name]; {
		case n.keyword == schema.Items:
			for i, item := range list(parent.value) {
				samples = append(samples, parent.below(diag.Step{Index: i, IsIndex: true}, item))
			}
		case n.keyword == schema.AdditionalProperties:
			for _, key := range slices.Sorted(maps.Keys(fields)) {
				samples = append(samples, parent.below(diag.Step{Key: key}, fields[key]))
			}
		case found:
			samples = append(samples, parent.below(diag.Step{Key: n.name}, value))
		}
	}
	return samples
}

// declareUsed declares the fields that the node requires or that examples use.
func (r *repairer) declareUsed(n *node, samples []sample) {
	properties := child(n.fields, schema.Properties)
	declared := slices.Collect(maps.Keys(properties))
	names := map[string]bool{}
	for _, s := range samples {
		fields, _ := s.value.(object)
		for name := range fields {
			names[name] = true
		}
	}
	n.walkOwnChecks(func(checks *node) {
		for _, name := range list(checks.fields["required"]) {
			names[text(name)] = true
		}
	})
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if properties[name] != nil || isStandardField(n, name) {
			continue
		}
		field := &node{object{}, n, schema.Properties, name}
		uses := samplesOf(field, samples)
		properties[name] = describe(uses)
		if len(uses) == 0 {
			r.note(diag.Same, n, "required", "declared %s, which is required and would be pruned", field.subject())
			continue
		}
		position := uses[0].doc.Locate(uses[0].path, diag.AtKey)
		hint := ""
		if similar, found := prose.Closest(name, declared); found {
			hint = "; it may be a typo for " + similar
		}
		r.note(diag.Kept, n, "", "declared %s, because %s:%d uses it%s", field.subject(), uses[0].doc.Chunk.File.Name, position.Line, hint)
	}
}

// walkOwnChecks visits a node and the branches of junctors that check the same value.
func (n *node) walkOwnChecks(visit func(*node)) {
	visit(n)
	for _, junctor := range junctors {
		for _, branch := range n.branches(junctor) {
			branch.walkOwnChecks(visit)
		}
	}
}

// describe returns a schema that keeps all the samples whole. It looks no
// deeper than their type, since the keys of an object may be data.
func describe(samples []sample) object {
	types := map[string]bool{}
	for _, s := range samples {
		types[typeOf(s.value)] = true
	}
	described := object{}
	if types[""] {
		described["nullable"] = true
	}
	delete(types, "")
	if len(types) == 1 {
		described["type"] = slices.Collect(maps.Keys(types))[0]
	}
	switch described["type"] {
	case nil, "object":
		described[schema.PreserveUnknown] = true
	case "array":
		described[schema.Items] = object{schema.PreserveUnknown: true}
	}
	return described
}
