package diff

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

type (
	internalCRD = apiextensions.CustomResourceDefinition
	version     = apiextensions.CustomResourceDefinitionVersion
)

var specPath = diag.Keys("spec")

func (p *pair) compareDefinitions(ctx context.Context) {
	before, after := p.old.Judge(p.newest().Behavior()).CRD, p.new.Judge(p.newest().Behavior()).CRD
	if before.Spec.Scope != after.Spec.Scope {
		p.add(diag.Breaking, "scope-changed", "", specPath.Key("scope"), "the scope changes from %s to %s", before.Spec.Scope, after.Spec.Scope).
			between(string(before.Spec.Scope), string(after.Spec.Scope)).
			Reason = "the server refuses that update, so the CRD and its objects would have to be deleted"
	}
	p.compareNames(before.Spec.Names, after.Spec.Names)
	p.compareStorage(ctx, before, after)
	for i, was := range before.Spec.Versions {
		is, at := findVersion(after, was.Name)
		switch {
		case is == nil && (was.Served || was.Storage):
			p.wasAt(p.add(diag.Breaking, "version-removed", was.Name, at, "the version is removed"), versionPath(i)).
				Reason = "its manifests and clients stop working"
		case is == nil:
			p.wasAt(p.add(diag.Undecided, "version-removed", was.Name, at, "the version, which was not served, is removed"), versionPath(i)).
				Reason = "that is safe only if no cluster lists it in the CRD's status.storedVersions"
		case was.Served && !is.Served:
			p.add(diag.Breaking, "version-unserved", was.Name, at.Key("served"), "the version is no longer served").Reason = "its manifests and clients stop working"
		case !was.Served && is.Served:
			p.add(diag.Compatible, "version-served", was.Name, at.Key("served"), "the version is now served")
		case was.Served:
			p.compareServing(before, after, &was, is, at)
		}
		staysInUse := is != nil && (was.Served && is.Served || was.Storage && is.Storage)
		if staysInUse {
			p.compareSchemas(ctx, was.Name)
		}
	}
	for i, is := range after.Spec.Versions {
		if was, _ := findVersion(before, is.Name); was == nil {
			p.add(diag.Compatible, "version-added", is.Name, versionPath(i), "the version is new")
		}
	}
}

func versionPath(index int) diag.Path { return specPath.Key("versions").Index(index).Key("name") }

func findVersion(c *internalCRD, name string) (*version, diag.Path) {
	i := slices.IndexFunc(c.Spec.Versions, func(v version) bool { return v.Name == name })
	if i < 0 {
		return nil, specPath.Key("versions")
	}
	return &c.Spec.Versions[i], versionPath(i).Parent()
}

func (p *pair) compareNames(before, after apiextensions.CustomResourceDefinitionNames) {
	at := specPath.Key("names")
	for _, name := range []struct{ key, was, is, reason string }{
		{"kind", before.Kind, after.Kind, "the server refuses that update, and every manifest names the old kind"},
		{"listKind", before.ListKind, after.ListKind, "clients that list objects expect the old one"},
		{"singular", before.Singular, after.Singular, "kubectl no longer knows the old one"},
	} {
		// The other two follow the kind unless they are set.
		if name.was != name.is && (name.key == "kind" || before.Kind == after.Kind) {
			p.add(diag.Breaking, kebab(name.key)+"-changed", "", at.Key(name.key), "%s changes from %s to %s", name.key, name.was, name.is).
				between(name.was, name.is).
				Reason = name.reason
		}
	}
	if unaccepted := crd.FindUnacceptedName(before, after); unaccepted != nil {
		p.add(diag.Breaking, "names-not-accepted", "", unaccepted.Path, "the name %s is already another of the CRD's names", unaccepted.Name).
			between("", unaccepted.Name).
			Reason = "the server takes the update, sets NamesAccepted to False and keeps the old names"
		// That name must not also be listed as a compatible addition.
		after.ShortNames = slices.DeleteFunc(slices.Clone(after.ShortNames), func(name string) bool {
			return name == unaccepted.Name && !slices.Contains(before.ShortNames, name)
		})
	}
	p.compareLists("short-name", "short name", "", at.Key("shortNames"), before.ShortNames, after.ShortNames, "kubectl no longer knows it")
	p.compareLists("category", "category", "", at.Key("categories"), before.Categories, after.Categories, "kubectl get leaves these objects out of it")
}

// compareLists reports each name that is removed as breaking, with loss as the reason, and each new one as compatible.
func (p *pair) compareLists(rule, noun, version string, at diag.Path, before, after []string, loss string) {
	for _, name := range before {
		if !slices.Contains(after, name) {
			p.add(diag.Breaking, rule+"-removed", version, at, "the %s %s is removed", noun, name).between(name, "").Reason = loss
		}
	}
	for _, name := range after {
		if !slices.Contains(before, name) {
			p.add(diag.Compatible, rule+"-added", version, at, "the %s %s is new", noun, name).between("", name)
		}
	}
}

// compareServing compares what clients see of a version that stays served, apart from its schema.
func (p *pair) compareServing(before, after *internalCRD, was, is *version, at diag.Path) {
	if !was.Deprecated && is.Deprecated {
		p.add(diag.Compatible, "version-deprecated", is.Name, at.Key("deprecated"), "the version is deprecated").Reason = "its clients get a warning"
	}
	selectable := func(c *internalCRD, v *version) (paths []string) {
		for _, field := range slices.Concat(c.Spec.SelectableFields, v.SelectableFields) {
			paths = append(paths, field.JSONPath)
		}
		return paths
	}
	p.compareLists("selectable-field", "selectable field", is.Name, at.Key("selectableFields"), selectable(before, was), selectable(after, is), "requests that select by it are refused")
	columns := func(c *internalCRD, v *version) []apiextensions.CustomResourceColumnDefinition {
		all := slices.Concat(c.Spec.AdditionalPrinterColumns, v.AdditionalPrinterColumns)
		for i := range all {
			all[i].Description = ""
		}
		return all
	}
	if !slices.Equal(columns(before, was), columns(after, is)) {
		p.add(diag.Compatible, "printer-columns-changed", is.Name, at.Key("additionalPrinterColumns"), "kubectl get shows other columns")
	}
	subresources := func(c *internalCRD, v *version) *apiextensions.CustomResourceSubresources {
		return cmp.Or(v.Subresources, c.Spec.Subresources, &apiextensions.CustomResourceSubresources{})
	}
	p.compareSubresources(is.Name, at.Key("subresources"), subresources(before, was), subresources(after, is))
}

func (p *pair) compareSubresources(version string, at diag.Path, before, after *apiextensions.CustomResourceSubresources) {
	switch {
	case before.Status == nil && after.Status != nil:
		p.add(diag.Breaking, "status-subresource-added", version, at.Key("status"), "the status subresource is new").
			Reason = "a status that is written with the object is now ignored"
	case before.Status != nil && after.Status == nil:
		p.add(diag.Breaking, "status-subresource-removed", version, at, "the status subresource is removed").Reason = "controllers that write to /status fail"
	}
	// What a new scale subresource demands of objects is a check on the schema's root.
	switch {
	case before.Scale == nil:
	case after.Scale == nil:
		p.add(diag.Breaking, "scale-subresource-removed", version, at, "the scale subresource is removed").Reason = "kubectl scale and autoscalers fail"
	default:
		was, is := *before.Scale, *after.Scale
		if was.LabelSelectorPath == nil {
			is.LabelSelectorPath = nil
		}
		if !reflect.DeepEqual(was, is) {
			p.add(diag.Breaking, "scale-subresource-changed", version, at.Key("scale"), "the scale subresource has other paths").
				between(scalePaths(before.Scale), scalePaths(after.Scale)).
				Reason = "kubectl scale and autoscalers no longer use the fields that existing objects have"
		}
	}
}

func hasWebhook(c *internalCRD) bool {
	return c.Spec.Conversion != nil && c.Spec.Conversion.Strategy == apiextensions.WebhookConverter
}

func (p *pair) compareStorage(ctx context.Context, before, after *internalCRD) {
	const unseen = "what becomes of objects depends on the conversion webhook, which crdsmith does not call"
	if hasWebhook(before) != hasWebhook(after) {
		c := p.add(diag.Undecided, "conversion-changed", "", specPath.Key("conversion"), "conversion by webhook is removed")
		c.Reason = unseen
		c.between(conversionOf(before), conversionOf(after))
		if hasWebhook(after) {
			c.Message = "conversion by webhook is new"
		}
		if len(before.Spec.Versions) == 1 {
			c.Impact, c.Reason = diag.Compatible, "with one version, nothing was converted before"
		}
	}
	was, _ := apiextensions.GetCRDStorageVersion(before) // an accepted CRD has one
	is, _ := apiextensions.GetCRDStorageVersion(after)
	if was == is {
		return
	}
	_, at := findVersion(after, is)
	c := p.add(diag.Undecided, "storage-version-changed", is, at.Key("storage"), "the storage version changes from %s to %s", was, is)
	// No other change reports what the new storage version lacks.
	c.between(was, is+" "+schemaDigest(p.new.SchemaOf(after, is).Root))
	switch kept, _ := findVersion(after, was); {
	case kept == nil:
		c.Impact, c.Reason = diag.Breaking, "the server refuses that update while objects are stored as "+was+", so keep it until they are migrated"
	case hasWebhook(after):
		c.Reason = unseen
	default:
		p.compareStoredForms(ctx, c, was, is)
	}
}
