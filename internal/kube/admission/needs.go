package admission

import (
	"slices"
	"sync"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/parser"
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// needs says what an expression reads.
type needs struct {
	user      bool // authorizer or request.userInfo
	namespace bool
	// fields are the longest chains of fields that it selects from object. An empty one is the whole.
	fields []diag.Path
}

func (n needs) longest() (longest diag.Path) {
	for _, path := range n.fields {
		if len(path) > len(longest) {
			longest = path
		}
	}
	return longest
}

// An analysis knows the needs of a policy's variables.
type analysis struct{ variables map[string]needs }

func analyse(variables []admissionv1.Variable) *analysis {
	a := &analysis{map[string]needs{}}
	for _, v := range variables {
		a.variables[v.Name] = a.of(v.Expression)
	}
	return a
}

// Macros stay calls, which hold the same names.
var celParser = sync.OnceValues(func() (*parser.Parser, error) { return parser.NewParser(parser.EnableOptionalSyntax(true)) })

func (a *analysis) of(expression string) (n needs) {
	p, err := celParser()
	if err != nil {
		panic(err)
	}
	parsed, _ := p.Parse(common.NewTextSource(expression)) // the server has compiled it
	if parsed == nil {
		return n
	}
	isPart := map[int64]bool{} // of a longer chain
	ast.PreOrderVisit(parsed.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		names, operand := chain(e)
		if operand != nil {
			isPart[operand.ID()] = true
		}
		switch {
		case len(names) == 0 || isPart[e.ID()]:
		case names[0] == "authorizer", names[0] == "request" && (len(names) == 1 || names[1] == "userInfo"):
			n.user = true
		case names[0] == "namespaceObject":
			n.namespace = true
		case names[0] == "object":
			n.fields = append(n.fields, diag.Keys(names[1:]...))
		case names[0] == "variables" && len(names) > 1:
			other := a.variables[names[1]]
			n.user, n.namespace = n.user || other.user, n.namespace || other.namespace
			for _, path := range other.fields {
				if !slices.ContainsFunc(n.fields, func(known diag.Path) bool { return slices.Equal(known, path) }) {
					n.fields = append(n.fields, path)
				}
			}
		}
	}))
	return n
}

// chain returns the names in a.b.?c['d'], and the same without its last step. Both are nil for another sort of expression.
func chain(e ast.Expr) (names []string, operand ast.Expr) {
	var name string
	switch e.Kind() {
	case ast.IdentKind:
		return []string{e.AsIdent()}, nil
	case ast.SelectKind:
		operand, name = e.AsSelect().Operand(), e.AsSelect().FieldName()
	case ast.CallKind:
		call := e.AsCall()
		if !slices.Contains([]string{operators.OptSelect, operators.Index, operators.OptIndex}, call.FunctionName()) || call.Args()[1].Kind() != ast.LiteralKind {
			return nil, nil
		}
		operand = call.Args()[0]
		name, _ = call.Args()[1].AsLiteral().Value().(string)
	}
	if name == "" {
		return nil, nil
	}
	if names, _ := chain(operand); names != nil {
		return append(names, name), operand
	}
	return nil, nil
}
