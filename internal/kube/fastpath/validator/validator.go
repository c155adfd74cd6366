// Package validator checks a value against a CRD's OpenAPI schema.
//
// It has two stand-ins. The walk between nodes (this file) replaces upstream's,
// which compares every error with all earlier ones and so takes quadratic time.
// The check of one node's keywords (keywords.go) passes what plainly holds, and
// leaves every error to upstream.
package validator

import (
	"slices"
	"strconv"
	"sync"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// A Node validates a value and all below it. It is compiled as far as values
// have reached it, and safe for concurrent use.
type Node struct {
	schema *schema.Props
	// A field's schema is large, so it stays in its parent's map until a value reaches it.
	siblings map[string]schema.Props
	name     string
	adapt    validation.PostProcessFunc

	formats strfmt.Registry     // only at the root
	whole   func() *spec.Schema // only at the root

	once          sync.Once
	own           *keywords
	properties    map[string]*Node
	values, items *Node
}

// Compile prepares a schema, of which adapt may change each node's keywords.
func Compile(s *schema.Props, adapt validation.PostProcessFunc, formats strfmt.Registry) *Node {
	if s == nil {
		s = &schema.Props{}
	}
	return &Node{schema: s, adapt: adapt, formats: formats, whole: sync.OnceValue(func() *spec.Schema { return convert(s, adapt) })}
}

func convert(s *schema.Props, adapt validation.PostProcessFunc) *spec.Schema {
	var converted spec.Schema
	if err := validation.ConvertJSONSchemaPropsWithPostProcess(s, &converted, adapt); err != nil {
		panic(err) // the server has converted the schema of a CRD that it accepts
	}
	return &converted
}

func (n *Node) compile() {
	child := func(s *schema.Props) *Node {
		if s == nil {
			return nil
		}
		return &Node{schema: s, adapt: n.adapt}
	}
	own := n.siblings[n.name]
	if n.schema != nil {
		own = *n.schema
	}
	n.items = child(schema.ItemsOf(&own))
	if len(own.Properties) > 0 {
		n.properties = make(map[string]*Node, len(own.Properties))
	}
	for name := range own.Properties {
		n.properties[name] = &Node{siblings: own.Properties, name: name, adapt: n.adapt}
	}
	own.Properties, own.Items, own.XValidations = nil, nil, nil
	switch more := own.AdditionalProperties; {
	case more == nil:
	case more.Allows:
		n.values, own.AdditionalProperties = child(more.Schema), nil
	default: // the node refuses undeclared fields, so it needs their names
		own.Properties = map[string]schema.Props{}
		for name := range n.properties {
			own.Properties[name] = schema.Props{}
		}
	}
	n.own = newKeywords(convert(&own, n.adapt))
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
	if !fastpath.Walk.IsOn() {
		return n.validateUpstream(value, unchanged)
	}
	w := spareWalks.Get().(*walk)
	defer spareWalks.Put(w)
	*w = walk{formats: n.formats, steps: w.steps[:0]}
	w.visit(n, value, unchanged)
	return w.faults
}

// validateUpstream leaves the whole value to upstream.
func (n *Node) validateUpstream(value any, unchanged *common.CorrelatedObject) []Fault {
	w := walk{formats: n.formats}
	w.askUpstream(n.whole(), value, unchanged)
	return w.faults
}

var spareWalks = sync.Pool{New: func() any { return &walk{} }}

type walk struct {
	formats strfmt.Registry
	steps   []step
	faults  []Fault
}

type step struct {
	diag.Step
	declared bool
}

// place returns the path of the current value, and upstream's spelling of it.
func (w *walk) place() (path diag.Path, name string) {
	for _, s := range w.steps {
		path = append(path, s.Step)
		switch {
		case s.IsIndex:
			name += "[" + strconv.Itoa(s.Index) + "]"
		case s.declared && name == "":
			name = s.Key
		default:
			name += "." + s.Key
		}
	}
	return slices.Clip(path), name
}

func (w *walk) askUpstream(s *spec.Schema, value any, unchanged *common.CorrelatedObject) {
	var options []validation.ValidationOption
	if unchanged != nil {
		options = append(options, validation.WithRatcheting(unchanged))
	}
	path, name := w.place()
	for _, err := range validation.NewRatchetingSchemaValidator(s, nil, name, w.formats).ValidateUpdate(value, nil, options...).Errors {
		w.faults = append(w.faults, Fault{err, path, name})
	}
}

func (w *walk) visit(n *Node, value any, unchanged *common.CorrelatedObject) {
	if unchanged != nil && unchanged.CachedDeepEqual() {
		return
	}
	n.once.Do(n.compile)
	if !fastpath.Keywords.IsOn() || n.own.judge(w.formats, value) != passes {
		w.askUpstream(&n.own.Schema, value, unchanged)
	}
	descend := func(child *Node, value any, s step, unchanged *common.CorrelatedObject) {
		w.steps = append(w.steps, s)
		w.visit(child, value, unchanged)
		w.steps = w.steps[:len(w.steps)-1]
	}
	switch value := value.(type) {
	case []any:
		for i := 0; n.items != nil && i < len(value); i++ {
			descend(n.items, value[i], step{Step: diag.Step{Index: i, IsIndex: true}}, unchanged.Index(i))
		}
	case map[string]any:
		for key, field := range value {
			child, declared := n.properties[key]
			switch next := (step{diag.Step{Key: key}, declared}); {
			case !declared && n.values == nil:
			case !declared:
				descend(n.values, field, next, unchanged.Key(key))
			case len(w.steps) == 0 && (key == "apiVersion" || key == "kind"):
				descend(child, field, next, nil)
			default:
				descend(child, field, next, unchanged.Key(key))
			}
		}
	}
}
