package crd

import "cmp"

// This file has the fields that Crossplane adds to the schema of an XRD. An XRD
// does not say which Crossplane reads it, so the legacy scope also has the
// fields that only some 1.x releases add.

func (x xrd) specFields(role xrdRole) object {
	updatePolicy := enumOf("Automatic", "Manual")
	fields := object{
		"compositionRef":              nameReference,
		"compositionRevisionRef":      nameReference,
		"compositionSelector":         labelSelector,
		"compositionRevisionSelector": labelSelector,
		"compositionUpdatePolicy":     updatePolicy,
	}
	if role == claimRole {
		deletePolicy := enumOf("Background", "Foreground")
		deletePolicy["default"] = cmp.Or(x.text("defaultCompositeDeletePolicy"), "Background")
		fields["compositeDeletePolicy"] = deletePolicy
		fields["resourceRef"] = objectReference
		fields["writeConnectionSecretToRef"] = nameReference
		fields["publishConnectionDetailsTo"] = secretStore
		return fields
	}
	updatePolicy["default"] = cmp.Or(x.text("defaultCompositionUpdatePolicy"), "Automatic")
	resource := anyResource
	if x.scope == "Namespaced" {
		resource = localResource
	}
	fields["resourceRefs"] = listOf(resource, "atomic")
	if x.scope != legacyScope {
		return object{"crossplane": objectOf(fields)}
	}
	fields["claimRef"] = claimReference
	fields["writeConnectionSecretToRef"] = secretReference
	fields["publishConnectionDetailsTo"] = secretStore
	fields["environmentConfigRefs"] = listOf(localResource, "atomic")
	return fields
}

func (x xrd) statusFields() object {
	fields := object{"conditions": statusConditions}
	if x.scope == legacyScope {
		fields["connectionDetails"] = connectionDetails
		fields["claimConditionTypes"] = setOfStrings
	}
	return fields
}

// All XRDs share these, so they are converted and validated once.
var (
	nameReference   = reference([]string{"name"})
	objectReference = reference([]string{"apiVersion", "kind", "name"})
	anyResource     = reference([]string{"apiVersion", "kind"}, "name", "namespace")
	localResource   = reference([]string{"apiVersion", "kind"}, "name")
	claimReference  = reference([]string{"apiVersion", "kind", "namespace", "name"})
	secretReference = reference([]string{"name", "namespace"})
	labelSelector   = objectOf(object{"matchLabels": mapOfStrings()}, "matchLabels")
	secretStore     = objectOf(object{
		"name":      typed("string"),
		"configRef": reference(nil, "name"),
		"metadata":  objectOf(object{"labels": mapOfStrings(), "annotations": mapOfStrings(), "type": typed("string")}),
	}, "name")

	statusConditions  = object{"type": "array", "items": statusCondition, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": []any{"type"}}
	setOfStrings      = listOf(typed("string"), "set")
	anyString         = typed("string")
	dateTime          = object{"type": "string", "format": "date-time"}
	connectionDetails = objectOf(object{"lastPublishedTime": dateTime})
	statusCondition   = objectOf(object{
		"type":               typed("string"),
		"status":             typed("string"),
		"reason":             typed("string"),
		"message":            typed("string"),
		"lastTransitionTime": dateTime,
		"observedGeneration": typed("integer"),
	}, "lastTransitionTime", "reason", "status", "type")
)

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
