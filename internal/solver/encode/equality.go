package encode

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	apicel "k8s.io/apiserver/pkg/cel"
)

// mayBeNull reports whether the place can store a null, under this schema or the earlier one.
func (n *Node) mayBeNull() bool {
	return n != nil && (n.OnNull() == NullKept || n.belowNull || n.before.mayBeNull())
}

// isLiteral reports whether CEL takes two of the node's values as equal exactly
// if their JSON is. It does not for 1 and 1.0, or for 1h and 60m.
func (n *Node) isLiteral() bool {
	return isScalar(celTypeOf(n.Props)) && n.Type != "number" && !n.mayBeNull()
}

// keptEquality returns the scope of the earlier schema, if a == b compares the
// old and the updated value of one place, and still holds wherever it did.
func (s *scope) keptEquality(a, b ast.Expr) (before *scope, isKept bool) {
	x, isX := s.place(a)
	y, isY := s.place(b)
	if !s.isUpdate || !isX || !isY || x.node != y.node || x.node.before == nil || !x.node.changedInput().retyped {
		return nil, false
	}
	// The expression must mean the same under the earlier schema.
	isRetyped := func(on step) bool { return on.from != nil && on.from.isRetyped() }
	if slices.ContainsFunc(x.steps, isRetyped) || !x.node.keepsEquality() {
		return nil, false
	}
	before = new(*s)
	before.node, before.places = s.node.before, map[string]place{}
	for name, p := range s.places {
		p.node = p.node.before
		before.places[name] = p
	}
	was, existed := before.place(a)
	return before, existed && was.node == x.node.before
}

// keepsEquality reports whether two values that were equal to CEL still are.
func (n *Node) keepsEquality() bool {
	if !n.changedInput().retyped {
		return true
	}
	if n.isRetyped() && !n.listKeepsEquality() {
		return false
	}
	children := []*Node{n.Others(), n.Items()}
	for _, name := range slices.Concat(n.Names(), n.before.Names()) {
		children = append(children, n.Field(name))
	}
	return !slices.ContainsFunc(children, func(child *Node) bool { return !child.keepsEquality() })
}

// listKeepsEquality is keepsEquality for a change of list type. Only an atomic list compares
// the order. A list with duplicates is left out, since the new list type refuses it.
func (n *Node) listKeepsEquality() bool {
	if n.Type != "array" || n.before.Type != "array" {
		return false
	}
	switch listTypeOf(n.Props) {
	case "atomic":
		return n.before.MaxItems != nil && *n.before.MaxItems <= 1
	case "set":
		return n.Items().isLiteral()
	}
	return n.hasPlainKeys() && n.before.hasPlainKeys()
}

// hasPlainKeys reports whether CEL tells the items of a map list apart as the validator does.
// It looks for a key under its escaped name, and so does not find one such as namespace.
func (n *Node) hasPlainKeys() bool {
	return !slices.ContainsFunc(n.XListMapKeys, func(name string) bool {
		escaped, _ := apicel.Escape(name)
		return escaped != name || !n.Items().Field(name).isLiteral()
	})
}
