// Package encode turns the schema of a CRD's version into formulas on the
// objects that a release stores: pruned, defaulted and valid.
//
// Its parts:
//
//   - the tree of schema nodes (node.go), and the formula of each (formula.go)
//   - keywords (keywords.go), formats (formats.go), and what the server demands
//     of every resource (resource.go)
//   - CEL rules (rule.go): parsing (expression.go), field access (term.go),
//     comparisons (comparison.go), strings (text.go), sizes and counts (measure.go),
//     all and exists (loop.go), rules against duplicates (uniqueness.go), and
//     whatever can only be evaluated (predicate.go)
//   - formulas that leave out some rules or keywords (constraint.go)
//   - what differs by release (releases.go), and short formulas for wide objects (outline.go)
//   - how a new schema sees the objects that an old one stored (upgrade.go), and compares them (equality.go)
package encode

import (
	"maps"
	"slices"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A Node is the schema of one place in an object. It is nil for a place that
// is pruned, and not safe for concurrent use.
type Node struct {
	*schema.Props
	// Path leads from the root schema to the node, or to its nearest declared ancestor.
	Path       diag.Path
	IsDeclared bool
	IsResource bool
	// KeepsUnknown says that undeclared fields are stored.
	KeepsUnknown bool

	tree   *tree
	parent *Node
	// before is the same place in the old schema, in a tree made by After.
	before     *Node
	isItem     bool
	isMetadata bool // or below it, where the server's Go type drops nulls
	// belowNull says that an ancestor's default holds a null. The server stores
	// that null even where it would drop one from a request.
	belowNull bool

	fields        map[string]*Node
	others, items *Node
	formulas      [2]*logic.Formula // by Origin
	outlines      [2]*logic.Formula // by Origin
	ownFormulas   [2]*logic.Formula // by Origin
	names         []string
	rules         []Rule
	checks        []Check
	inputChange   *inputChange
	structure     *structural.Structural
	probe         *celrules.Probe
}

type tree struct {
	version      *crd.Version
	behavior     *release.Behavior
	compiler     celrules.Compiler
	expressions  map[string]*expression
	translations map[translation]outcome
}

// Of returns the root of a version's schema, as the newest release reads it.
func Of(v *crd.Version) *Node { return On(release.Newest, v) }

// On is Of for any release.
func On(r release.Release, v *crd.Version) *Node { return After(nil, r, v) }

// After returns the root of a later schema. Its checks are formulas on what
// the earlier one stores, and allow for the defaults of the fields that it adds.
func After(earlier *Node, r release.Release, v *crd.Version) *Node {
	n := &Node{
		Props:      v.Schema.Root,
		IsDeclared: true,
		IsResource: true,
		before:     earlier,
		tree:       &tree{version: v, behavior: r.Behavior(), expressions: map[string]*expression{}, translations: map[translation]outcome{}},
	}
	if n.Props == nil {
		n.Props = &schema.Props{}
	}
	n.KeepsUnknown = !v.Prunes || schema.Preserves(n.Props)
	return n
}

func (n *Node) child(s *schema.Props, hop ...string) *Node {
	return &Node{
		Props:        s,
		Path:         n.Path.Key(hop...),
		IsDeclared:   len(hop) > 0,
		IsResource:   s.XEmbeddedResource,
		KeepsUnknown: !n.tree.version.Prunes || schema.Preserves(s),
		tree:         n.tree,
		parent:       n,
		isMetadata:   n.isMetadata,
		belowNull:    n.belowNull || n.Default != nil && holdsNull(*n.Default),
	}
}

func holdsNull(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), holdsNull)
	case []any:
		return slices.ContainsFunc(value, holdsNull)
	}
	return value == nil
}

// unchecked returns a child that takes any value.
func (n *Node) unchecked() *Node { return n.child(&schema.Props{Nullable: true}) }

// IsUnchecked reports whether no schema describes the place, nor any below it.
func (n *Node) IsUnchecked() bool { return !n.IsDeclared && n.Type == "" }

// Names lists the fields that have a schema of their own, in order.
func (n *Node) Names() []string {
	if n.names != nil {
		return n.names
	}
	names := slices.Collect(maps.Keys(n.Properties))
	if n.IsResource {
		names = append(names, "apiVersion", "kind", "metadata")
	}
	slices.Sort(names)
	n.names = slices.Clip(slices.Compact(names))
	return n.names
}

// Field returns the node of a field of any name.
func (n *Node) Field(name string) *Node {
	if n == nil {
		return nil
	}
	child, known := n.fields[name]
	if known {
		return child
	}
	if property, declared := n.Properties[name]; declared {
		child = n.child(&property, schema.Properties, name)
		child.IsDeclared = n.declares(name)
	}
	if n.IsResource && IsStandard(name) {
		child = n.standardField(name, child)
	} else if child == nil {
		child = n.undeclared()
	}
	if child != nil {
		child.before = n.before.Field(name)
		if !child.IsDeclared {
			child.Path = n.Path
		}
	}
	if n.fields == nil {
		n.fields = map[string]*Node{}
	}
	n.fields[name] = child
	return child
}

// declares tells the CRD's own fields from those that standardField added.
func (n *Node) declares(name string) bool {
	if !n.isMetadata {
		return true
	}
	return n.IsDeclared && schema.At(n.tree.version.Schema.Root, n.Path.Key(schema.Properties, name)) != nil
}

func (n *Node) undeclared() *Node {
	switch {
	case schema.ValuesOf(n.Props) != nil:
		child := n.child(schema.ValuesOf(n.Props), schema.AdditionalProperties)
		child.IsDeclared = n.IsDeclared
		return child
	case n.AdditionalProperties != nil:
		child := n.unchecked()
		child.KeepsUnknown = child.KeepsUnknown || n.isMetadata
		return child
	case n.KeepsUnknown:
		child := n.unchecked()
		child.KeepsUnknown = true
		return child
	}
	return nil
}

// Others returns the node of the fields that are not among Names.
func (n *Node) Others() *Node {
	if n == nil {
		return nil
	}
	if n.others == nil {
		n.others = n.undeclared()
		if n.others != nil {
			n.others.before = n.before.Others()
		}
	}
	return n.others
}

// Items returns the node of a list's items.
func (n *Node) Items() *Node {
	if n == nil {
		return nil
	}
	if n.items == nil {
		if items := schema.ItemsOf(n.Props); items != nil {
			n.items = n.child(items, schema.Items)
			n.items.IsDeclared = n.IsDeclared
		} else {
			n.items = n.unchecked()
		}
		n.items.KeepsUnknown = n.items.KeepsUnknown || n.KeepsUnknown
		n.items.isItem = true
		n.items.before = n.before.Items()
	}
	return n.items
}

// A NullHandling is what the server does with a null.
type NullHandling int

// The ways to handle a null.
const (
	NullRefused NullHandling = iota
	NullKept
	NullDropped
	NullDefaulted
)

// OnNull says what becomes of a null at the place.
func (n *Node) OnNull() NullHandling {
	switch isReplaced := !n.Nullable && n.tree.version.Prunes; {
	case isReplaced && n.Default != nil:
		return NullDefaulted
	case isReplaced && !n.isItem, n.isMetadata:
		return NullDropped
	case allowsNull(n.Props):
		return NullKept
	}
	return NullRefused
}

// allowsNull follows the validator, which checks a null against the type and
// the enum only. A null fails every enum.
func allowsNull(s *schema.Props) bool {
	return (s.Nullable || s.Type == "" && !s.XIntOrString) && len(s.Enum) == 0
}

// DefaultValue returns what is stored in place of a missing value, or nil.
func (n *Node) DefaultValue() any {
	if n == nil || n.Default == nil {
		return nil
	}
	return n.WithDefaults(*n.Default)
}

// WithDefaults returns a copy of a value with the defaults of its fields.
func (n *Node) WithDefaults(value any) any {
	value = runtime.DeepCopyJSONValue(value)
	if logic.KindOf(value)&(logic.Object|logic.List) != 0 {
		defaulting.Default(value, n.structural())
	}
	return value
}

// structural returns nil if the schema is not structural. It then has neither defaults nor rules.
func (n *Node) structural() *structural.Structural {
	if n.structure == nil {
		n.structure, _ = structural.NewStructural(n.Props)
	}
	return n.structure
}
