package gen

import (
	"go.yaml.in/yaml/v3"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// A placedRepair is a change for the target, with the path that its line has in the generated CRD.
type placedRepair struct {
	diag.Repair
	path diag.Path
}

func placeRepairs(generated []byte, repairs []diag.Repair) (placed []placedRepair) {
	if len(repairs) == 0 {
		return nil
	}
	var document yaml.Node
	_ = yaml.Unmarshal(generated, &document) // without paths, the repairs are reported at the kind
	paths := map[int]diag.Path{}
	var visit func(node *yaml.Node, at diag.Path)
	visit = func(node *yaml.Node, at diag.Path) {
		for i, child := range node.Content {
			switch {
			case node.Kind == yaml.DocumentNode:
				visit(child, at)
			case node.Kind == yaml.SequenceNode:
				visit(child, at.Index(i))
			case i%2 == 1:
				key := node.Content[i-1]
				paths[key.Line] = at.Key(key.Value)
				visit(child, at.Key(key.Value))
			}
		}
	}
	visit(&document, nil)
	for _, repair := range repairs {
		placed = append(placed, placedRepair{repair, paths[repair.Line]})
	}
	return placed
}

// traceRepairs moves the repairs to their Go lines. One that changes what the CRD accepts or stores becomes a warning.
func (g *generator) traceRepairs(kind runtimeschema.GroupKind, object map[string]any, repairs []placedRepair) {
	for _, repair := range repairs {
		path := repair.path
		// Of a rule's keys, only its text tells which marker wrote it.
		if entry := path.Parent(); entry.Parent().Last() == schema.Validations {
			path = entry.Key("rule")
		}
		if repair.Effect != diag.Same || path.Last() == "selectableFields" { // clients lose those
			g.trace(kind, object, diag.Warningf(diag.Target, path, "%s", repair.Message).
				WithRepair("start --kubernetes at a later release, or leave this to the controller or a webhook"))
			continue
		}
		file, position := g.position(g.origin(kind, object, path))
		repair.File, repair.Line, repair.Column = file, position.Line, position.Column
		g.Repairs = append(g.Repairs, repair.Repair)
	}
}
