package random

import (
	"maps"
	"slices"
)

// Nodes lists the schemas of a value and of all that can be below it, in a fixed order.
func Nodes(schema map[string]any) []map[string]any {
	nodes := []map[string]any{schema}
	properties, _ := schema["properties"].(map[string]any)
	children := []any{schema["items"], schema["additionalProperties"]}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		children = append(children, properties[name])
	}
	for _, child := range children {
		if child, isSchema := child.(map[string]any); isSchema {
			nodes = append(nodes, Nodes(child)...)
		}
	}
	return nodes
}

var rulesByType = map[any][]string{
	"string":  {"self.size() < 3", "self != 'a'", "self == oldSelf", "self.matches('^a')"},
	"integer": {"self > 0", "self != 3", "10 / self != 5", "self >= oldSelf"},
	"boolean": {"self"},
	"array":   {"self.size() < 3", "self == self", "self.size() == 0 || self[0] == self[0]"},
	"object":  {"self == self", "has(dyn(self).a)", "!has(dyn(self).b) || dyn(self).b != dyn(1)"},
}

// AddRules gives about half of the nodes a CEL rule.
func (r Rand) AddRules(schema map[string]any) {
	for _, node := range Nodes(schema) {
		if rules := rulesByType[node["type"]]; rules != nil && r.OneIn(2) {
			rule := map[string]any{"rule": Pick(r, rules...)}
			if r.OneIn(8) {
				rule = map[string]any{"rule": Pick(r, "oldSelf.hasValue()", "!oldSelf.hasValue()"), "optionalOldSelf": true}
			}
			r.maybe(rule, "message", " is wrong ")
			node["x-kubernetes-validations"] = []any{rule}
		}
	}
}

// Enrich adds keywords that change how values are stored: defaults, sets,
// preserved unknown fields and embedded resources.
func (r Rand) Enrich(schema map[string]any) {
	for _, node := range Nodes(schema) {
		switch r.IntN(12) {
		case 0, 1:
			node["default"] = r.typed(node)
		case 2:
			node["x-kubernetes-preserve-unknown-fields"] = true
		case 3, 4, 5:
			if items, _ := node["items"].(map[string]any); items["type"] == "string" || items["type"] == "integer" {
				node["x-kubernetes-list-type"] = "set"
			}
		case 6:
			if node["additionalProperties"] != nil {
				node["additionalProperties"] = true
			} else if node["type"] == "object" && r.OneIn(3) {
				node["x-kubernetes-embedded-resource"] = true
			}
		}
	}
}
