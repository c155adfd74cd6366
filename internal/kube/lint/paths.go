package lint

import (
	"fmt"
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/internal/prose"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/client-go/util/jsonpath"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/shape"
)

// danglingPaths finds printer columns and scale paths that name no field.
func danglingPaths(d *crd.Definition, stored *apiextensions.CustomResourceDefinition) (findings []diag.Finding) {
	if !prunes(stored) {
		return nil // any field can exist
	}
	seen := map[string]bool{} // v1beta1 can share a column among versions
	for i, version := range stored.Spec.Versions {
		root := d.SchemaOf(stored, version.Name).Root
		check := func(jsonPath, consequence string, keys ...diag.Path) {
			for _, key := range keys {
				for _, holder := range []diag.Path{diag.Keys("spec", "versions").Index(i), diag.Keys("spec")} {
					at := holder.Join(key)
					if jsonPath == "" || at.Text(d.Doc.Object) != jsonPath || seen[at.String()] {
						continue
					}
					if fault, repair := follow(root, jsonPath); fault != "" {
						seen[at.String()] = true
						findings = append(findings, diag.Warningf(diag.DanglingPath, at, "%s %s, so %s", jsonPath, fault, consequence).WithRepair("%s", repair))
					}
				}
			}
		}
		if root == nil || !version.Served {
			continue
		}
		columns, _ := apiextensions.GetColumnsForVersion(stored, version.Name) // the version exists
		for j, column := range columns {
			at := diag.Keys("additionalPrinterColumns").Index(j)
			check(column.JSONPath, fmt.Sprintf("the column %s is always empty", column.Name), at.Key("jsonPath"), at.Key("JSONPath"))
		}
		if subresources, _ := apiextensions.GetSubresourcesForVersion(stored, version.Name); subresources != nil && subresources.Scale != nil {
			scale, at := subresources.Scale, diag.Keys("subresources", "scale")
			check(scale.SpecReplicasPath, "kubectl scale and autoscalers cannot set the replicas", at.Key("specReplicasPath"))
			check(scale.StatusReplicasPath, "the scale subresource always reports 0 replicas", at.Key("statusReplicasPath"))
			if scale.LabelSelectorPath != nil {
				check(*scale.LabelSelectorPath, "autoscalers find no pods", at.Key("labelSelectorPath"))
			}
		}
	}
	return findings
}

// follow says why a JSON path can never find a value, or returns "".
func follow(root *schema.Props, jsonPath string) (fault, repair string) {
	parsed, err := jsonpath.Parse("", "{"+jsonPath+"}")
	if err != nil {
		return "is not a valid JSON path (" + err.Error() + ")", "correct it"
	}
	steps, _ := parsed.Root.Nodes[0].(*jsonpath.ListNode)
	node := root
	for i, step := range steps.Nodes {
		switch step := step.(type) {
		case *jsonpath.FieldNode:
			if step.Value == "" {
				continue
			}
			if (node == root || node.XEmbeddedResource) && slices.Contains(standardFields, step.Value) {
				return followMetadata(step.Value, steps.Nodes[i+1:])
			}
			child, _ := schema.Child(node, diag.Step{Key: step.Value})
			if child == nil && (schema.Preserves(node) || node.AdditionalProperties != nil) {
				return "", ""
			}
			if child == nil {
				return undeclared(step.Value, slices.Collect(maps.Keys(node.Properties)), node.Type)
			}
			node = child
		case *jsonpath.ArrayNode, *jsonpath.FilterNode:
			if schema.Preserves(node) {
				return "", ""
			}
			node = schema.ItemsOf(node)
			if node == nil {
				return "takes an item of something that is not a list", "correct the path"
			}
		default:
			return "", ""
		}
	}
	return "", ""
}

func followMetadata(name string, rest []jsonpath.Node) (fault, repair string) {
	if name == "metadata" && len(rest) > 0 {
		if step, isField := rest[0].(*jsonpath.FieldNode); isField && !slices.Contains(shape.ObjectMeta.Fields(), step.Value) {
			return undeclared(step.Value, shape.ObjectMeta.Fields(), "object")
		}
	}
	return "", ""
}

func undeclared(name string, declared []string, ownerType string) (fault, repair string) {
	fault = fmt.Sprintf("names %q, which the schema does not declare there", name)
	if similar, found := prose.Closest(name, declared); found {
		return fault, fmt.Sprintf("did you mean %q?", similar)
	}
	if ownerType == "array" {
		return fault, "choose items of the list first, as with [0] or [*]"
	}
	return fault, "declare the field, or correct the path"
}
