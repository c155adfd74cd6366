package encode

import (
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"
)

const (
	self    = "self"
	oldSelf = "oldSelf"
)

// An expression is a parsed rule. Its macros, such as has and all, stay calls.
type expression struct {
	ast.Expr
	text string
}

var celParser = sync.OnceValue(func() *parser.Parser {
	p, _ := parser.NewParser(parser.EnableOptionalSyntax(true), parser.EnableIdentEscapeSyntax(true)) // the options are valid
	return p
})

// parse ignores errors, because the server has already accepted the rule.
func (t *tree) parse(rule string) *expression {
	if t.expressions[rule] == nil {
		parsed, _ := celParser().Parse(common.NewTextSource(rule))
		t.expressions[rule] = &expression{parsed.Expr(), canonical(parsed.Expr(), self)}
	}
	return t.expressions[rule]
}

func children(e ast.Expr) []ast.Expr {
	switch e.Kind() {
	case ast.SelectKind:
		return []ast.Expr{e.AsSelect().Operand()}
	case ast.ListKind:
		return e.AsList().Elements()
	case ast.MapKind:
		var all []ast.Expr
		for _, entry := range e.AsMap().Entries() {
			all = append(all, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
		return all
	case ast.CallKind:
		if call := e.AsCall(); call.IsMemberFunction() {
			return append([]ast.Expr{call.Target()}, call.Args()...)
		}
		return e.AsCall().Args()
	}
	return nil
}

// called returns the function of a call, or "", and its operands with the receiver first.
func called(e ast.Expr) (function string, operands []ast.Expr) {
	if e.Kind() != ast.CallKind {
		return "", nil
	}
	return e.AsCall().FunctionName(), children(e)
}

// boundBy returns the variables that a macro declares. They follow its receiver, and its bodies follow them.
func boundBy(e ast.Expr) (variables []string) {
	function, operands := called(e)
	count := 0
	switch function {
	case "all", "exists", "exists_one", "existsOne":
		count = len(operands) - 2
	case "filter", "map", "optMap", "optFlatMap", "sortBy":
		count = 1
	case "transformList", "transformMap", "transformMapEntry":
		count = 2
	}
	for i := 1; i <= count && i < len(operands); i++ {
		variables = append(variables, operands[i].AsIdent())
	}
	return variables
}

// eachName visits the identifiers, and says for each how many variables were
// declared before its own, or -1 if it is free.
func eachName(e ast.Expr, bound []string, visit func(name ast.Expr, declared int)) {
	if e.Kind() == ast.IdentKind {
		declared := len(bound) - 1
		for declared >= 0 && bound[declared] != e.AsIdent() {
			declared--
		}
		visit(e, declared)
	}
	inner := slices.Concat(bound, boundBy(e))
	for i, child := range children(e) {
		if i == 0 {
			eachName(child, bound, visit)
		} else {
			eachName(child, inner, visit)
		}
	}
}

// mentions reports whether any of the variables is free in the expression.
func mentions(e ast.Expr, variables map[string]bool) (found bool) {
	eachName(e, nil, func(name ast.Expr, declared int) {
		if declared < 0 && variables[name.AsIdent()] {
			found = true
		}
	})
	return found
}

// canonical spells an expression with the subject as self, and with no trace
// of layout, quotes or the names of its own variables.
func canonical(e ast.Expr, subject string) string {
	return renamed(e, map[string]string{subject: self})
}

// renamed spells an expression as canonical does, with the given texts in place of free variables.
func renamed(e ast.Expr, texts map[string]string) string {
	factory := ast.NewExprFactory()
	e = factory.CopyExpr(e)
	eachName(e, nil, func(name ast.Expr, declared int) {
		if declared >= 0 {
			name.SetKindCase(factory.NewIdent(0, "v"+strconv.Itoa(declared)))
		} else if text, isRenamed := texts[name.AsIdent()]; isRenamed {
			name.SetKindCase(factory.NewIdent(0, text))
		}
	})
	ast.PostOrderVisit(e, ast.NewExprVisitor(func(e ast.Expr) {
		if function, operands := called(e); function == "size" && len(operands) == 1 {
			e.SetKindCase(factory.NewCall(0, function, operands[0]))
		}
	}))
	text, err := parser.Unparse(e, nil, parser.WrapOnColumn(math.MaxInt32))
	if err != nil {
		panic(err) // it prints all that the parser reads
	}
	return text
}

// constant returns the JSON value of a literal, unless a float64 cannot hold it exactly.
func constant(e ast.Expr) (value any, isConstant bool) {
	switch literal := e.AsLiteral().(type) {
	case types.Bool:
		return bool(literal), true
	case types.String:
		return string(literal), true
	case types.Double:
		return float64(literal), math.Abs(float64(literal)) < 1<<53
	case types.Int:
		return int64(literal), math.Abs(float64(literal)) < 1<<53
	}
	return nil, false
}

func constantOf[T bool | string | int64](e ast.Expr) (T, bool) {
	value, isConstant := constant(e)
	typed, isTyped := value.(T)
	return typed, isConstant && isTyped
}
