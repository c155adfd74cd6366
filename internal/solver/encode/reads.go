package encode

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/parser"
)

// A Read is a place in a rule that takes the value of a field.
type Read struct {
	Field *Node
	// Key is the field's name as the rule spells it, and Text the whole selection, such as self.a.b.
	Key, Text string
}

// OptionalReads lists the reads of fields that a stored object may lack, guarded or not.
func (r Rule) OptionalReads() (reads []Read) {
	tested := map[int64]bool{}
	visitTyped(r.expr, variables{self: r.node, oldSelf: r.node}, func(e ast.Expr, known variables) {
		if function, operands := called(e); function == "has" && len(operands) == 1 {
			tested[operands[0].ID()] = true
		}
		from, key, isOptional, isSelection := selection(e)
		if !isSelection || isOptional || tested[e.ID()] {
			return
		}
		parent := known.nodeOf(from)
		if name, field := parent.selected(key); field != nil && parent.MayLack(name) {
			reads = append(reads, Read{field, key, spelt(e)})
		}
	})
	return reads
}

// MayLack reports whether a declared field is neither required nor defaulted.
func (n *Node) MayLack(name string) bool {
	field, isDeclared := n.Properties[name]
	return isDeclared && field.Default == nil && !slices.Contains(n.Required, name) && !n.Field(name).isMetadata
}

// A Literal is a string that a rule compares a new value with.
type Literal struct {
	Read
	Value string
}

// Literals lists the strings that the rule compares with ==, != or in.
func (r Rule) Literals() (literals []Literal) {
	// An old value may be one that an earlier schema allowed, so oldSelf is left out.
	visitTyped(r.expr, variables{self: r.node}, func(e ast.Expr, known variables) {
		add := func(read ast.Expr, others ...ast.Expr) {
			for _, other := range others {
				value, isText := constantOf[string](other)
				if field := known.nodeOf(read); isText && field != nil {
					literals = append(literals, Literal{Read{Field: field, Text: spelt(read)}, value})
				}
			}
		}
		switch function, operands := called(e); {
		case function == operators.Equals || function == operators.NotEquals:
			add(operands[0], operands[1])
			add(operands[1], operands[0])
		case function == operators.In && operands[1].Kind() == ast.ListKind:
			add(operands[0], children(operands[1])...)
		case function == operators.In:
			value, isText := constantOf[string](operands[0])
			if list := known.nodeOf(operands[1]); isText && list != nil && list.Type == "array" {
				literals = append(literals, Literal{Read{Field: list.Items(), Text: "an item of " + spelt(operands[1])}, value})
			}
		}
	})
	return literals
}

// ComparesWithOld reports whether self == oldSelf is the rule, or a part of it.
func (r Rule) ComparesWithOld() (found bool) {
	visitTyped(r.expr, nil, func(e ast.Expr, _ variables) {
		if function, operands := called(e); function == operators.Equals {
			names := []string{operands[0].AsIdent(), operands[1].AsIdent()}
			found = found || slices.Contains(names, self) && slices.Contains(names, oldSelf)
		}
	})
	return found
}

// IsConstant reports whether the rule reads nothing, as the rule false does.
func (r Rule) IsConstant() bool {
	return !mentions(r.expr, map[string]bool{self: true, oldSelf: true})
}

func spelt(e ast.Expr) string {
	text, _ := parser.Unparse(e, nil) // it prints all that the parser reads
	return text
}

// variables gives the node of each variable whose place in the schema is known.
type variables map[string]*Node

// visitTyped visits each part of an expression, parents first.
func visitTyped(e ast.Expr, known variables, visit func(ast.Expr, variables)) {
	visit(e, known)
	inner, parts := known, children(e)
	if bound := boundBy(e); len(bound) > 0 {
		inner = variables{}
		maps.Copy(inner, known)
		for _, name := range bound {
			delete(inner, name)
		}
		// A single variable over a map is the key.
		if over := known.nodeOf(parts[0]); over != nil && (over.Type == "array" || len(bound) == 2) {
			inner[bound[len(bound)-1]] = over.element()
		}
	}
	for i, part := range parts {
		if i == 0 {
			visitTyped(part, known, visit)
		} else {
			visitTyped(part, inner, visit)
		}
	}
}

// nodeOf returns the node of an expression's value, or nil.
func (known variables) nodeOf(e ast.Expr) *Node {
	if e.Kind() == ast.IdentKind {
		return known[e.AsIdent()]
	}
	if from, key, _, isSelection := selection(e); isSelection {
		_, field := known.nodeOf(from).selected(key)
		return field
	}
	switch function, operands := called(e); function {
	case operators.Index:
		return known.nodeOf(operands[0]).element()
	case "filter":
		if list := known.nodeOf(operands[0]); list != nil && list.Type == "array" {
			return list
		}
	case "value":
		return known.nodeOf(operands[0])
	}
	return nil
}

// element returns the node of a list's items or of a map's values, or nil.
func (n *Node) element() *Node {
	switch {
	case n == nil:
		return nil
	case n.Type == "array":
		return n.Items()
	}
	return n.Others()
}
