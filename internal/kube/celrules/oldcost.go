package celrules

import (
	"cmp"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"

	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// oldCost estimates the worst cost of an expression as releases before 1.33 do.
// The newest estimator knows more sizes, and has no option to forget them.
func oldCost(checked *ast.AST, calls olderCalls) uint64 {
	w := costWalk{checked: checked, calls: calls, variables: map[string][]string{}}
	return w.visit(checked.Expr()).cost.Max
}

// A term is a part of an expression, with what the estimator knows of it.
type term struct {
	expr      ast.Expr
	valueType *types.Type
	path      []string              // from a variable to the value, which the schema may bound
	size      *checker.SizeEstimate // if it follows from the expression itself
	cost      checker.CostEstimate
}

func (t *term) Path() []string                      { return t.path }
func (t *term) Type() *types.Type                   { return t.valueType }
func (t *term) Expr() ast.Expr                      { return t.expr }
func (t *term) ComputedSize() *checker.SizeEstimate { return t.size }

type costWalk struct {
	checked   *ast.AST
	calls     olderCalls
	variables map[string][]string // the path of each iteration variable in scope
}

func fixedSize(n int) *checker.SizeEstimate { return new(checker.FixedSizeEstimate(uint64(n))) }

func (w *costWalk) visit(e ast.Expr) *term {
	t := &term{expr: e, valueType: w.checked.GetType(e.ID())}
	switch e.Kind() {
	case ast.LiteralKind:
		t.size = literalSize(e)
	case ast.IdentKind:
		t.cost, t.path = checker.FixedCostEstimate(common.SelectAndIdentCost), w.pathOf(e.AsIdent())
	case ast.SelectKind:
		w.visitSelect(t, e.AsSelect())
	case ast.ListKind:
		t.cost, t.size = checker.FixedCostEstimate(common.ListCreateBaseCost), fixedSize(e.AsList().Size())
		for _, item := range e.AsList().Elements() {
			t.cost = t.cost.Add(w.visit(item).cost)
		}
	case ast.MapKind:
		t.cost, t.size = checker.FixedCostEstimate(common.MapCreateBaseCost), fixedSize(e.AsMap().Size())
		for _, entry := range e.AsMap().Entries() {
			t.cost = t.cost.Add(w.visit(entry.AsMapEntry().Key()).cost).Add(w.visit(entry.AsMapEntry().Value()).cost)
		}
	case ast.ComprehensionKind:
		w.visitComprehension(t, e.AsComprehension())
	case ast.CallKind:
		w.visitCall(t, e.AsCall())
	default: // a rule cannot name a struct type
	}
	return t
}

func literalSize(e ast.Expr) *checker.SizeEstimate {
	switch value := e.AsLiteral().(type) {
	case types.String:
		return fixedSize(utf8.RuneCountInString(string(value)))
	case types.Bytes:
		return fixedSize(len(value))
	}
	return fixedSize(1)
}

func (w *costWalk) pathOf(name string) []string {
	if path, isLocal := w.variables[name]; isLocal {
		return path
	}
	return []string{name}
}

func below(path []string, step string) []string { return append(slices.Clip(path), step) }

func (w *costWalk) visitSelect(t *term, selection ast.SelectExpr) {
	operand := w.visit(selection.Operand())
	t.cost = operand.cost
	if selection.IsTestOnly() {
		return
	}
	t.path = below(operand.path, selection.FieldName())
	if kind := operand.valueType.Kind(); kind == types.MapKind || kind == types.StructKind || kind == types.TypeParamKind {
		t.cost = t.cost.Add(checker.FixedCostEstimate(common.SelectAndIdentCost))
	}
}

func (w *costWalk) visitComprehension(t *term, loop ast.ComprehensionExpr) {
	over := w.visit(loop.IterRange())
	t.cost = over.cost.Add(w.visit(loop.AccuInit()).cost)

	outer := w.variables
	w.variables = maps.Clone(outer)
	if isAccumulator(loop.AccuVar()) {
		w.variables[loop.AccuVar()] = nil
	}
	t.cost = t.cost.Add(w.visit(loop.Result()).cost)
	switch over.valueType.Kind() {
	case types.ListKind:
		w.variables[loop.IterVar()] = below(over.path, "@items")
	case types.MapKind:
		w.variables[loop.IterVar()] = below(over.path, "@keys")
	default:
		w.variables[loop.IterVar()] = nil
	}
	step := w.visit(loop.LoopCondition()).cost.Add(w.visit(loop.LoopStep()).cost)
	w.variables = outer

	count := w.sizeOf(over)
	t.cost = t.cost.Add(count.MultiplyByCost(step))
	if w.calls.behavior.Has(release.CELComprehensionSizes) {
		t.size = &count
	}
}

// isAccumulator tells the variable that a macro makes up from the one that optMap lets the user name.
func isAccumulator(name string) bool {
	return name == parser.HiddenAccumulatorName || name == parser.AccumulatorName
}

func (w *costWalk) visitCall(t *term, call ast.CallExpr) {
	var target *term
	if call.IsMemberFunction() {
		target = w.visit(call.Target())
	}
	args := make([]*term, len(call.Args()))
	for i, arg := range call.Args() {
		args[i] = w.visit(arg)
	}
	// Of several overloads that fit, the worst counts.
	for _, overload := range w.checked.GetOverloadIDs(t.expr.ID()) {
		estimate := w.price(call.FunctionName(), overload, target, args)
		t.cost = t.cost.Union(estimate.Add(operandsCost(overload, target, args)))
		if estimate.ResultSize != nil {
			t.size = new(cmp.Or(t.size, estimate.ResultSize).Union(*estimate.ResultSize))
		}
		switch overload {
		case overloads.IndexList:
			t.path = below(args[0].path, "@items")
		case overloads.IndexMap:
			t.path = below(args[0].path, "@values")
		}
	}
}

func operandsCost(overload string, target *term, args []*term) (cost checker.CostEstimate) {
	if overload == overloads.Conditional {
		return args[0].cost.Add(args[1].cost.Union(args[2].cost))
	}
	if target != nil {
		cost = target.cost
	}
	for _, arg := range args {
		cost = cost.Add(arg.cost)
	}
	return cost
}

var scalarKinds = []types.Kind{types.BoolKind, types.DoubleKind, types.DurationKind, types.IntKind, types.TimestampKind, types.UintKind}

func (w *costWalk) sizeOf(t *term) checker.SizeEstimate {
	if size := cmp.Or(t.size, w.calls.EstimateSize(t)); size != nil {
		return *size
	}
	if slices.Contains(scalarKinds, t.valueType.Kind()) {
		return *fixedSize(1)
	}
	return checker.UnknownSizeEstimate()
}

// price returns the cost of a call without that of its operands.
func (w *costWalk) price(function, overload string, target *term, args []*term) checker.CallEstimate {
	var targetNode *checker.AstNode
	if target != nil {
		targetNode = new(checker.AstNode(target))
	}
	nodes := make([]checker.AstNode, len(args))
	for i, arg := range args {
		nodes[i] = arg
	}
	if estimate := w.calls.EstimateCallCost(function, overload, targetNode, nodes); estimate != nil {
		return *estimate
	}
	var operands []checker.SizeEstimate
	if target != nil {
		operands = append(operands, w.sizeOf(target))
	}
	for _, arg := range args {
		operands = append(operands, w.sizeOf(arg))
	}
	cost, size := standardPrice(overload, operands)
	return checker.CallEstimate{CostEstimate: cost, ResultSize: size}
}

// standardPrice prices CEL's own functions by the sizes of their operands, the target first.
func standardPrice(overload string, of []checker.SizeEstimate) (checker.CostEstimate, *checker.SizeEstimate) {
	scan := func(size checker.SizeEstimate) checker.CostEstimate {
		return size.MultiplyByCostFactor(common.StringTraversalCostFactor)
	}
	one := checker.FixedCostEstimate(1)
	switch overload {
	case overloads.LogicalAnd, overloads.LogicalOr:
		return checker.CostEstimate{}, nil
	case overloads.Conditional:
		return checker.CostEstimate{}, new(of[1].Union(of[2]))
	case overloads.Equals, overloads.NotEquals,
		overloads.LessString, overloads.LessEqualsString, overloads.GreaterString, overloads.GreaterEqualsString,
		overloads.LessBytes, overloads.LessEqualsBytes, overloads.GreaterBytes, overloads.GreaterEqualsBytes:
		return scan(checker.SizeEstimate{Max: min(of[0].Max, of[1].Max)}), nil
	case overloads.AddList:
		return one, new(of[0].Add(of[1]))
	case overloads.AddString, overloads.AddBytes:
		return scan(of[0].Add(of[1])), new(of[0].Add(of[1]))
	case overloads.InList:
		return of[1].AsCost(), nil
	case overloads.StartsWithString, overloads.EndsWithString:
		return scan(of[1]), nil
	case overloads.ContainsString:
		return scan(of[0]).Multiply(scan(of[1])), nil
	case overloads.MatchesString:
		return scan(of[0].Add(*fixedSize(1))).Multiply(of[1].MultiplyByCostFactor(common.RegexStringLengthCostFactor)), nil
	case overloads.ExtFormatString:
		return scan(of[0]), nil
	case overloads.ExtQuoteString:
		return scan(of[0]), &checker.SizeEstimate{Min: of[0].Min + 2, Max: 2*of[0].Max + 2}
	case overloads.StringToBytes:
		return scan(of[0]), &checker.SizeEstimate{Min: of[0].Min, Max: utf8.UTFMax * of[0].Max}
	case overloads.BytesToString:
		return scan(of[0]), &checker.SizeEstimate{Min: of[0].Min / utf8.UTFMax, Max: of[0].Max}
	case "list_sets_contains_list", "list_sets_intersects_list":
		return of[0].Multiply(of[1]).AsCost().Add(one), nil
	case "list_sets_equivalent_list":
		return of[0].Multiply(of[1]).MultiplyByCostFactor(2).Add(one), nil
	}
	return one, nil
}
