package crd

import (
	"cmp"
	"math"
	"slices"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// The keywords that bound a size.
const (
	MaxItems      = "maxItems"
	MaxProperties = "maxProperties"
	MaxLength     = "maxLength"
)

// A Bound is the keyword, written or missing, that limits the size of a list,
// map or string in a release's cost estimates.
type Bound struct {
	ID      string    // the same for a node on every release
	Path    diag.Path // of the node, from the root schema
	Keyword string
	Value   *int64 // nil if the keyword is missing
	// Least is the smallest value that leaves room for the node's minimum, enum and default.
	Least int64
	// HasEnum marks a string with an enum.
	HasEnum bool
	// IsImplied says that the size is limited without the keyword: by an enum, or as a name.
	IsImplied bool
	// IsIgnored says that the estimator overlooks the keyword. Remedy then says what to do.
	IsIgnored bool
	Remedy    string

	unit    int64 // the size in estimates of one item or character
	ceiling int64 // above which the value makes no difference
}

func newBound(path diag.Path, keyword string, node *schema.Props) Bound {
	bound := Bound{ID: path.String(), Path: path, Keyword: keyword, Least: 1, unit: 1, ceiling: math.MaxInt64}
	var minimum *int64
	switch keyword {
	case MaxItems:
		bound.Value, minimum = node.MaxItems, node.MinItems
	case MaxProperties:
		bound.Value, minimum = node.MaxProperties, node.MinProperties
	default:
		bound.Value, minimum = node.MaxLength, node.MinLength
		bound.HasEnum = node.Type == "string" && len(node.Enum) > 0
	}
	if minimum != nil {
		bound.Least = max(bound.Least, *minimum)
	}
	if node.Default != nil {
		bound.Least = max(bound.Least, sizeOf(*node.Default))
	}
	for _, value := range node.Enum {
		bound.Least = max(bound.Least, sizeOf(value))
	}
	return bound
}

func sizeOf(value any) int64 {
	switch value := value.(type) {
	case string:
		return int64(utf8.RuneCountInString(value))
	case []any:
		return int64(len(value))
	case map[string]any:
		return int64(len(value))
	}
	return 0
}

// boundsAround returns the bounds of the lists and maps that hold a node, outermost first.
func boundsAround(n *schema.Node) (bounds []Bound) {
	for above := n.Parent; above != nil; above = above.Parent {
		switch {
		case above.Type == "array":
			bounds = append(bounds, newBound(above.Path(), MaxItems, above.Props))
		case above.Type == "object" && above.AdditionalProperties != nil:
			bounds = append(bounds, newBound(above.Path(), MaxProperties, above.Props))
		}
	}
	slices.Reverse(bounds)
	return bounds
}

// boundOfInput returns the bound of a value that a rule of the owner reads.
func boundOfInput(b *release.Behavior, root *schema.Props, owner *schema.Node, input celrules.Input) Bound {
	path := owner.Path().Join(input.Path)
	// A rule sees the type and the names of a resource even if they are not declared.
	node := cmp.Or(schema.At(root, path), &schema.Props{})
	switch {
	case input.Type.IsList():
		return newBound(path, MaxItems, node)
	case input.Type.IsMap():
		return newBound(path, MaxProperties, node)
	}
	bound := newBound(path, MaxLength, node)
	if node.Format != "byte" || node.XIntOrString {
		bound.unit = utf8.UTFMax
	}
	switch name := replacedName(root, owner, path); {
	case name == "name" && b.Has(release.NameBoundsCost):
		bound.IsImplied, bound.unit, bound.ceiling = true, utf8.UTFMax, int64(validation.DNS1123SubdomainMaxLength)
	case name == "generateName" && b.Has(release.NameBoundsCost):
		bound.IsImplied, bound.unit, bound.ceiling = true, utf8.UTFMax, int64(validation.DNS1123SubdomainMaxLength-1)
	case name != "":
		bound.IsIgnored = true
		bound.Remedy = "declare apiVersion, kind, metadata.name and metadata.generateName as strings; maxLength counts only if all four are declared"
	case node.XIntOrString && !b.Has(release.IntOrStringBoundsCost):
		bound.IsIgnored = true
		bound.Remedy = "maxLength counts on an integer-or-string only from Kubernetes " + release.IntOrStringBoundsCost.Since()
	case bound.HasEnum && node.Format != "byte":
		bound.IsImplied = b.Has(release.EnumsBoundCost)
	}
	return bound
}

// namePaths lead from a resource to the fields that every rule on it can read.
var namePaths = []diag.Path{
	diag.Keys(schema.Properties, "apiVersion"),
	diag.Keys(schema.Properties, "kind"),
	diag.Keys(schema.Properties, "metadata", schema.Properties, "name"),
	diag.Keys(schema.Properties, "metadata", schema.Properties, "generateName"),
}

// replacedName names the field at a path if the owner's rules see the server's
// own schema for it: see declaresNames. Otherwise it returns "".
func replacedName(root *schema.Props, owner *schema.Node, path diag.Path) string {
	outermost := owner
	for isSeenByRules(outermost.Parent) {
		outermost = outermost.Parent
	}
	for _, tail := range namePaths {
		depth := len(path) - len(tail)
		if depth < len(outermost.Path()) || !slices.Equal(path[depth:], tail) {
			continue
		}
		holder := schema.At(root, path[:depth])
		if holder != nil && (depth == 0 || holder.XEmbeddedResource) && !declaresNames(holder) {
			return tail.Last()
		}
	}
	return ""
}
