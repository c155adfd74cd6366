package crd

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// hiddenFaults finds what the server would report once the faults are repaired. It
// checks a schema in stages (keywords, structure, defaults, CEL) and stops at
// the first that fails. So blank out what is at fault, along with the defaults
// and rules that depend on it, and ask again: what is then reported lies in
// parts of the schema that no repair of the first faults has to touch.
func (d *Definition) hiddenFaults(b *release.Behavior, crd, old *internalCRD, faults []fault) []fault {
	const laterStages = 3
	var hidden []fault
	known := map[string]bool{}
	for range laterStages {
		byNode := d.faultsByNode(faults)
		if len(byNode) == 0 {
			break
		}
		for _, f := range faults {
			known[f.err.Field] = true
		}
		crd = d.edited(crd, func(s Schema, n *schema.Node) {
			if faulty := byNode[s.Path.Join(n.Path()).String()]; faulty != nil {
				faulty.blank(n)
			}
		})
		faults = d.asOnRelease(b, crd, old, d.validate(crd, old))
		for _, f := range faults {
			if !known[f.err.Field] && d.isWritten(f.err.Field) {
				hidden = append(hidden, f)
			}
		}
	}
	return hidden
}

// isWritten tells faults in the user's schema from those that blanking makes.
func (d *Definition) isWritten(serverField string) bool {
	path := d.pathOf(serverField)
	place, inSchema := placeOf(path)
	_, written := path.In(d.Doc.Object)
	switch place.Keyword() {
	case "default", schema.Validations:
		return inSchema && written
	case "type": // hidden by a keyword that keeps the schema from being read at all
		node, _ := path.Parent().In(d.Doc.Object)
		keywords, _ := node.(map[string]any)
		return !written && place.Junctor == "" && keywords["$ref"] == nil && keywords[schema.PreserveUnknown] == nil && keywords[schema.IntOrString] == nil
	}
	return false
}

// A nodeFault says how much of a schema node cannot be trusted.
type nodeFault struct {
	inDefault   bool
	inStructure bool
	below       bool // the structure of a descendant is at fault
}

// faultsByNode maps nodes, by their path in the document, to their faults. It
// leaves out CEL rules: they come last, and hide nothing.
func (d *Definition) faultsByNode(all []fault) map[string]*nodeFault {
	faults := map[string]*nodeFault{}
	at := func(path diag.Path) *nodeFault {
		if faults[path.String()] == nil {
			faults[path.String()] = &nodeFault{}
		}
		return faults[path.String()]
	}
	for _, f := range all {
		err := f.err
		path := d.pathOf(err.Field)
		place, inSchema := placeOf(path)
		if !inSchema || f.IsCost() || place.Keyword() == schema.Validations && place.Junctor == "" {
			continue
		}
		owner := schemaRootOf(path).Join(place.Owner)
		if place.Keyword() == "default" && place.Junctor == "" && (err.Type != field.ErrorTypeRequired || f.Cause == servererr.DefaultFailsRule) {
			at(owner).inDefault = true
			continue
		}
		at(owner).inStructure = true
		if len(place.Rest) == 0 || err.Type == field.ErrorTypeRequired && place.Keyword() == "default" {
			// The fault is in how the parent holds this node.
			at(owner.Parent()).inStructure, at(owner.Parent().Parent()).inStructure = true, true
		}
		for ; len(owner) > 0; owner = owner.Parent() {
			at(owner.Parent()).below = true
		}
	}
	return faults
}

func (f *nodeFault) blank(n *schema.Node) {
	n.Default = nil
	if f.below || f.inStructure {
		n.XValidations = nil
	}
	if !f.inStructure {
		return
	}
	// Keep what the children's costs and transition rules depend on.
	blank := schema.Props{Type: "object", MaxItems: n.MaxItems, MaxProperties: n.MaxProperties, Required: n.Required}
	switch {
	case n.Name == "metadata" && n.Parent.Parent == nil:
	case len(n.Properties) > 0 || n.Parent == nil:
		blank.Properties = n.Properties
	case schema.ItemsOf(n.Props) != nil:
		blank.Type, blank.Items = "array", &apiextensions.JSONSchemaPropsOrArray{Schema: n.Items.Schema}
		blank.XListType, blank.XListMapKeys = n.XListType, n.XListMapKeys
	case schema.ValuesOf(n.Props) != nil:
		blank.AdditionalProperties = n.AdditionalProperties
	case !slices.Contains([]string{"object", "array"}, n.Type):
		blank.Type = "string"
	}
	*n.Props = blank
}
