package random

import (
	"fmt"
	"maps"
	"slices"
)

// Mutate changes a schema in place, as an author might. The server may refuse the result.
func (r Rand) Mutate(schema map[string]any) {
	node := Pick(r, Nodes(schema)...)
	schemaType, _ := node["type"].(string)
	properties, _ := node["properties"].(map[string]any)
	toggle := func(keyword string, value any) {
		if _, isSet := node[keyword]; isSet && r.OneIn(2) {
			delete(node, keyword)
		} else {
			node[keyword] = value
		}
	}
	switch choice := r.IntN(16); {
	case len(node) == 0:
		node["type"] = "string"
	case choice < 2:
		delete(node, Pick(r, slices.Sorted(maps.Keys(node))...))
	case choice < 5 && schemaType != "":
		toggle("x-kubernetes-validations", []any{map[string]any{"rule": r.condition(node, Pick(r, "self", "self", "self", "oldSelf"), 2)}})
	case choice == 5:
		toggle("nullable", true)
	case choice == 6:
		toggle("default", r.typed(node))
	case choice == 7:
		replacement := r.Schema(1)
		clear(node)
		maps.Copy(node, replacement)
	case choice == 8:
		toggle(Pick(r, "allOf", "anyOf", "oneOf"), []any{r.branch(node), r.branch(node)})
	case choice == 9:
		toggle("not", r.branch(node))
	case choice == 10 && schemaType == "array":
		toggle("x-kubernetes-list-type", Pick(r, "set", "atomic"))
	case choice == 10:
		toggle(Pick(r, "x-kubernetes-preserve-unknown-fields", "x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource"), true)
	case choice == 11 && (schemaType == "integer" || schemaType == "number"):
		node["type"] = Pick(r, "integer", "number")
	case choice == 11 && properties != nil:
		delete(properties, r.Name())
	case choice == 12 && properties != nil:
		toggle("required", []any{r.Name()})
	case properties != nil:
		properties[r.Name()] = r.Schema(r.IntN(2))
	default:
		maps.Copy(node, r.Checks(schemaType))
	}
}

// branch returns a schema for allOf, anyOf, oneOf or not.
func (r Rand) branch(node map[string]any) map[string]any {
	schemaType, _ := node["type"].(string)
	checks := r.Checks(schemaType)
	if properties, _ := node["properties"].(map[string]any); len(properties) > 0 {
		name := Pick(r, slices.Sorted(maps.Keys(properties))...)
		if r.OneIn(2) {
			checks["required"] = []any{name}
		} else {
			checks["properties"] = map[string]any{name: r.branch(properties[name].(map[string]any))}
		}
	}
	return checks
}

// AddConditions writes composed rules on some of a schema's nodes. The server may refuse the result.
func (r Rand) AddConditions(schema map[string]any, count int) {
	for _, node := range Nodes(schema) {
		// Without a bound, most rules on a collection would cost too much.
		if keyword := map[any]string{"array": "maxItems", "string": "maxLength"}[node["type"]]; keyword != "" && node[keyword] == nil {
			node[keyword] = int64(12)
		}
		if node["additionalProperties"] != nil && node["maxProperties"] == nil {
			node["maxProperties"] = int64(12)
		}
	}
	for range count {
		if node := Pick(r, Nodes(schema)...); node["type"] != nil {
			rules, _ := node["x-kubernetes-validations"].([]any)
			rule := map[string]any{"rule": r.condition(node, Pick(r, "self", "self", "self", "oldSelf"), r.IntN(3))}
			node["x-kubernetes-validations"] = append(rules, rule)
		}
	}
}

// uniqueness writes CEL that forbids duplicates in a list.
func (r Rand) uniqueness(items map[string]any, list string) string {
	guard, alike := "", "x == y"
	if properties, _ := items["properties"].(map[string]any); len(properties) > 0 {
		name := Pick(r, slices.Sorted(maps.Keys(properties))...)
		guard = Pick(r, "", "!has(x."+name+") || ")
		alike = fmt.Sprintf(Pick(r, "x.%[1]s == y.%[1]s", "has(y.%[1]s) && y.%[1]s == x.%[1]s", "x.?%[1]s == y.?%[1]s"), name)
	}
	count := fmt.Sprintf(Pick(r, "%s.exists_one(y, %s)", "%s.filter(y, %s).size() <= 1"), list, alike)
	return fmt.Sprintf("%s.all(x, %s%s)", list, guard, count)
}

// condition writes CEL about a value of the schema.
func (r Rand) condition(node map[string]any, value string, depth int) string {
	if depth > 0 && r.OneIn(2) {
		a, b := r.condition(node, value, depth-1), r.condition(node, "self", depth-1)
		if value != "self" && value != "oldSelf" {
			b = r.condition(node, value, depth-1)
		}
		layout := Pick(r,
			"(%s || %s)", "(%s || %s)", "(%s && %s)", "(!%s || %s)", "(%s == %s)",
			"(%s ? %s : true)", "((%s ? 1 : 0) + (%s ? 1 : 0) <= 1)")
		return fmt.Sprintf(layout, a, b)
	}
	if value == "oldSelf" && r.OneIn(2) {
		return "(self " + Pick(r, "==", "==", "!=", ">=", "<") + " oldSelf)"
	}
	order, small := Pick(r, "<", "<=", "==", "!=", ">=", ">"), r.IntN(4)
	properties, _ := node["properties"].(map[string]any)
	switch items, _ := node["items"].(map[string]any); {
	case node["type"] == "integer":
		return fmt.Sprintf(Pick(r, "(%s %s %d)", "(%[3]d %[2]s %[1]s)", "(%s %% 2 %s %d)", "(%s + 1 %s %d)"), value, order, small)
	case node["type"] == "number":
		return fmt.Sprintf("(%s %s %d.5)", value, order, small)
	case node["type"] == "boolean":
		return value
	case node["type"] == "string" && r.OneIn(2):
		value += Pick(r, "", "", "", ".lowerAscii()", ".upperAscii()", ".substring(1)", ".split('b')[0]")
		return fmt.Sprintf(Pick(r, "(%s == %q)", "%s.startsWith(%q)", "%s.contains(%q)", "(%s in ['a', %q])", "(%s != %q)"), value, r.text())
	case node["additionalProperties"] != nil && r.OneIn(2):
		return fmt.Sprintf("%s.%s(k, %s)", value, Pick(r, "all", "exists"), r.condition(map[string]any{"type": "string"}, "k", 0))
	case items != nil && r.OneIn(4):
		return fmt.Sprintf(Pick(r, "%[1]s.exists_one(x, %[2]s)", "(%s.filter(x, %s).size() %s %d)"), value, r.condition(items, "x", 0), order, small)
	case items != nil && r.OneIn(3):
		return r.uniqueness(items, value)
	case items != nil && r.OneIn(2):
		macro := Pick(r, "all", "exists")
		body := r.condition(items, "x", 0) + Pick(r, "", "", " || "+value+".size() > 1", " && "+value+"[0] == x")
		return fmt.Sprintf("%s.%s(x, %s)", value, macro, body)
	case properties != nil:
		name := Pick(r, "a", "b", "c")
		field, declared := properties[name].(map[string]any)
		if !declared {
			return "true"
		}
		if r.OneIn(2) {
			return fmt.Sprintf(Pick(r, "has(%s.%s)", "%s.?%s.hasValue()"), value, name)
		}
		return r.condition(field, value+"."+name, 0)
	}
	return fmt.Sprintf("(size(%s) %s %d)", value, order, small)
}
