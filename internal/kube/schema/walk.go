// Package schema walks the OpenAPI schemas of a CRD and names their parts.
//
// walk.go has the keywords, and visits and looks up nodes. place.go takes apart
// a path into a schema, and spells it for users and as the server does.
package schema

import (
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// Props is a schema, in the form that v1 and v1beta1 are both converted to.
type Props = apiextensions.JSONSchemaProps

// The keywords that hold other schemas, and some that are often named.
const (
	Properties           = "properties"
	Items                = "items"
	AdditionalProperties = "additionalProperties"
	AllOf                = "allOf"
	AnyOf                = "anyOf"
	OneOf                = "oneOf"
	Not                  = "not"

	Validations     = "x-kubernetes-validations"
	IntOrString     = "x-kubernetes-int-or-string"
	PreserveUnknown = "x-kubernetes-preserve-unknown-fields"
	Embedded        = "x-kubernetes-embedded-resource"
	ListType        = "x-kubernetes-list-type"
	ListMapKeys     = "x-kubernetes-list-map-keys"
	MapType         = "x-kubernetes-map-type"
)

// Types lists the types that a schema can have.
var Types = []string{"array", "boolean", "integer", "number", "object", "string"}

// typeSynonyms are the names of types in the languages that people come from.
var typeSynonyms = map[string]string{
	"int": "integer", "int32": "integer", "int64": "integer", "long": "integer",
	"float": "number", "float32": "number", "float64": "number", "double": "number",
	"bool": "boolean", "str": "string", "text": "string", "list": "array", "map": "object", "dict": "object",
}

// TypeMeantBy returns the type that a name in another case or language stands for, or "".
func TypeMeantBy(name string) string {
	name = strings.ToLower(name)
	if slices.Contains(Types, name) {
		return name
	}
	return typeSynonyms[name]
}

// IsJunctor reports whether the keyword combines checks on one value.
func IsJunctor(keyword string) bool {
	return keyword == AllOf || keyword == AnyOf || keyword == OneOf || keyword == Not
}

// A Node is a schema together with its place in the root schema.
type Node struct {
	*Props
	Parent    *Node
	Keyword   string // under which the parent holds it
	Name      string // of a property
	Index     int    // in a junctor's list
	InJunctor bool
}

// Path leads from the root schema to the node, as the file has it.
func (n *Node) Path() diag.Path {
	switch n.Keyword {
	case "":
		return nil
	case Properties:
		return n.Parent.Path().Key(Properties, n.Name)
	case AllOf, AnyOf, OneOf:
		return n.Parent.Path().Key(n.Keyword).Index(n.Index)
	}
	return n.Parent.Path().Key(n.Keyword)
}

// Subject names the field that the node describes.
func (n *Node) Subject() string { return Split(n.Path()).Subject }

// Walk visits every node, parents first and siblings in no fixed order.
func Walk(root *Props, visit func(*Node)) { (&walker{visit: visit}).start(root) }

// Edit is Walk for a visitor that changes the nodes.
func Edit(root *Props, visit func(*Node)) { (&walker{visit: visit, writeBack: true}).start(root) }

// Scan is Walk for a visitor that keeps no node, which spares it the allocations.
func Scan(root *Props, visit func(*Node)) { (&walker{visit: visit, reuses: true}).start(root) }

// Has reports whether any node satisfies the test, which must not keep it.
func Has(root *Props, test func(*Node) bool) (found bool) {
	Scan(root, func(n *Node) { found = found || test(n) })
	return found
}

type walker struct {
	visit             func(*Node)
	writeBack, reuses bool
	frames            []*frame // by depth
}

// A frame holds a node and, for a property, the copy that a map hands out.
type frame struct {
	node     Node
	property Props
}

func (w *walker) start(root *Props) {
	if root != nil {
		w.walk(&Node{Props: root}, 0)
	}
}

func (w *walker) frame(depth int) *frame {
	if !w.reuses {
		return &frame{}
	}
	if depth == len(w.frames) {
		w.frames = append(w.frames, &frame{})
	}
	return w.frames[depth]
}

func (w *walker) walk(n *Node, depth int) {
	w.visit(n)
	for name, property := range n.Properties {
		f := w.frame(depth)
		f.property, f.node = property, Node{&f.property, n, Properties, name, 0, n.InJunctor}
		w.walk(&f.node, depth+1)
		if w.writeBack {
			n.Properties[name] = f.property
		}
	}
	descend := func(child *Props, keyword string, index int) {
		if child != nil {
			f := w.frame(depth)
			f.node = Node{child, n, keyword, "", index, n.InJunctor || IsJunctor(keyword)}
			w.walk(&f.node, depth+1)
		}
	}
	descend(ItemsOf(n.Props), Items, 0)
	descend(ValuesOf(n.Props), AdditionalProperties, 0)
	for i := range n.AllOf {
		descend(&n.AllOf[i], AllOf, i)
	}
	for i := range n.AnyOf {
		descend(&n.AnyOf[i], AnyOf, i)
	}
	for i := range n.OneOf {
		descend(&n.OneOf[i], OneOf, i)
	}
	descend(n.Not, Not, 0)
}

// ItemsOf returns the schema of a list's items, or nil.
func ItemsOf(s *Props) *Props {
	if s == nil || s.Items == nil {
		return nil
	}
	return s.Items.Schema
}

// ValuesOf returns the schema of a map's values, or nil.
func ValuesOf(s *Props) *Props {
	if s == nil || s.AdditionalProperties == nil {
		return nil
	}
	return s.AdditionalProperties.Schema
}

// Preserves reports whether the node keeps fields that it does not declare.
func Preserves(s *Props) bool {
	return s.XPreserveUnknownFields != nil && *s.XPreserveUnknownFields
}

// Child returns the schema of a value's field or item, and the path to it
// from the value's schema. The schema is nil if there is none.
func Child(s *Props, step diag.Step) (*Props, diag.Path) {
	if step.IsIndex {
		return ItemsOf(s), diag.Keys(Items)
	}
	if property, declared := s.Properties[step.Key]; declared {
		return new(property), diag.Keys(Properties, step.Key)
	}
	return ValuesOf(s), diag.Keys(AdditionalProperties)
}

// Describing returns the schema of the value at a path of an object, or nil,
// and the path to that schema.
func Describing(root *Props, value diag.Path) (*Props, diag.Path) {
	var path diag.Path
	for _, step := range value {
		if root == nil {
			break
		}
		var hop diag.Path
		root, hop = Child(root, step)
		path = append(path, hop...)
	}
	return root, path
}

// ImpliedType returns the type that a node's keywords are meant for, or "".
func ImpliedType(s *Props) string {
	switch {
	case len(s.Properties) > 0 || s.AdditionalProperties != nil || len(s.Required) > 0:
		return "object"
	case s.Items != nil || s.MinItems != nil || s.MaxItems != nil:
		return "array"
	case s.Pattern != "" || s.MinLength != nil || s.MaxLength != nil:
		return "string"
	}
	return ""
}
