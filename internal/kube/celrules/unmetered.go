package celrules

import (
	"math"
	"sync"

	celgo "github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/cel/library"
)

// An Extent bounds the sizes in a value.
type Extent struct {
	Items uint64 // of each list and map
	Bytes uint64 // of each string and key
}

// plainInterpreter has the server's functions, and counts no cost.
var plainInterpreter = sync.OnceValue(func() interpreter.Interpreter {
	env, dispatcher := environments().StoredExpressionsEnv(), interpreter.NewDispatcher()
	for _, function := range env.Functions() {
		bindings, err := function.Bindings()
		if err == nil {
			err = dispatcher.Add(bindings...)
		}
		if err != nil {
			panic(err) // the server binds the same ones
		}
	}
	adapter, provider := env.CELTypeAdapter(), env.CELTypeProvider()
	return interpreter.NewInterpreter(dispatcher, env.Container, provider, adapter, interpreter.NewAttributeFactory(env.Container, adapter, provider))
})

// plan fails where making the server's program does: on a constant that cannot be converted or compiled.
func plan(checked *celgo.Ast) (interpreter.Interpretable, error) {
	return plainInterpreter().NewInterpretable(checked.NativeRep(), interpreter.Optimize(),
		interpreter.CompileRegexConstants(library.FindRegexOptimization, library.FindAllRegexOptimization, interpreter.MatchesRegexOptimization))
}

// EvalUnmetered evaluates without counting the cost, so the caller must bound that. It returns
// nil for anything but true or false. That includes optional's or and orValue, which it lacks.
func (e *Expression) EvalUnmetered(variables interpreter.Activation) (result ref.Val) {
	defer func() {
		if recover() != nil {
			result = nil
		}
	}()
	if result, isBool := e.unmetered.Eval(variables).(types.Bool); isBool {
		return result
	}
	return nil
}

// estimable has the functions whose estimate follows their cost at any size. That of others,
// such as flatten or a list's indexOf, overlooks the size of the items.
var estimable = sets.New(
	operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Conditional, operators.NotStrictlyFalse,
	operators.Equals, operators.NotEquals, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals,
	operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo, operators.Negate, operators.Index, operators.In,
	overloads.Size, overloads.StartsWith, overloads.EndsWith, overloads.Contains, overloads.Matches,
	overloads.TypeConvertInt, overloads.TypeConvertDouble, overloads.TypeConvertString, overloads.TypeConvertDuration, overloads.TypeConvertTimestamp, overloads.TypeConvertType,
	"lowerAscii", "substring", "isIP", "isCIDR", "hasValue",
)

func (e *Expression) isEstimable() bool {
	return len(ast.MatchDescendants(ast.NavigateAST(e.checked.NativeRep()), func(node ast.NavigableExpr) bool {
		return node.Kind() == ast.CallKind && !estimable.Has(node.AsCall().FunctionName())
	})) == 0
}

// EstimateWithin returns upstream's estimate of one evaluation on a value within the extent,
// or the highest number if that cannot be trusted.
func (e *Expression) EstimateWithin(extent Extent) uint64 {
	if known, isKnown := e.estimates.Load(extent); isKnown {
		return known.(uint64)
	}
	cost, err := baseEnv().EstimateCost(e.checked, &library.CostEstimator{SizeEstimator: within{extent: extent}})
	if err != nil || !e.isEstimable() {
		cost.Max = math.MaxUint64
	}
	e.estimates.Store(extent, cost.Max)
	return cost.Max
}

// within tells the estimator the same size for all that is read from self, and none for what a rule computes.
type within struct {
	sizes
	extent Extent
}

func (w within) EstimateSize(node checker.AstNode) *checker.SizeEstimate {
	if path := node.Path(); len(path) == 0 || path[0] != cel.ScopedVarName {
		return nil
	}
	switch node.Type().Kind() {
	case types.ListKind, types.MapKind, types.StructKind:
		return &checker.SizeEstimate{Max: w.extent.Items}
	default:
		return &checker.SizeEstimate{Max: max(w.extent.Items, w.extent.Bytes)}
	}
}
