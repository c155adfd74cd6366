package crd

import (
	"cmp"
	"maps"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// The group and kind of Crossplane's XRDs, from which Crossplane makes CRDs.
const (
	xrdGroup = "apiextensions.crossplane.io"
	XRDKind  = "CompositeResourceDefinition"
)

// An xrdRole says which of an XRD's kinds a CRD defines. Its value is the key of the names in the XRD.
type xrdRole string

const (
	notFromXRD    xrdRole = ""
	compositeRole xrdRole = "names"
	claimRole     xrdRole = "claimNames"
)

// legacyScope is the scope of Crossplane 1, and the only one that has claims.
const legacyScope = "LegacyCluster"

type object = map[string]any

// FromXRD returns the CRDs that Crossplane makes of a document, and none if it
// is no XRD. Versions and schemas lie at the same paths in both, so places in
// these CRDs are places in the XRD.
func FromXRD(doc *source.Document, define func(*source.Document) *Definition) (definitions []*Definition) {
	group, version := doc.GroupVersion()
	if group != xrdGroup || doc.Kind() != XRDKind {
		return nil
	}
	x := xrd{spec: objectAt(doc.Object, "spec"), scope: "Namespaced"}
	if version == "v1" {
		x.scope = legacyScope
	}
	x.scope = cmp.Or(x.text("scope"), x.scope)
	roles := []xrdRole{compositeRole}
	if x.scope == legacyScope && x.spec[string(claimRole)] != nil {
		roles = append(roles, claimRole)
	}
	for _, role := range roles {
		derived := *doc
		derived.Object = x.crd(role, doc.Name())
		definition := define(&derived)
		// Crossplane drops unknown keys before the server sees them.
		definition.Strictness, definition.role = diag.Ignore, role
		definitions = append(definitions, definition)
	}
	return definitions
}

type xrd struct {
	spec  object
	scope string
}

func (x xrd) text(key string) string { return diag.Keys(key).Text(x.spec) }

func (x xrd) crd(role xrdRole, name string) object {
	spec := pick(x.spec, "group", "conversion")
	spec["names"], spec["scope"] = x.spec[string(role)], "Cluster"
	if role == claimRole || x.scope == "Namespaced" {
		spec["scope"] = "Namespaced"
	}
	if role == claimRole {
		name = diag.Keys(string(role), "plural").Text(x.spec) + "." + x.text("group")
	}
	written, _ := x.spec["versions"].([]any)
	versions := make([]any, len(written))
	for i, version := range written {
		versions[i] = x.version(role, objectAt(version))
	}
	spec["versions"] = versions
	metadata := pick(objectAt(x.spec, "metadata"), "annotations")
	metadata["name"] = name
	return object{"apiVersion": Group + "/v1", "kind": Kind, "metadata": metadata, "spec": spec}
}

func (x xrd) version(role xrdRole, written object) object {
	version := pick(written, "name", "served", "deprecated", "deprecationWarning", "additionalPrinterColumns")
	version["storage"] = written["referenceable"]
	subresources := pick(objectAt(written, "subresources"), "scale")
	subresources["status"] = object{}
	version["subresources"] = subresources
	version["schema"] = object{"openAPIV3Schema": x.schema(role, objectAt(written, "schema", "openAPIV3Schema"))}
	return version
}

// schema takes from the written schema only the keywords that Crossplane does.
func (x xrd) schema(role xrdRole, written object) object {
	part := func(name string, added object, keywords ...string) object {
		own := objectAt(written, "properties", name)
		properties := object{}
		maps.Copy(properties, objectAt(own, "properties"))
		maps.Copy(properties, added)
		node := pick(own, append(keywords, "description", "required", "oneOf", "x-kubernetes-validations")...)
		node["type"], node["properties"] = "object", properties
		return node
	}
	// Crossplane copies the name into a label.
	longestName := int64(63)
	if limit, isSet := objectAt(written, "properties", "metadata", "properties", "name")["maxLength"].(int64); isSet {
		longestName = min(longestName, limit)
	}
	root := pick(written, "description", "x-kubernetes-validations")
	root["type"], root["required"] = "object", []any{"spec"}
	root["properties"] = object{
		"apiVersion": anyString,
		"kind":       anyString,
		"metadata":   objectOf(object{"name": object{"type": "string", "maxLength": longestName}}),
		"spec":       part("spec", x.specFields(role), "x-kubernetes-preserve-unknown-fields"),
		"status":     part("status", x.statusFields()),
	}
	return root
}

// objectAt returns the object below the keys, or nil.
func objectAt(root any, keys ...string) object {
	value, _ := diag.Keys(keys...).In(root)
	found, _ := value.(object)
	return found
}

func pick(from object, keys ...string) object {
	picked := object{}
	for _, key := range keys {
		if value, found := from[key]; found {
			picked[key] = value
		}
	}
	return picked
}
