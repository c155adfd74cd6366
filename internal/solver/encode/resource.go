package encode

import (
	"maps"
	"math"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// Scale is the keyword of the check that the scale subresource adds to the root.
const Scale = "scale"

// IsStandard reports whether every resource has the field.
func IsStandard(name string) bool {
	return name == "apiVersion" || name == "kind" || name == "metadata"
}

var (
	textSchema    = schema.Props{Type: "string"}
	textMapSchema = schema.Props{Type: "object", AdditionalProperties: &apiextensions.JSONSchemaPropsOrBool{Allows: true, Schema: &textSchema}}
	// metadataFields are those that CRDs describe in practice.
	metadataFields = map[string]schema.Props{
		"name": textSchema, "generateName": textSchema, "namespace": textSchema, "labels": textMapSchema, "annotations": textMapSchema,
		"finalizers": {Type: "array", Items: &apiextensions.JSONSchemaPropsOrArray{Schema: &textSchema}},
	}
)

// standardField returns a field that every resource has, with what the CRD declares of it.
func (n *Node) standardField(name string, declared *Node) *Node {
	if declared == nil {
		declared = n.child(&schema.Props{})
	}
	declared.isMetadata = true
	declared.Type = "string"
	if name == "metadata" {
		fields := maps.Clone(metadataFields)
		maps.Copy(fields, declared.Properties)
		declared.Type = "object"
		declared.Properties = fields
		declared.KeepsUnknown = true
	}
	return declared
}

func (n *Node) isRoot() bool { return n.IsResource && len(n.Path) == 0 }

// resets reports whether the server takes the field out of a new object, after it has applied the defaults.
func (n *Node) resets(name string) bool {
	return name == "status" && n.isRoot() && n.tree.version.Subresources.Status != nil
}

// identity is what the server demands of the root, whatever the schema says.
func (n *Node) identity(origin Origin) *logic.Formula {
	prefix := logic.True
	if origin == Created {
		prefix = logic.Not(logic.Field("generateName", logic.Not(logic.Matches(`^`+dnsLabel+`(\.`+dnsLabel+`)*-?$`))))
	}
	return n.identityWith(logic.And(logic.Field("name", stringsOf("k8slongname")), prefix))
}

func (n *Node) identityWith(metadata *logic.Formula) *logic.Formula {
	v := n.tree.version
	return logic.And(
		logic.Field("apiVersion", logic.Among(v.CRD.Spec.Group+"/"+v.Name)),
		logic.Field("kind", logic.Among(v.CRD.Spec.Names.Kind)),
		logic.Field("metadata", metadata),
	)
}

func (n *Node) resourceChecks() (l checkList) {
	scale := n.tree.version.Subresources.Scale
	switch {
	case n.IsResource && !n.isRoot():
		l.add(schema.Embedded, "true", logic.And(
			n.Having("apiVersion", logic.And(logic.Prefer("v1"), logic.Matches(`^([^/]+|[^/]*/[^/]*)$`))),
			n.Having("kind", logic.And(logic.Prefer("ConfigMap"), logic.Matches(`^[a-zA-Z]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?$`))),
		))
	case n.IsResource && scale != nil:
		replicas := logic.And(logic.Is(logic.Integer), logic.AtLeast(0), logic.Not(logic.Above(math.MaxInt32)))
		paths := []string{scale.SpecReplicasPath, scale.StatusReplicasPath}
		parts := []*logic.Formula{n.wherePresent(paths[0], replicas), n.wherePresent(paths[1], replicas)}
		if selector := scale.LabelSelectorPath; selector != nil {
			paths = append(paths, *selector)
			parts = append(parts, n.wherePresent(*selector, logic.Is(logic.String)))
		}
		l.add(Scale, strings.Join(paths, ", "), logic.And(parts...)).At = nil
	}
	return l
}

// wherePresent holds unless a path such as .spec.replicas leads to a value that fails f, or through one that is no object.
func (n *Node) wherePresent(jsonPath string, f *logic.Formula) *logic.Formula {
	names := strings.Split(strings.TrimPrefix(jsonPath, "."), ".")
	nodes := []*Node{n}
	for i, name := range names {
		nodes = append(nodes, nodes[i].Field(name))
	}
	for i, name := range slices.Backward(names) {
		f = logic.And(logic.Is(logic.Object|logic.Null), logic.Not(nodes[i].Having(name, logic.Not(f))))
	}
	return f
}
