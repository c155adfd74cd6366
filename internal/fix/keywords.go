package fix

import (
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// uncheckedKeywords are keywords of JSON Schema that check nothing, and that CRDs lack.
var uncheckedKeywords = []string{"$schema", "$id", "id", "$comment", "examples", "readOnly", "writeOnly", "deprecated"}

// repairKeywords respells what JSON Schema says in ways that CRDs do not have.
func (r *repairer) repairKeywords(n *node) {
	for name, property := range child(n.fields, schema.Properties) {
		if property == nil || property == true {
			child(n.fields, schema.Properties)[name] = object{}
		}
	}
	for _, key := range uncheckedKeywords {
		if _, found := n.fields[key]; found {
			r.note(diag.Same, n, key, "removed %s from %s: it checks nothing, and CRDs do not have it", key, n.subject())
			delete(n.fields, key)
		}
	}
	if value, found := n.fields["const"]; found && !n.has("enum") {
		if r.legacy {
			r.note(diag.Tightened, n, "const", "%s must now be %s: wrote const as an enum, and v1beta1 ignored const", n.subject(), prose.Value(value))
		} else {
			r.note(diag.Same, n, "const", "wrote the const of %s as an enum of one value", n.subject())
		}
		n.fields["enum"] = []any{value}
		delete(n.fields, "const")
	}
	r.repairType(n)
	r.repairExclusiveBound(n, "exclusiveMinimum", "minimum", 1)
	r.repairExclusiveBound(n, "exclusiveMaximum", "maximum", -1)
	if required, isFlag := n.fields["required"].(bool); isFlag && n.keyword == schema.Properties {
		r.note(diag.Same, n, "required", "moved required: %v of %s to its parent's list", required, n.subject())
		delete(n.fields, "required")
		if required && !n.isRequired() {
			n.parent.fields["required"] = with(list(n.parent.fields["required"]), n.name)
		}
	}
	if n.has("additionalItems") && child(n.fields, schema.Items) != nil {
		r.note(diag.Same, n, "additionalItems", "removed additionalItems from %s, where one schema covers all items", n.subject())
		delete(n.fields, "additionalItems")
	}
	if n.fields[schema.PreserveUnknown] == false {
		r.note(diag.Same, n, schema.PreserveUnknown, "removed %s: false from %s, since the server takes only true", schema.PreserveUnknown, n.subject())
		delete(n.fields, schema.PreserveUnknown)
	}
}

func (r *repairer) repairType(n *node) {
	if names, isList := n.fields["type"].([]any); isList {
		r.note(diag.Same, n, "type", "replaced the list of types of %s, since a CRD takes one type", n.subject())
		if slices.Contains(names, "null") {
			n.fields["nullable"] = true
		}
		names = without(names, func(name any) bool { return name == "null" || name == "integer" && slices.Contains(names, "number") })
		delete(n.fields, "type")
		switch len(names) {
		case 0:
			n.fields["type"] = "null" // CRDs lack this type, so the check after the repair reports it
		case 1:
			n.fields["type"] = names[0]
		default:
			alternatives := make([]any, len(names))
			for i, name := range names {
				alternatives[i] = object{"type": name}
			}
			require(n.fields, object{schema.AnyOf: alternatives})
		}
	}
	if n.fields["type"] == "" {
		r.note(diag.Same, n, "type", "removed the empty type of %s, which is the same as none", n.subject())
		delete(n.fields, "type")
	}
	written := n.schemaType()
	if written == "" || written == "null" || slices.Contains(schema.Types, written) {
		return
	}
	if meant := schema.TypeMeantBy(written); meant != "" {
		r.note(diag.Loosened, n, "type", "%s now takes the type %s; no value had its unknown type %q", n.subject(), meant, written)
		n.fields["type"] = meant
	} else if strings.EqualFold(strings.ReplaceAll(written, "-", ""), "intorstring") {
		r.note(diag.Loosened, n, "type", "%s now takes integers and strings; no value had its unknown type %q", n.subject(), written)
		delete(n.fields, "type")
		require(n.fields, object{schema.AnyOf: []any{object{"type": "integer"}, object{"type": "string"}}})
	} else {
		r.note(diag.Loosened, n, "type", "%s now takes any type; no value had its unknown type %q", n.subject(), written)
		delete(n.fields, "type")
	}
}

// require adds checks to a schema, beside its own if they do not clash.
func require(fields, checks object) {
	for key := range checks {
		if fields[key] != nil {
			fields[schema.AllOf] = with(list(fields[schema.AllOf]), checks)
			return
		}
	}
	maps.Copy(fields, checks)
}

func number(value any) (float64, bool) {
	if whole, isWhole := value.(int64); isWhole {
		return float64(whole), true
	}
	fraction, isFraction := value.(float64)
	return fraction, isFraction
}

// repairExclusiveBound keeps the tighter bound. sign is 1 for a lower one, and -1 for an upper one.
func (r *repairer) repairExclusiveBound(n *node, key, inclusiveKey string, sign float64) {
	bound, isNumber := number(n.fields[key])
	if !isNumber {
		return
	}
	r.note(diag.Same, n, key, "wrote the %s of %s with %s, since in a CRD it is a boolean", key, n.subject(), inclusiveKey)
	if inclusive, found := number(n.fields[inclusiveKey]); found && inclusive*sign > bound*sign {
		delete(n.fields, key)
	} else {
		n.fields[inclusiveKey], n.fields[key] = n.fields[key], true
	}
}

// repairLists runs once the items have their types.
func (r *repairer) repairLists(n *node) {
	items := &node{child(n.fields, schema.Items), n, schema.Items, ""}
	listType := n.fields[schema.ListType]
	if n.is("uniqueItems") {
		isScalar := slices.Contains([]string{"string", "integer", "number", "boolean"}, items.schemaType()) || items.is(schema.IntOrString)
		delete(n.fields, "uniqueItems")
		switch {
		case listType == "set" || listType == "map":
			r.note(diag.Same, n, "uniqueItems", "removed uniqueItems from %s, whose list type says as much", n.subject())
		case listType == nil && n.schemaType() == "array" && isScalar && !items.is("nullable"):
			r.note(diag.Same, n, "uniqueItems", "made %s a set, since a CRD cannot have uniqueItems", n.subject())
			n.fields[schema.ListType] = "set"
		default:
			r.note(diag.Loosened, n, "uniqueItems", "%s may now repeat an item: a CRD cannot have uniqueItems, and only a list of scalars can be a set instead", n.subject())
		}
	}
	if listType != "map" && listType != "set" {
		return
	}
	identifying := []*node{items}
	for _, key := range items.children() {
		if key.keyword != schema.Properties || !slices.Contains(list(n.fields[schema.ListMapKeys]), any(key.name)) {
			continue
		}
		identifying = append(identifying, key)
		if !key.isRequired() && !key.has("default") {
			r.note(diag.Tightened, key, "", "%s is now required, as the key of a map list must be; give it a default instead if objects leave it out", key.subject())
			items.fields["required"] = with(list(items.fields["required"]), key.name)
		}
	}
	for _, part := range identifying {
		if part.is("nullable") {
			r.note(diag.Tightened, part, "nullable", "%s can no longer be null, since it identifies an item of its list", part.subject())
			delete(part.fields, "nullable")
		}
	}
}
