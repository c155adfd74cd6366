package fix

import (
	"cmp"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/edit"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

func (r *repairer) repairSchema(root *node) {
	// A CRD that pruned was structural, and declaring more would change what it stores.
	wasStructural := r.legacy && !r.open && isStructural(root.fields)
	r.inlineReferences(root)
	root.walk(r.repairKeywords)
	r.repairStructure(root, wasStructural)
	if r.open {
		r.preserveUnknownFields(root)
	}
	root.walk(r.repairLists)
}

func (r *repairer) repairStructure(n *node, wasStructural bool) {
	if n.has("$ref") {
		return // its target is unknown, so the check after the repair reports it
	}
	if n.isResource() && !n.has("type") {
		r.note(diag.Same, n, "type", "added type: object to %s", n.subject())
		n.fields["type"] = "object"
	}
	r.repairIntOrString(n)
	if !wasStructural {
		r.repairJunctors(n, n, position{unconditional: true})
	}
	r.repairAdditional(n)
	if n.isResource() {
		r.repairResource(n)
	}
	r.addMissingType(n)
	if n.schemaType() == "array" && !n.has(schema.Items) {
		r.note(diag.Same, n, "type", "gave %s items that take any value, since an array needs items", n.subject())
		n.fields[schema.Items] = object{schema.PreserveUnknown: true, "nullable": true}
	}
	if n.is(schema.IntOrString) && n.is(schema.PreserveUnknown) {
		r.note(diag.Same, n, schema.PreserveUnknown, "removed %s from %s, which has no fields", schema.PreserveUnknown, n.subject())
		delete(n.fields, schema.PreserveUnknown)
	}
	for _, below := range n.children() {
		r.repairStructure(below, wasStructural)
	}
}

// keepNull marks as nullable a node that accepted null because it had no type.
// Without that, a CRD that prunes would drop the null.
func (r *repairer) keepNull(n *node) {
	if r.open {
		r.allowNull(n)
	}
}

// allowNull leaves alone a node with an enum, which refuses null, and one whose default replaces it.
func (r *repairer) allowNull(n *node) {
	if !n.has("enum") && !n.has("default") && !n.is("nullable") {
		r.setMarked(n.fields, "nullable")
	}
}

func (r *repairer) addMissingType(n *node) {
	if n.has("type") || n.is(schema.IntOrString) || n.is(schema.PreserveUnknown) {
		if !n.has("type") && !n.is(schema.IntOrString) {
			r.keepNull(n)
		}
		return
	}
	// Objects that an old server took may have any type here, unless an enum says otherwise.
	fromEnum := enumType(list(n.fields["enum"]))
	implied := impliedType(n)
	if fromEnum != "" || implied != "" && !r.open {
		n.fields["type"] = cmp.Or(fromEnum, implied)
		r.note(diag.Same, n, "type", "added type: %s to %s, which its keywords are meant for", n.schemaType(), n.subject())
		return
	}
	r.note(diag.Same, n, "type", "%s has no type, so it now says that it takes any value", n.subject())
	r.allowNull(n)
	r.setMarked(n.fields, schema.PreserveUnknown)
}

// enumType returns "string" if only strings can match the values, or else "".
// The server compares loosely: a number can match a string of one character.
func enumType(values []any) string {
	if len(values) > 0 && !slices.ContainsFunc(values, func(value any) bool { return utf8.RuneCountInString(text(value)) < 2 }) {
		return "string"
	}
	return ""
}

// impliedType returns the one type that a node's keywords are meant for, or "".
func impliedType(n *node) string {
	var types []string
	for schemaType, keywords := range map[string][]string{
		"object": {schema.Properties, schema.AdditionalProperties, "required", "minProperties", "maxProperties", schema.MapType},
		"array":  {schema.Items, "minItems", "maxItems", "uniqueItems", schema.ListType},
		"string": {"pattern", "minLength", "maxLength"},
		"number": {"minimum", "maximum", "multipleOf"},
	} {
		if slices.ContainsFunc(keywords, n.has) {
			types = append(types, schemaType)
		}
	}
	for _, value := range list(n.fields["enum"]) {
		types = append(types, typeOf(value))
	}
	types = slices.Compact(slices.Sorted(slices.Values(types)))
	if len(types) != 1 {
		return ""
	}
	return types[0]
}

// typeOf returns a JSON value's type, or "" for null.
func typeOf(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case int64:
		return "integer"
	case float64:
		return "number"
	case []any:
		return "array"
	case object:
		return "object"
	}
	return ""
}

func (r *repairer) repairAdditional(n *node) {
	const key = schema.AdditionalProperties
	more := n.fields[key]
	isStruct := len(child(n.fields, schema.Properties)) > 0 || n.isResource()
	switch {
	case more == true && (r.open || n.isResource()):
		r.note(diag.Same, n, key, "replaced additionalProperties: true of %s with %s, since the former prunes inside the values", n.subject(), schema.PreserveUnknown)
		n.fields[schema.PreserveUnknown] = true
	case more == nil || more == true || !isStruct:
		return
	case more == false:
		r.note(diag.Same, n, key, "removed additionalProperties: false from %s, since the server prunes undeclared fields and strict validation refuses them", n.subject())
		r.closed[edit.Identify(n.fields)] = true
	default:
		r.note(diag.Loosened, n, key, "the undeclared fields of %s are kept but no longer checked, since additionalProperties cannot stand here", n.subject())
		n.fields[schema.PreserveUnknown] = true
	}
	delete(n.fields, key)
}

// repairResource repairs the fields that the server itself defines.
func (r *repairer) repairResource(n *node) {
	if n.is(schema.Embedded) && len(child(n.fields, schema.Properties)) == 0 && !n.is(schema.PreserveUnknown) {
		r.note(diag.Same, n, schema.Embedded, "the embedded resource %s declares no fields, so it now keeps all", n.subject())
		n.fields[schema.PreserveUnknown] = true
	}
	for _, below := range n.children() {
		wanted := map[string]string{"apiVersion": "string", "kind": "string", "metadata": "object"}[below.name]
		if wanted != "" && !below.has("type") {
			r.note(diag.Same, below, "type", "added type: %s to %s", wanted, below.subject())
			below.fields["type"] = wanted
		}
		if below.name == "metadata" && n.parent == nil {
			r.reduceMetadata(below)
		}
	}
}

func (r *repairer) reduceMetadata(n *node) {
	var removed []string
	effect := diag.Same
	for _, key := range slices.Sorted(maps.Keys(n.fields)) {
		if key != "type" && key != schema.Properties && key != "default" {
			removed = append(removed, key)
			if !slices.Contains(annotationKeys, key) && key != schema.PreserveUnknown {
				effect = diag.Loosened
			}
			delete(n.fields, key)
		}
	}
	properties := child(n.fields, schema.Properties)
	for _, below := range n.children() {
		if below.name != "name" && below.name != "generateName" {
			removed = append(removed, below.name)
			effect = diag.Loosened
			delete(properties, below.name)
		} else if !below.has("type") {
			r.note(diag.Same, below, "type", "added type: string to %s", below.subject())
			below.fields["type"] = "string"
		}
	}
	if _, found := n.fields[schema.Properties]; found && len(properties) == 0 {
		removed = append(removed, schema.Properties)
		delete(n.fields, schema.Properties)
	}
	if len(removed) > 0 {
		r.note(effect, n, "", "removed %s from the schema of metadata, which may limit only name and generateName; the server checks the rest by its own rules", prose.List(removed, "and"))
	}
}

// preserveUnknownFields keeps unknown fields at each level where the old CRD kept them.
func (r *repairer) preserveUnknownFields(root *node) {
	opened := 0
	var visit func(n *node)
	visit = func(n *node) {
		prunes := n.schemaType() == "object" && !n.has(schema.AdditionalProperties) && !n.is(schema.PreserveUnknown)
		if prunes && !r.closed[edit.Identify(n.fields)] {
			r.setMarked(n.fields, schema.PreserveUnknown)
			opened++
		}
		for _, below := range n.children() {
			if !isStandardField(n, below.name) {
				visit(below)
			}
		}
	}
	visit(root)
	if opened > 0 {
		r.note(diag.Same, root, "", "added %s to %s of this schema, since the old CRD kept unknown fields everywhere", schema.PreserveUnknown, prose.Count(opened, "object"))
	}
}
