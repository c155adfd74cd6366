package mistakes

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// A difference is a field that one version has and the other prunes, or gives another type.
type difference struct {
	// holder indexes the version that has the field.
	holder int
	path   diag.Path // from the root schema
	types  []string  // of both versions, if both have the field
}

// betweenVersions compares each served version with the stored one. Without a
// webhook, the server converts an object by changing its apiVersion and pruning it.
func betweenVersions(d *crd.Definition, stored *apiextensions.CustomResourceDefinition) (findings []diag.Finding) {
	spec := stored.Spec
	hasWebhook := spec.Conversion != nil && spec.Conversion.Strategy == apiextensions.WebhookConverter
	storage, err := apiextensions.GetCRDStorageVersion(stored)
	if hasWebhook || err != nil || spec.PreserveUnknownFields != nil && *spec.PreserveUnknownFields {
		return nil
	}
	for _, version := range spec.Versions {
		if !version.Served || version.Name == storage {
			continue
		}
		names := [2]string{version.Name, storage}
		schemas := [2]crd.Schema{d.SchemaOf(stored, names[0]), d.SchemaOf(stored, names[1])}
		if found := differences(nil, [2]*schema.Props{schemas[0].Root, schemas[1].Root}); len(found) > 0 {
			findings = append(findings, schemas[found[0].holder].Finding(describe(found, names)))
		}
	}
	return findings
}

func describe(found []difference, names [2]string) diag.Finding {
	first := found[0]
	subject := subjectOf(first.path)
	message := fmt.Sprintf("%s has %s and %s lacks it, so a write through %s loses the field", names[first.holder], subject, names[1-first.holder], names[0])
	if first.types != nil {
		message = fmt.Sprintf("%s has the type %s in %s and %s in %s, so the clients of one cannot read what the other writes", subject, first.types[0], names[0], first.types[1], names[1])
	}
	if len(found) > 1 {
		message += fmt.Sprintf("; the versions differ in %s", prose.Count(len(found)-1, "more field"))
	}
	return diag.Warningf(diag.NoConversion, first.path, "%s", message).At(diag.AtKey).
		WithRepair("give both the same fields, add a conversion webhook, or stop serving %s", names[0])
}

func differences(at diag.Path, pair [2]*schema.Props) (found []difference) {
	a, b := pair[0], pair[1]
	switch {
	case a == nil || b == nil || a == b:
		return nil
	case a.Type != "" && b.Type != "" && a.Type != b.Type:
		return []difference{{path: at, types: []string{a.Type, b.Type}}}
	}
	for holder, own := range pair {
		other := pair[1-holder]
		for _, name := range slices.Sorted(maps.Keys(own.Properties)) {
			path := at.Key(schema.Properties, name)
			counterpart, isShared := other.Properties[name]
			isImplicit := (len(at) == 0 || other.XEmbeddedResource) && slices.Contains([]string{"apiVersion", "kind", "metadata"}, name)
			switch {
			case isImplicit:
			case isShared && holder == 0:
				found = append(found, differences(path, [2]*schema.Props{new(own.Properties[name]), &counterpart})...)
			case !isShared && !schema.Preserves(other) && other.AdditionalProperties == nil:
				found = append(found, difference{holder: holder, path: path})
			}
		}
	}
	return slices.Concat(found,
		differences(at.Key(schema.Items), [2]*schema.Props{schema.ItemsOf(a), schema.ItemsOf(b)}),
		differences(at.Key(schema.AdditionalProperties), [2]*schema.Props{schema.ValuesOf(a), schema.ValuesOf(b)}))
}
