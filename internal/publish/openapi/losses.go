package openapi

import (
	"cmp"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/publish"
)

// losses notes, field by field, where v2 says less than the CRD.
func losses(kinds []publish.Kind) []publish.Note {
	var notes []publish.Note
	seen := map[*schema.Props]bool{} // versions can share a schema
	for _, kind := range kinds {
		if seen[kind.Schema.Root] {
			continue
		}
		seen[kind.Schema.Root] = true
		first := len(notes)
		schema.Walk(kind.Schema.Root, func(n *schema.Node) {
			if !n.InJunctor && !isBelowLoss(n) {
				for _, finding := range lossesAt(n) {
					notes = append(notes, kind.Note(finding.At(diag.AtKey)))
				}
			}
		})
		slices.SortFunc(notes[first:], func(a, b publish.Note) int {
			return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Message, b.Message))
		})
	}
	return notes
}

// isBelowLoss reports whether v2 drops the node with an ancestor, whose loss is noted.
func isBelowLoss(n *schema.Node) bool {
	for ; n.Parent != nil; n = n.Parent {
		opaque := n.Parent.Nullable || schema.Preserves(n.Parent.Props)
		if opaque && n.Keyword != schema.AdditionalProperties || isRootMetadata(n.Parent) {
			return true
		}
	}
	return false
}

func isRootMetadata(n *schema.Node) bool { return n.Name == "metadata" && n.Parent.Parent == nil }

func lossesAt(n *schema.Node) []diag.Finding {
	var found []diag.Finding
	lose := func(keyword, what string) {
		found = append(found, diag.Warningf(diag.V2Loss, n.Path().Key(keyword), "%s %s", n.Subject(), what))
	}
	switch {
	case schema.Preserves(n.Props) && n.Parent == nil:
		lose(schema.PreserveUnknown, "preserves unknown fields, so v2 shows the whole kind as a bare object")
		return found
	case isRootMetadata(n) && len(n.Properties) > 0:
		lose(schema.Properties, "becomes a reference to ObjectMeta, without the limits on its name")
	case n.Nullable:
		lose("nullable", "is nullable, and v2 has no null, so it is untyped, without its fields or items, and never required")
	case schema.Preserves(n.Props) && slices.Contains([]string{"", "object", "array"}, n.Type):
		lose(schema.PreserveUnknown, "preserves unknown fields, so in v2 it is untyped, without its fields or items")
	case n.XIntOrString && n.Type == "":
		lose(schema.IntOrString, "is an integer or a string, and v2 has no alternatives, so it is untyped")
	case n.XIntOrString:
		lose("type", "is an integer or a string, but v2 keeps only its type, so v2 clients may refuse what the server accepts")
	case len(n.Properties) > 0 && n.AdditionalProperties != nil:
		lose(schema.AdditionalProperties, "allows undeclared fields, which kubectl's v2 validation refuses beside declared ones")
	}
	junctors := map[string]bool{schema.AllOf: n.AllOf != nil, schema.AnyOf: n.AnyOf != nil && !n.XIntOrString, schema.OneOf: n.OneOf != nil, schema.Not: n.Not != nil}
	for junctor, present := range junctors {
		if present {
			lose(junctor, "loses its "+junctor+", which v2 does not have")
		}
	}
	if n.Nullable && n.Keyword != schema.Properties {
		lose("nullable", "may be null, which kubectl's v2 validation refuses in any list or map")
	}
	switch {
	case n.Default == nil:
	case n.Keyword == schema.Properties && !n.Nullable && slices.Contains(n.Parent.Required, n.Name):
		lose("default", "loses its default and stays required, so v2 clients refuse an object that leaves it out, although the server accepts it")
	default:
		lose("default", "loses its default")
	}
	return found
}
