package crd

import (
	"strconv"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/explain"
	"github.com/crdsmith/crdsmith/internal/release"
	"github.com/crdsmith/crdsmith/internal/schema"
)

// serverWarnings gives the warnings that the server sends with a CRD. Its own
// name no place, so they are found again here, node by node.
func (d *Definition) serverWarnings(b *release.Behavior, crd *internalCRD) []diag.Finding {
	var findings []diag.Finding
	for _, s := range d.Schemas(crd) {
		schema.Walk(s.Root, func(n *schema.Node) {
			if n.Format != "" && !knowsFormat(b, n.Type, n.Format) {
				findings = append(findings, s.Finding(unknownFormat(n)))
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

var commonFormats = []string{"byte", "cidr", "date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "mac", "password", "uri", "uuid"}

func unknownFormat(n *schema.Node) diag.Finding {
	finding := diag.Warningf(diag.UnknownFormat, n.Path().Key("format"), "the server does not know the format %q of %s, and checks nothing", n.Format, n.Subject())
	finding.Server = "unrecognized format " + strconv.Quote(n.Format)
	similar, misspelt := explain.Closest(n.Format, commonFormats)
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
