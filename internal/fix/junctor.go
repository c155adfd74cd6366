package fix

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// typeTest returns checks that only values of the type pass. Junctors need it,
// since they may not name a type. A minimum above the maximum refuses every value
// of the bounds' type and ignores the rest, so its negation accepts just that type.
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

// typeSpecificKeywords have no effect on values of the other type, so they can
// move from an alternative to the int-or-string node itself.
var typeSpecificKeywords = map[string][]string{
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
			// The server allows this anyOf on the node, and in the first part of its allOf.
			isAllowed := i <= 1 && junctor == schema.AnyOf && reflect.DeepEqual(holder.fields[junctor], canonical)
			checks, matches := intOrStringChecks(holder.branches(junctor))
			if !matches || isAllowed && n.is(schema.IntOrString) {
				continue
			}
			r.note(diag.Same, holder, junctor, "wrote the %s of %s as %s, the way a CRD says integer or string", junctor, n.subject(), schema.IntOrString)
			if !n.is(schema.IntOrString) {
				r.keepNull(n)
			}
			delete(holder.fields, junctor)
			if checks["nullable"] == true {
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
			if !slices.Contains(typeSpecificKeywords[branch.schemaType()], key) {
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

// A position says where among the junctors a branch lies.
type position struct {
	// unconditional says that the branch applies to every value, as in allOf.
	unconditional bool
	// junctor is the outermost one, for messages.
	junctor string
}

// repairJunctors moves out of the junctors of a branch whatever is no check on
// a value. outer is the node, outside all junctors, for the same value.
func (r *repairer) repairJunctors(branch, outer *node, at position) {
	for _, junctor := range junctors {
		inner := position{at.unconditional && junctor == schema.AllOf, cmp.Or(at.junctor, junctor)}
		branches := branch.branches(junctor)
		if outer.is(schema.IntOrString) && junctor == schema.AnyOf && isIntOrStringAnyOf(branch, outer) {
			continue
		}
		common := commonType(branches)
		impliesType := at.unconditional && junctor != schema.Not && common != ""
		isUntyped := !outer.has("type") && !outer.is(schema.IntOrString)
		if impliesType && isUntyped {
			r.keepNull(outer)
			outer.fields["type"] = common
		}
		before := len(r.repairs)
		for _, b := range branches {
			r.repairBranch(b, outer, inner)
		}
		isEmpty := func(item any) bool { return reflect.DeepEqual(item, object{}) }
		items := list(branch.fields[junctor])
		repaired := len(r.repairs) > before
		if junctor == schema.AllOf && items != nil && (repaired || outer.is(schema.IntOrString)) {
			setList(branch.fields, junctor, without(items, isEmpty))
		} else if junctor == schema.AnyOf && slices.ContainsFunc(items, isEmpty) && repaired {
			// Every value passes an empty alternative.
			delete(branch.fields, junctor)
		}
	}
}

// isIntOrStringAnyOf recognises the one place where the server allows types in a
// junctor: the anyOf of integer and string.
func isIntOrStringAnyOf(branch, outer *node) bool {
	parts := outer.branches(schema.AllOf)
	isFirstPart := branch.parent == outer && len(parts) > 0 && reflect.DeepEqual(parts[0].fields, branch.fields)
	inPlace := branch == outer || isFirstPart
	return inPlace && reflect.DeepEqual(branch.fields[schema.AnyOf], []any{object{"type": "integer"}, object{"type": "string"}})
}

func commonType(branches []*node) string {
	if len(branches) == 0 || slices.ContainsFunc(branches, func(b *node) bool { return b.schemaType() != branches[0].schemaType() }) {
		return ""
	}
	return branches[0].schemaType()
}

// Keywords that describe or define a field. They are not allowed inside a junctor.
var (
	annotationKeys = []string{"description", "title", "example", "externalDocs"}
	definingKeys   = []string{"default", "nullable", schema.PreserveUnknown, schema.Embedded, schema.IntOrString, schema.ListType, schema.ListMapKeys, schema.MapType}
)

func (r *repairer) repairBranch(branch, outer *node, at position) {
	r.keepRefusingNull(branch, outer, at)
	r.moveOut(branch, outer, at)
	r.replaceType(branch, outer, at)
	properties := child(branch.fields, schema.Properties)
	if _, found := properties["metadata"]; found {
		r.note(effectOfRemoving(branch), branch, schema.Properties, "the %s of %s no longer checks metadata, which no junctor may mention", at.junctor, outer.subject())
		delete(properties, "metadata")
	}
	for _, below := range branch.children() {
		belowAt := at
		// A check on one key of a map does not hold for all its values.
		belowAt.unconditional = at.unconditional && (below.keyword != schema.Properties || child(outer.fields, schema.AdditionalProperties) == nil)
		r.repairBranch(below, r.declare(below, outer, at), belowAt)
	}
	r.repairJunctors(branch, outer, at)
}

// keepRefusingNull makes up for the type that a field or item loses inside a
// oneOf or not. There a null that no longer fails can make the whole fail.
func (r *repairer) keepRefusingNull(branch, outer *node, at position) {
	refusesNull := branch.has("type") && !branch.is("nullable") && !branch.has("enum")
	isUntyped := !outer.has("type") && !outer.is(schema.IntOrString)
	storesNull := r.open && !outer.has("enum") && (isUntyped || outer.is("nullable"))
	if !refusesNull || !storesNull || effectOfRemoving(branch) != diag.Changed {
		return
	}
	switch branch.keyword {
	case schema.Properties:
		// The server checks a null against type and enum only, so nothing else passes this.
		isNull := object{"required": []any{branch.name}, schema.Properties: object{branch.name: never()}}
		require(branch.parent.fields, object{schema.Not: isNull})
	case schema.Items:
		r.note(diag.Changed, branch, "type", "the %s no longer refuses a null as %s, since a junctor may not name a type", at.junctor, outer.subject())
	}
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
		holder = ensure(outer.fields, schema.Properties)
		key = below.name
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
		isAnnotation := slices.Contains(annotationKeys, key)
		limitsUndeclared := key == schema.AdditionalProperties && value != true
		declaresFields := outer.has(schema.Properties) || branch.has(schema.Properties)
		switch {
		case key == schema.Validations && at.unconditional:
			r.note(diag.Same, branch, key, "moved the rules of %s out of its %s", outer.subject(), at.junctor)
			outer.fields[key] = slices.Concat(list(outer.fields[key]), list(value))
		case limitsUndeclared && at.unconditional && !outer.has(key) && !declaresFields:
			r.note(diag.Same, branch, key, "moved additionalProperties of %s out of its %s", outer.subject(), at.junctor)
			outer.fields[key] = value
		case limitsUndeclared:
			r.note(effectOfRemoving(branch), branch, key, "the %s of %s no longer checks undeclared fields, since a junctor cannot have additionalProperties", at.junctor, outer.subject())
		case key == schema.IntOrString && value == true && !at.unconditional:
			r.note(diag.Same, branch, key, "wrote %s in the %s of %s as checks on the value", key, at.junctor, outer.subject())
			require(branch.fields, object{schema.AnyOf: []any{typeTest("integer"), typeTest("string")}})
		case (isAnnotation || slices.Contains(definingKeys, key) && at.unconditional) && !outer.has(key):
			r.note(diag.Same, branch, key, "moved %s of %s out of its %s, which may only check values", key, outer.subject(), at.junctor)
			outer.fields[key] = value
		case isAnnotation || slices.Contains(definingKeys, key) || key == schema.AdditionalProperties:
			r.note(diag.Same, branch, key, "removed %s from the %s of %s, where it has no effect and is not allowed", key, at.junctor, outer.subject())
		default:
			continue
		}
		delete(branch.fields, key)
	}
}

func (r *repairer) replaceType(branch, outer *node, at position) {
	wanted := branch.schemaType()
	actual := outer.schemaType()
	if wanted == "" {
		return
	}
	delete(branch.fields, "type")
	switch {
	case at.unconditional && actual == "" && !outer.is(schema.IntOrString) && wanted != "null":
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
