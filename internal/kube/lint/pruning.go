package lint

import (
	"regexp"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// describesEmpty matches how authors describe an object whose presence is all that counts.
var describesEmpty = regexp.MustCompile(`(?i)\b(empty|no (fields|configuration|options|settings)|presence|if (set|present|specified)|when (set|present|specified)|set this|enables?|disables?|indicates?|signals?|selects?|uses?|using|configures this)\b`)

// contentName matches the names of fields that are meant to hold something.
var contentName = regexp.MustCompile(`(?i)(^spec|^status|data|values|labels|annotations|template|selector|parameters|config|configuration|settings|options|resources)$`)

// prunedObjects finds objects that declare no fields, so that nothing in them is stored.
func prunedObjects(d *crd.Definition, stored *apiextensions.CustomResourceDefinition, s crd.Schema) []diag.Finding {
	if !prunes(stored) {
		return nil
	}
	var metadata, others []diag.Finding
	schema.Walk(s.Root, func(n *schema.Node) {
		declaresFields := len(n.Properties) > 0 || n.AdditionalProperties != nil
		if n.Type != "object" || n.InJunctor || declaresFields || keepsUnknown(n) || isMeantToBeEmpty(n) {
			return
		}
		if n.Name == "metadata" {
			metadata = append(metadata, s.Finding(diag.Warningf(diag.PrunedObject, n.Path(),
				"%s declares no fields, so the server drops its name, labels and annotations", n.Subject()).At(diag.AtKey).
				WithRepair("declare them, or mark its parent with %s: true; controller-gen does the former with crd:generateEmbeddedObjectMeta=true", schema.Embedded)))
			return
		}
		others = append(others, s.Finding(diag.Warningf(diag.PrunedObject, n.Path(),
			"%s is an object that declares no fields, so the server drops whatever is written in it", n.Subject()).At(diag.AtKey).
			WithRepair("add properties, additionalProperties or %s: true; if it is meant to be empty, say so with maxProperties: 0", schema.PreserveUnknown)))
	})
	return append(d.Doc.FoldRepeats(metadata), others...)
}

// keepsUnknown reports whether the server leaves the node's content alone.
func keepsUnknown(n *schema.Node) bool {
	for above := n; above.Parent != nil; above = above.Parent {
		if above.Name == "metadata" && (above.Parent.Parent == nil || above.Parent.XEmbeddedResource) {
			return true
		}
	}
	// A list that preserves unknown fields does so for its items.
	for !schema.Preserves(n.Props) && n.Keyword == schema.Items {
		n = n.Parent
	}
	return schema.Preserves(n.Props)
}

// isMeantToBeEmpty recognises an object that is meant to be empty, such as
// "selfSigned: {}". Real CRDs have many, and describe them.
func isMeantToBeEmpty(n *schema.Node) bool {
	switch {
	case n.MaxProperties != nil && *n.MaxProperties == 0:
		return true
	case n.Name == "metadata" || n.Keyword != schema.Properties || n.Parent.Parent == nil:
		return false
	}
	isChoice := slices.ContainsFunc(slices.Concat(n.Parent.OneOf, n.Parent.AnyOf), func(branch schema.Props) bool { return slices.Contains(branch.Required, n.Name) })
	return isChoice || isUnionMember(n) && !contentName.MatchString(n.Name) || describesEmpty.MatchString(n.Description)
}

// isUnionMember recognises one of several objects of which the user picks one.
func isUnionMember(n *schema.Node) bool {
	hasStruct := false
	for _, sibling := range n.Parent.Properties {
		if sibling.Type != "object" {
			return false
		}
		hasStruct = hasStruct || len(sibling.Properties) > 0
	}
	return hasStruct
}
