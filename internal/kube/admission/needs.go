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
	// field is the longest chain of fields that it selects from object.
	field diag.Path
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
	ast.PreOrderVisit(parsed.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		switch names := chain(e); {
		case len(names) == 0:
		case names[0] == "authorizer", len(names) > 1 && names[0] == "request" && names[1] == "userInfo":
			n.user = true
		case names[0] == "namespaceObject":
			n.namespace = true
		case names[0] == "object" && len(names)-1 > len(n.field):
			n.field = diag.Keys(names[1:]...)
		case names[0] == "variables" && len(names) > 1:
			other := a.variables[names[1]]
			n.user, n.namespace = n.user || other.user, n.namespace || other.namespace
			if len(other.field) > len(n.field) {
				n.field = other.field
			}
		}
	}))
	return n
}

// chain returns the names in a.b.?c['d'], or nil for another sort of expression.
func chain(e ast.Expr) []string {
	var operand ast.Expr
	var name string
	switch e.Kind() {
	case ast.IdentKind:
		return []string{e.AsIdent()}
	case ast.SelectKind:
		operand, name = e.AsSelect().Operand(), e.AsSelect().FieldName()
	case ast.CallKind:
		call := e.AsCall()
		if !slices.Contains([]string{operators.OptSelect, operators.Index, operators.OptIndex}, call.FunctionName()) || call.Args()[1].Kind() != ast.LiteralKind {
			return nil
		}
		operand = call.Args()[0]
		name, _ = call.Args()[1].AsLiteral().Value().(string)
	}
	if name == "" {
		return nil
	}
	if names := chain(operand); names != nil {
		return append(names, name)
	}
	return nil
}
