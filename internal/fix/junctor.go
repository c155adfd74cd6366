package fix

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// typeTest returns checks that only values of the type pass, for junctors,
// which may not name a type. Bounds that cross refuse every value of the type
// that they are about and no other, so their negation accepts just that type.
func typeTest(schemaType string) object {
	only := func(low, high string) object { return object{schema.Not: object{low: int64(1), high: int64(0)}} }
	switch schemaType {
	case "string":
		return only("minLength", "maxLength")
	case "array":
		return only("minItems", "maxItems")
	case "object":
		return only("minProperties", "maxProperties")
	case "number":
		return only("minimum", "maximum")
	case "integer":
		test := only("minimum", "maximum")
		test["multipleOf"] = int64(1)
		return test
	case "boolean":
		return object{"enum": []any{true, false}}
	}
	return never()
}

func never() object { return object{schema.Not: object{}} }

// Keywords that concern only one of the two types, and so can stand beside them both.
var ownKeywords = map[string][]string{
	"string":  {"type", "description", "title", "pattern", "minLength", "maxLength"},
	"integer": {"type", "description", "title", "format", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
}

// repairIntOrString recognises typed alternatives of an integer and a string.
func (r *repairer) repairIntOrString(n *node) {
	canonical := []any{object{"type": "integer"}, object{"type": "string"}}
	if n.has("type") {
		return
	}
	for i, holder := range append([]*node{n}, n.branches(schema.AllOf)...) {
		for _, junctor := range []string{schema.AnyOf, schema.OneOf} {
			isAllowed := i <= 1 && junctor == schema.AnyOf && reflect.DeepEqual(holder.fields[junctor], canonical)
			checks, matches := intOrStringChecks(holder.branches(junctor))
			if !matches || isAllowed && n.is(schema.IntOrString) {
				continue
			}
			r.note(diag.Same, holder, junctor, "wrote the %s of %s as %s, the way a CRD says integer or string", junctor, n.subject(), schema.IntOrString)
			if !n.is(schema.IntOrString) {
				r.keepNull(n)
			}
			if delete(holder.fields, junctor); checks["nullable"] == true {
				n.fields["nullable"] = true
			}
			delete(checks, "nullable")
			n.fields[schema.IntOrString] = true
			if len(checks) > 0 {
				require(n.fields, checks)
			}
		}
	}
}

func intOrStringChecks(branches []*node) (checks object, matches bool) {
	checks = object{}
	var types []string
	for _, branch := range branches {
		if branch.schemaType() == "null" {
			checks["nullable"] = true
			continue
		}
		types = append(types, branch.schemaType())
		for key, value := range branch.fields {
			if !slices.Contains(ownKeywords[branch.schemaType()], key) {
				return nil, false
			}
			if !slices.Contains([]string{"type", "description", "title", "format"}, key) {
				checks[key] = value
			}
		}
	}
	slices.Sort(types)
	return checks, slices.Equal(types, []string{"integer", "string"})
}

// A position says what a branch's checks have to do with the value.
type position struct {
	// certain says that every value passes through the branch, as in allOf.
	certain bool
	// junctor is the outermost one, for messages.
	junctor string
}

// repairJunctors moves out of the junctors of a branch whatever is no check on
// a value. outer is the node, outside all junctors, for the same value.
func (r *repairer) repairJunctors(branch, outer *node, at position) {
	for _, junctor := range junctors {
		inner := position{at.certain && junctor == schema.AllOf, cmp.Or(at.junctor, junctor)}
		branches := branch.branches(junctor)
		if outer.is(schema.IntOrString) && junctor == schema.AnyOf && isAllowedPair(branch, outer) {
			continue
		}
		if common := commonType(branches); at.certain && junctor != schema.Not && common != "" && !outer.has("type") && !outer.is(schema.IntOrString) {
			r.keepNull(outer)
			outer.fields["type"] = common
		}
		before := len(r.repairs)
		for _, b := range branches {
			r.repairBranch(b, outer, inner)
		}
		isEmpty := func(item any) bool { return reflect.DeepEqual(item, object{}) }
		if items := list(branch.fields[junctor]); junctor == schema.AllOf && items != nil && (len(r.repairs) > before || outer.is(schema.IntOrString)) {
			setList(branch.fields, junctor, without(items, isEmpty))
		} else if junctor == schema.AnyOf && slices.ContainsFunc(items, isEmpty) && len(r.repairs) > before {
			delete(branch.fields, junctor)
		}
	}
}

// isAllowedPair recognises the typed alternatives that the server lets stand.
func isAllowedPair(branch, outer *node) bool {
	parts := outer.branches(schema.AllOf)
	inPlace := branch == outer || branch.parent == outer && len(parts) > 0 && reflect.DeepEqual(parts[0].fields, branch.fields)
	return inPlace && reflect.DeepEqual(branch.fields[schema.AnyOf], []any{object{"type": "integer"}, object{"type": "string"}})
}

func commonType(branches []*node) string {
	if len(branches) == 0 || slices.ContainsFunc(branches, func(b *node) bool { return b.schemaType() != branches[0].schemaType() }) {
		return ""
	}
	return branches[0].schemaType()
}

// Keywords that say what a field is, which only the node outside can do.
var (
	annotationKeys = []string{"description", "title", "example", "externalDocs"}
	definitive     = []string{"default", "nullable", schema.PreserveUnknown, schema.Embedded, schema.IntOrString, schema.ListType, schema.ListMapKeys, schema.MapType}
)

func (r *repairer) repairBranch(branch, outer *node, at position) {
	r.moveOut(branch, outer, at)
	r.replaceType(branch, outer, at)
	properties := child(branch.fields, schema.Properties)
	if _, found := properties["metadata"]; found {
		r.note(effectOfRemoving(branch), branch, schema.Properties, "the %s of %s no longer checks metadata, which no junctor may mention", at.junctor, outer.subject())
		delete(properties, "metadata")
	}
	for _, below := range branch.children() {
		belowAt := at
		// Checks on a key of a map cannot be said of all its values.
		belowAt.certain = at.certain && (below.keyword != schema.Properties || child(outer.fields, schema.AdditionalProperties) == nil)
		r.repairBranch(below, r.declare(below, outer, at), belowAt)
	}
	r.repairJunctors(branch, outer, at)
}

// declare returns the node outside for a field or item that a junctor mentions.
func (r *repairer) declare(below, outer *node, at position) *node {
	holder, key := outer.fields, below.keyword
	if values := child(outer.fields, schema.AdditionalProperties); below.keyword == schema.Properties && values != nil && !outer.has(schema.Properties) {
		return &node{values, outer, schema.AdditionalProperties, ""}
	}
	if below.keyword == schema.Properties {
		if outer.fields[schema.AdditionalProperties] == false && !outer.has(schema.Properties) {
			return &node{object{}, outer, below.keyword, below.name} // no value can have the field
		}
		holder, key = ensure(outer.fields, schema.Properties), below.name
	}
	isNew := child(holder, key) == nil
	declared := &node{ensure(holder, key), outer, below.keyword, below.name}
	if isNew {
		r.note(diag.Same, below, "", "declared %s outside the %s, since pruning does not look inside", declared.subject(), at.junctor)
	}
	return declared
}

// effectOfRemoving says what taking a check out of a branch does to the whole.
func effectOfRemoving(branch *node) diag.Effect {
	for ; branch != nil; branch = branch.parent {
		if branch.keyword == schema.Not || branch.keyword == schema.OneOf {
			return diag.Changed
		}
	}
	return diag.Loosened
}

func (r *repairer) moveOut(branch, outer *node, at position) {
	for _, key := range slices.Sorted(maps.Keys(branch.fields)) {
		value := branch.fields[key]
		switch isProse := slices.Contains(annotationKeys, key); {
		case key == schema.Validations && at.certain:
			r.note(diag.Same, branch, key, "moved the rules of %s out of its %s", outer.subject(), at.junctor)
			outer.fields[key] = slices.Concat(list(outer.fields[key]), list(value))
		case key == schema.AdditionalProperties && value != true && at.certain && !outer.has(key) && !outer.has(schema.Properties) && !branch.has(schema.Properties):
			r.note(diag.Same, branch, key, "moved additionalProperties of %s out of its %s", outer.subject(), at.junctor)
			outer.fields[key] = value
		case key == schema.AdditionalProperties && value != true:
			r.note(effectOfRemoving(branch), branch, key, "the %s of %s no longer checks undeclared fields, since a junctor cannot have additionalProperties", at.junctor, outer.subject())
		case key == schema.IntOrString && value == true && !at.certain:
			r.note(diag.Same, branch, key, "wrote %s in the %s of %s as checks on the value", key, at.junctor, outer.subject())
			require(branch.fields, object{schema.AnyOf: []any{typeTest("integer"), typeTest("string")}})
		case (isProse || slices.Contains(definitive, key) && at.certain) && !outer.has(key):
			r.note(diag.Same, branch, key, "moved %s of %s out of its %s, which may only check values", key, outer.subject(), at.junctor)
			outer.fields[key] = value
		case isProse || slices.Contains(definitive, key) || key == schema.AdditionalProperties:
			r.note(diag.Same, branch, key, "removed %s from the %s of %s, where it has no effect and is not allowed", key, at.junctor, outer.subject())
		default:
			continue
		}
		delete(branch.fields, key)
	}
}

func (r *repairer) replaceType(branch, outer *node, at position) {
	wanted, actual := branch.schemaType(), outer.schemaType()
	if wanted == "" {
		return
	}
	delete(branch.fields, "type")
	switch {
	case at.certain && actual == "" && !outer.is(schema.IntOrString) && wanted != "null":
		r.note(diag.Same, branch, "type", "moved the type of %s out of its %s, which may only check values", outer.subject(), at.junctor)
		r.keepNull(outer)
		outer.fields["type"] = wanted
	case wanted == actual || wanted == "number" && actual == "integer":
		r.note(diag.Same, branch, "type", "moved the type of %s out of its %s, which may only check values", outer.subject(), at.junctor)
	default:
		r.note(diag.Same, branch, "type", "wrote type: %s in the %s of %s as checks that only that type passes, since a junctor may not name a type", wanted, at.junctor, outer.subject())
		if wanted == "null" && actual == "" {
			outer.fields["nullable"] = true
		}
		require(branch.fields, typeTest(wanted))
	}
}
