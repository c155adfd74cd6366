// Package validator checks a value against a CRD's OpenAPI schema.
//
// Upstream's validator judges each node's own keywords, unless they plainly
// hold, and this package walks between the nodes.
// Upstream's walk compares every error with all
// earlier ones, which is quadratic, and loses the structure of paths. It
// remains the oracle in the tests.
package validator

import (
	"slices"
	"strconv"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// A Node validates a value and all below it. It is safe for concurrent use.
type Node struct {
	own           *keywords
	properties    map[string]*Node
	values, items *Node
}

// Compile prepares a schema.
func Compile(s *spec.Schema) *Node {
	if s == nil {
		return nil
	}
	n, own := &Node{}, *s
	own.Properties, own.Items = nil, nil
	if len(s.Properties) > 0 {
		n.properties = make(map[string]*Node, len(s.Properties))
	}
	for name, property := range s.Properties {
		n.properties[name] = Compile(&property)
	}
	if s.Items != nil {
		n.items = Compile(s.Items.Schema)
	}
	switch more := s.AdditionalProperties; {
	case more == nil:
	case more.Allows:
		n.values, own.AdditionalProperties = Compile(more.Schema), nil
	default: // the node refuses undeclared fields, so it needs their names
		own.Properties = map[string]spec.Schema{}
		for name := range s.Properties {
			own.Properties[name] = spec.Schema{}
		}
	}
	n.own = newKeywords(&own)
	return n
}

// A Fault is one of upstream's errors, with the value whose node raised it.
// A missing field, or a fault found through a junctor, lies below that value.
type Fault struct {
	Err  error
	Path diag.Path
	Name string // upstream's spelling of Path, with which the name in Err starts
}

// Validate returns the faults in no fixed order. On an update, unchanged pairs
// the value with the old one, and faults under an unchanged value are forgiven.
func (n *Node) Validate(value any, unchanged *common.CorrelatedObject) []Fault {
	var w walk
	w.visit(n, value, "", unchanged)
	return w.faults
}

type walk struct {
	path   diag.Path
	faults []Fault
}

func (w *walk) askUpstream(n *Node, value any, name string, unchanged *common.CorrelatedObject) {
	var options []validation.ValidationOption
	if unchanged != nil {
		options = append(options, validation.WithRatcheting(unchanged))
	}
	for _, err := range validation.NewRatchetingSchemaValidator(&n.own.Schema, nil, name, strfmt.Default).ValidateUpdate(value, nil, options...).Errors {
		w.faults = append(w.faults, Fault{err, slices.Clone(w.path), name})
	}
}

func (w *walk) visit(n *Node, value any, name string, unchanged *common.CorrelatedObject) {
	if unchanged != nil && unchanged.CachedDeepEqual() {
		return
	}
	if !n.own.passes(value) {
		w.askUpstream(n, value, name, unchanged)
	}
	descend := func(child *Node, value any, step diag.Step, name string, unchanged *common.CorrelatedObject) {
		w.path = append(w.path, step)
		w.visit(child, value, name, unchanged)
		w.path = w.path[:len(w.path)-1]
	}
	switch value := value.(type) {
	case []any:
		for i := 0; n.items != nil && i < len(value); i++ {
			descend(n.items, value[i], diag.Step{Index: i, IsIndex: true}, name+"["+strconv.Itoa(i)+"]", unchanged.Index(i))
		}
	case map[string]any:
		for key, field := range value {
			child, declared := n.properties[key]
			switch {
			case !declared && n.values == nil:
			case !declared:
				descend(n.values, field, diag.Step{Key: key}, name+"."+key, unchanged.Key(key))
			case name != "":
				descend(child, field, diag.Step{Key: key}, name+"."+key, unchanged.Key(key))
			case key == "apiVersion" || key == "kind":
				descend(child, field, diag.Step{Key: key}, key, nil)
			default:
				descend(child, field, diag.Step{Key: key}, key, unchanged.Key(key))
			}
		}
	}
}
