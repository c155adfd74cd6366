package celrules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"

	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// parse returns nil for a syntax error. Macros stay calls, so that the result can be written again.
func parse(text string, options ...parser.Option) ast.Expr {
	p, _ := parser.NewParser(append(options, parser.EnableOptionalSyntax(true))...) // the options are valid
	parsed, errs := p.Parse(common.NewTextSource(text))
	if len(errs.GetErrors()) > 0 {
		return nil
	}
	return parsed.Expr()
}

func unparse(e ast.Expr) string {
	text, _ := parser.Unparse(e, ast.NewSourceInfo(nil), parser.WrapOnOperators()) // whatever was parsed can be written
	return text
}

func visitAll(e ast.Expr, visit func(ast.Expr)) {
	if e != nil {
		ast.PreOrderVisit(e, ast.NewExprVisitor(visit))
	}
}

func isCall(e ast.Expr, function string) bool {
	return e.Kind() == ast.CallKind && e.AsCall().FunctionName() == function
}

// A LateSyntax is a part of an expression that older releases do not compile,
// although upstream's environment for their version does.
type LateSyntax struct {
	Feature   release.Feature
	Complaint string // of a compiler that lacks it
}

// lateMethods gives, for each name and number of arguments, the feature that brought it.
var lateMethods = map[string]release.Feature{
	"first/0": release.CELOptionalLists, "last/0": release.CELOptionalLists,
	"unwrap/1": release.CELOptionalLists, "unwrapOpt/0": release.CELOptionalLists,
	"existsOne/2": release.CELExistsOne,
}

// LateSyntaxIn finds such parts in an expression that the newest release compiles.
func LateSyntaxIn(text string) (late []LateSyntax) {
	mayHave := func(word string) bool { return strings.Contains(text, word) }
	if !slices.ContainsFunc([]string{"`", "first", "last", "unwrap", "existsOne"}, mayHave) {
		return nil
	}
	parsed := parse(text)
	if parsed != nil && mayHave("`") && parse(text, parser.EnableIdentEscapeSyntax(false)) == nil {
		late = append(late, LateSyntax{release.CELEscapedNames, "unsupported syntax: '`'"})
	}
	visitAll(parsed, func(e ast.Expr) {
		if e.Kind() != ast.CallKind || !e.AsCall().IsMemberFunction() {
			return
		}
		name := e.AsCall().FunctionName()
		if feature, isLate := lateMethods[name+"/"+strconv.Itoa(len(e.AsCall().Args()))]; isLate {
			late = append(late, LateSyntax{feature, "undeclared reference to '" + name + "' (in container '')"})
		}
	})
	return late
}

// FieldsRead returns the names of the fields whose values an expression reads.
// A field that it only tests with has() is left out.
func FieldsRead(text string) map[string]bool {
	names := map[string]bool{}
	tested := map[int64]bool{}
	visitAll(parse(text), func(e ast.Expr) {
		switch {
		case isCall(e, operators.Has) && len(e.AsCall().Args()) == 1:
			tested[e.AsCall().Args()[0].ID()] = true
		case e.Kind() == ast.SelectKind && !tested[e.ID()]:
			names[e.AsSelect().FieldName()] = true
		case e.Kind() == ast.LiteralKind: // as in self.?name and self['name']
			names[fmt.Sprint(e.AsLiteral().Value())] = true
		}
	})
	return names
}

// WithFormat finds a concatenation that has a call of string() in it, whose
// result has no bound in cost estimates. It returns the same written with format.
func WithFormat(text string) (formatted string, found bool) {
	visitAll(parse(text), func(e ast.Expr) {
		if found || !isCall(e, operators.Add) {
			return
		}
		var pattern strings.Builder
		var args []string
		for _, part := range summands(e) {
			if literal, isText := part.AsLiteral().(types.String); isText {
				pattern.WriteString(strings.ReplaceAll(string(literal), "%", "%%"))
				continue
			}
			if isCall(part, "string") && len(part.AsCall().Args()) == 1 {
				part, found = part.AsCall().Args()[0], true
			}
			pattern.WriteString("%s")
			args = append(args, unparse(part))
		}
		formatted = fmt.Sprintf("%s.format([%s])", strconv.Quote(pattern.String()), strings.Join(args, ", "))
	})
	return formatted, found
}

func summands(e ast.Expr) []ast.Expr {
	if !isCall(e, operators.Add) {
		return []ast.Expr{e}
	}
	return append(summands(e.AsCall().Args()[0]), summands(e.AsCall().Args()[1])...)
}
