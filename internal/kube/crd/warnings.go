package crd

import (
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// serverWarnings gives the warnings that the server sends with a CRD. Its own
// name no place, so they are found again here, node by node.
func (d *Definition) serverWarnings(b *release.Behavior, crd *internalCRD) []diag.Finding {
	var findings []diag.Finding
	if d.IsV1beta1() && b.Has(release.Deprecation) {
		findings = append(findings, diag.Warningf(diag.DeprecatedVersion, diag.Keys("apiVersion"),
			"%s/v1beta1 is deprecated, and Kubernetes %s no longer serves it", Group, release.V1beta1Removed.Since()).WithRepair("migrate the CRD to v1"))
	}
	for _, s := range d.Schemas(crd) {
		schema.Scan(s.Root, func(n *schema.Node) {
			if n.Format != "" && !knowsFormat(b, n.Type, n.Format) {
				findings = append(findings, s.Finding(unknownFormat(b, n)))
			}
			items := schema.ItemsOf(n.Props)
			if n.XListType != nil && *n.XListType == "set" && items != nil &&
				(items.Type == "object" || items.Type == "array") && b.Has(release.SetOfObjectsWarning) {
				findings = append(findings, s.Finding(diag.Warningf(diag.SetOfObjects, n.Path().Key(schema.ListType),
					"%s is a set of %ss, which server-side apply and CEL rules do not support", n.Subject(), items.Type).
					WithRepair("make it a map list or an atomic list")))
			}
		})
	}
	return findings
}

// nonStructural gives the causes of the condition NonStructuralSchema, which
// the server sets after it has accepted a CRD that does not prune.
func (d *Definition) nonStructural(b *release.Behavior, crd *internalCRD) []diag.Finding {
	if crd.Spec.PreserveUnknownFields == nil || !*crd.Spec.PreserveUnknownFields {
		return nil
	}
	if d.uses(crd, hasExample) && !b.Has(release.ExamplesAreStructural) {
		crd = d.edited(crd, dropExample)
	}
	var errs field.ErrorList
	for _, s := range d.Schemas(crd) {
		if converted, err := structural.NewStructural(s.Root); err != nil {
			errs = append(errs, field.Invalid(s.Server, "", err.Error()))
		} else {
			errs = append(errs, structural.ValidateStructural(s.Server, converted)...)
		}
	}
	const consequence = "its schema is not published, so kubectl explain and Terraform cannot use it"
	findings := d.explainAll(b, crd, newFaults(errs))
	for i := range findings {
		f := &findings[i]
		f.Severity = diag.Warning
		if !f.Rule.MatchesAny([]string{"structural-*"}) {
			f.Rule = diag.StructuralKeyword
		}
		f.Message += "; the CRD gets the condition NonStructuralSchema, and " + consequence
	}
	preserving := diag.Warningf(diag.CRDPreserveUnknownFields, diag.Keys("spec", "preserveUnknownFields"), "spec.preserveUnknownFields is true").
		WithRepair("set it to false, with %s: true wherever the schema must keep unknown fields", schema.PreserveUnknown)
	if _, written := preserving.Path.In(d.Doc.Object); !written {
		preserving.Message += " by default"
	}
	if b.Has(release.PreservingIsNonStructural) {
		preserving.Rule = diag.StructuralPreserve
		preserving.Message += "; the CRD gets the condition NonStructuralSchema, and " + consequence
	} else {
		preserving.Message += "; " + consequence
	}
	return append(findings, preserving)
}

func isNameFormat(format string) bool { return strings.HasPrefix(format, "k8s") }

// formatsVersion returns the version that selects upstream's list of formats.
func formatsVersion(b *release.Behavior, format string) *version.Version {
	if isNameFormat(format) && b.Has(release.NameFormats) {
		return release.NameFormats.Compatibility()
	}
	return release.NameFormats.CompatibilityBefore()
}

func knowsFormat(b *release.Behavior, schemaType, format string) bool {
	node := spec.Schema{SchemaProps: spec.SchemaProps{Type: []string{schemaType}, Format: format}}
	return len(validation.GetUnrecognizedFormats(&node, formatsVersion(b, format))) == 0
}

// opensType reports whether a string format on another type takes effect on the release.
func opensType(b *release.Behavior, schemaType, format string) bool {
	return schemaType != "" && schemaType != "string" && format != "" && knowsFormat(b, "string", format) && !b.Has(release.FormatsFollowType)
}

var commonFormats = []string{"byte", "cidr", "date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "mac", "password", "uri", "uuid"}

func unknownFormat(b *release.Behavior, n *schema.Node) diag.Finding {
	if opensType(b, n.Type, n.Format) {
		return diag.Warningf(diag.UnknownFormat, n.Path().Key("format"), "%s has the type %s and the string format %q, so before Kubernetes %s the server may take a string in its place",
			n.Subject(), n.Type, n.Format, release.FormatsFollowType.Since()).WithRepair("remove the format, or move it to the strings that it is meant for")
	}
	finding := diag.Warningf(diag.UnknownFormat, n.Path().Key("format"), "the server does not know the format %q of %s, and checks nothing", n.Format, n.Subject())
	finding.Server = "unrecognized format " + strconv.Quote(n.Format)
	similar, misspelt := prose.Closest(n.Format, commonFormats)
	switch {
	case knowsFormat(release.Newest.Behavior(), n.Type, n.Format):
		return finding.WithRepair("it is checked from Kubernetes %s on", release.NameFormats.Since())
	case n.Format == "int-or-string" && !n.XIntOrString:
		return finding.WithRepair("replace type and format with %s: true", schema.IntOrString)
	case misspelt && similar != n.Format && n.Type == "string":
		return finding.WithRepair("did you mean %q?", similar)
	}
	return finding.WithRepair("remove it, or say what you mean with a pattern, a bound or a CEL rule")
}
