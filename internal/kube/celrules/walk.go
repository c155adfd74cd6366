package celrules

import (
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// Walk visits each node that has CEL rules, with upstream's view of it.
func Walk(root *schema.Props, visit func(*schema.Node, *validation.CELSchemaContext)) {
	var contextOf func(n *schema.Node) *validation.CELSchemaContext
	contexts := map[*schema.Node]*validation.CELSchemaContext{}
	contextOf = func(n *schema.Node) *validation.CELSchemaContext {
		if contexts[n] == nil {
			switch n.Keyword {
			case schema.Properties:
				contexts[n] = contextOf(n.Parent).ChildPropertyContext(n.Props, n.Name)
			case schema.Items:
				contexts[n] = contextOf(n.Parent).ChildItemsContext(n.Props)
			case schema.AdditionalProperties:
				contexts[n] = contextOf(n.Parent).ChildAdditionalPropertiesContext(n.Props)
			default:
				contexts[n] = validation.RootCELContext(n.Props)
			}
		}
		return contexts[n]
	}
	schema.Walk(root, func(n *schema.Node) {
		if len(n.XValidations) > 0 && !n.InJunctor {
			visit(n, contextOf(n))
		}
	})
}
