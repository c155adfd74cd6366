package crd

import "cmp"

// This file has the fields that Crossplane adds to the schema of an XRD. An XRD
// does not say which Crossplane reads it, so the legacy scope also has the
// fields that only some 1.x releases add.

func (x xrd) specFields(role xrdRole) object {
	selector := objectOf(object{"matchLabels": mapOfStrings()}, "matchLabels")
	updatePolicy := enumOf("Automatic", "Manual")
	fields := object{
		"compositionRef":              reference([]string{"name"}),
		"compositionRevisionRef":      reference([]string{"name"}),
		"compositionSelector":         selector,
		"compositionRevisionSelector": selector,
		"compositionUpdatePolicy":     updatePolicy,
	}
	if role == claimRole {
		deletePolicy := enumOf("Background", "Foreground")
		deletePolicy["default"] = cmp.Or(x.text("defaultCompositeDeletePolicy"), "Background")
		fields["compositeDeletePolicy"] = deletePolicy
		fields["resourceRef"] = reference([]string{"apiVersion", "kind", "name"})
		fields["writeConnectionSecretToRef"] = reference([]string{"name"})
		fields["publishConnectionDetailsTo"] = secretStore()
		return fields
	}
	updatePolicy["default"] = cmp.Or(x.text("defaultCompositionUpdatePolicy"), "Automatic")
	resource := reference([]string{"apiVersion", "kind"}, "name", "namespace")
	if x.scope == "Namespaced" {
		resource = reference([]string{"apiVersion", "kind"}, "name")
	}
	fields["resourceRefs"] = listOf(resource, "atomic")
	if x.scope != legacyScope {
		return object{"crossplane": objectOf(fields)}
	}
	fields["claimRef"] = reference([]string{"apiVersion", "kind", "namespace", "name"})
	fields["writeConnectionSecretToRef"] = reference([]string{"name", "namespace"})
	fields["publishConnectionDetailsTo"] = secretStore()
	fields["environmentConfigRefs"] = listOf(reference([]string{"apiVersion", "kind"}, "name"), "atomic")
	return fields
}

func (x xrd) statusFields() object {
	dateTime := object{"type": "string", "format": "date-time"}
	conditions := listOf(objectOf(object{
		"type":               typed("string"),
		"status":             typed("string"),
		"reason":             typed("string"),
		"message":            typed("string"),
		"lastTransitionTime": dateTime,
		"observedGeneration": typed("integer"),
	}, "lastTransitionTime", "reason", "status", "type"), "map")
	conditions["x-kubernetes-list-map-keys"] = []any{"type"}
	fields := object{"conditions": conditions}
	if x.scope == legacyScope {
		fields["connectionDetails"] = objectOf(object{"lastPublishedTime": dateTime})
		fields["claimConditionTypes"] = listOf(typed("string"), "set")
	}
	return fields
}

func secretStore() object {
	return objectOf(object{
		"name":      typed("string"),
		"configRef": reference(nil, "name"),
		"metadata":  objectOf(object{"labels": mapOfStrings(), "annotations": mapOfStrings(), "type": typed("string")}),
	}, "name")
}

// reference returns the schema of an object whose fields are all strings.
func reference(required []string, optional ...string) object {
	properties := object{}
	for _, name := range append(optional, required...) {
		properties[name] = typed("string")
	}
	return objectOf(properties, required...)
}

func objectOf(properties object, required ...string) object {
	node := object{"type": "object", "properties": properties}
	if len(required) == 0 {
		return node
	}
	names := make([]any, len(required))
	for i, name := range required {
		names[i] = name
	}
	node["required"] = names
	return node
}

func listOf(items object, listType string) object {
	return object{"type": "array", "items": items, "x-kubernetes-list-type": listType}
}

func typed(name string) object { return object{"type": name} }

func enumOf(values ...any) object { return object{"type": "string", "enum": values} }

func mapOfStrings() object { return object{"type": "object", "additionalProperties": typed("string")} }
