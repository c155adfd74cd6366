package lint

import (
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// NullsOfResource warns of the nulls in an accepted resource that a create
// drops. Server-side apply does not drop them, so they fail the schema.
func NullsOfResource(version *crd.Version, object map[string]any) (findings []diag.Finding) {
	if !version.Prunes || version.Schema.Root == nil || !hasNull(object) {
		return nil
	}
	var visit func(path diag.Path, value any, node *schema.Props)
	visit = func(path diag.Path, value any, node *schema.Props) {
		if node == nil {
			return
		}
		switch value := value.(type) {
		case nil:
			if refusesNull(node) {
				finding := diag.Warningf(diag.ApplyNull, slices.Clone(path), "%s is null, which a create drops but server-side apply refuses", path)
				findings = append(findings, finding.At(diag.AtKey).WithRepair("give it a value, or remove it"))
			}
		case []any:
			for i, item := range value {
				visit(append(path, diag.Step{Index: i, IsIndex: true}), item, schema.ItemsOf(node))
			}
		case map[string]any:
			isRoot := len(path) == 0
			for key, child := range value {
				isObjectMeta := key == "metadata" && (isRoot || node.XEmbeddedResource)
				isReset := key == "status" && isRoot && version.Subresources.Status != nil
				if !isObjectMeta && !isReset {
					childNode, _ := schema.Child(node, diag.Step{Key: key})
					visit(append(path, diag.Step{Key: key}), child, childNode)
				}
			}
		}
	}
	visit(nil, object, version.Schema.Root)
	return findings
}

func refusesNull(node *schema.Props) bool {
	isTyped := node.Type != "" || node.XIntOrString
	return isTyped && !node.Nullable && node.Default == nil
}

// hasNull spares most objects the walk beside their schema.
func hasNull(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, hasNull)
	case map[string]any:
		for _, child := range value {
			if hasNull(child) {
				return true
			}
		}
	}
	return value == nil
}
