package celrules

import (
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// Walk visits each node that has CEL rules, with upstream's view of it.
func Walk(root *schema.Props, visit func(*schema.Node, *validation.CELSchemaContext)) {
	type kept struct {
		node    *schema.Node
		context *validation.CELSchemaContext
	}
	// Scan reuses its nodes, so those on the way to a rule are copied.
	copies := map[*schema.Node]kept{}
	var keep func(n *schema.Node) kept
	keep = func(n *schema.Node) kept {
		if known, isKnown := copies[n]; isKnown {
			return known
		}
		k := kept{node: new(*n)}
		if n.Parent == nil {
			k.context = validation.RootCELContext(n.Props)
		} else {
			parent := keep(n.Parent)
			k.node.Parent = parent.node
			switch n.Keyword {
			case schema.Properties:
				k.node.Props = new(*n.Props)
				k.context = parent.context.ChildPropertyContext(k.node.Props, n.Name)
			case schema.Items:
				k.context = parent.context.ChildItemsContext(n.Props)
			default:
				k.context = parent.context.ChildAdditionalPropertiesContext(n.Props)
			}
		}
		copies[n] = k
		return k
	}
	schema.Scan(root, func(n *schema.Node) {
		delete(copies, n)
		if len(n.XValidations) > 0 && !n.InJunctor {
			k := keep(n)
			visit(k.node, k.context)
		}
	})
}
