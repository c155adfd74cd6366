package crd

import (
	"reflect"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// fixableKeys lists, for the rules that the fix command handles only in part,
// the keys whose faults it repairs.
var fixableKeys = map[diag.Rule][]string{
	diag.UnknownField: {
		"const", "$id", "$defs", "$comment", "examples", "readOnly", "writeOnly", "deprecated",
		"JSONPath", "version", "validation", "subresources", "additionalPrinterColumns", "webhookClientConfig", "conversionReviewVersions",
	},
	diag.SchemaKeyword:     {"$schema", "id", "definitions", "uniqueItems", "additionalItems", schema.PreserveUnknown},
	diag.StructuralKeyword: {"$schema"},
	diag.SchemaListType:    {"default", "nullable"},
}

// isFixable reports whether the fix command repairs what a finding describes.
func (d *Definition) isFixable(f *diag.Finding) bool {
	if entry, _ := diag.Lookup(f.Rule); entry.Fixable {
		return true
	}
	key := f.Path.Last()
	value, written := f.Path.In(d.Doc.Object)
	place, inSchema := placeOf(f.Path)
	switch f.Rule {
	case diag.VersionNotServed, diag.DeprecatedVersion:
		return f.Severity == diag.Error && (d.IsV1beta1() || value == Group+"/v1")
	case diag.StructuralType:
		return !written || len(place.Owner) > 0
	case diag.StructuralMetadata:
		return key != "type" || !written
	case diag.StructuralJunctor:
		return key != schema.Validations || place.Junctor == schema.AllOf
	case diag.WrongType:
		_, isList := value.([]any)
		_, isFlag := value.(bool)
		return inSchema && (key == "type" && isList || key == "required" && isFlag || strings.HasPrefix(key, "exclusiveM"))
	case diag.SchemaKeyword:
		if key == "$ref" {
			keys := strings.Split(f.Path.Text(d.Doc.Object), "/")
			_, resolves := schemaRootOf(f.Path).Key(keys[1:]...).In(d.Doc.Object)
			return keys[0] == "#" && resolves
		}
	case diag.UnknownField:
		if own, found := diag.Keys("spec", "versions").Index(0).Key("schema").In(d.Doc.Object); found && f.Path.Dotted() == "spec.validation" {
			return reflect.DeepEqual(own, value) // else only the author knows which is meant
		}
		if inSchema && strings.HasPrefix(key, "x-") && !f.Mistaken {
			return true
		}
	case diag.SchemaDefault:
		return d.IsV1beta1()
	}
	return slices.Contains(fixableKeys[f.Rule], key)
}
