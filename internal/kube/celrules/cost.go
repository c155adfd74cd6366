package celrules

import (
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/crdsmith/crdsmith/internal/kube/release"

	celgo "github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	apicel "k8s.io/apiserver/pkg/cel"
)

// A Cost is what the server charges for a rule or its messageExpression.
type Cost struct {
	Index int    // of the rule
	Key   string // rule or messageExpression
	Max   uint64
	// Expression is nil, and Max is 0, if the release does not compile it.
	Expression *Expression
}

// Estimate returns the costs of a node's rules on a release. repeats is how often a
// value of the node can occur in an object, or nil if only the request's size limits that.
func (c *Compiler) Estimate(b *release.Behavior, rules apiextensions.ValidationRules, self *apicel.DeclType, repeats *uint64) (costs []Cost) {
	if repeats == nil {
		repeats = new(MostInRequest(self))
	}
	s := c.Scope(self)
	for i, rule := range rules {
		cost := s.estimate(b, s.Compile(rule.Rule, rule.OptionalOldSelf), celgo.BoolType)
		cost.Index, cost.Key = i, "rule"
		cost.Max = Product(cost.Max, *repeats)
		costs = append(costs, cost)
		if cost.Expression != nil && rule.MessageExpression != "" {
			cost = s.estimate(b, s.Compile(rule.MessageExpression, rule.OptionalOldSelf), celgo.StringType)
			cost.Index, cost.Key = i, "messageExpression"
			costs = append(costs, cost)
		}
	}
	return costs
}

// MostInRequest returns how many values of a type fit in one request.
func MostInRequest(t *apicel.DeclType) uint64 {
	return uint64(celconfig.MaxRequestSizeBytes / (t.MinSerializedSize + int64(len(","))))
}

// Product multiplies as estimates do: the result stops at the largest number.
func Product(a, b uint64) uint64 {
	return checker.FixedCostEstimate(a).Multiply(checker.FixedCostEstimate(b)).Max
}

func (s *Scope) estimate(b *release.Behavior, e *Expression, output *celgo.Type) Cost {
	if e == nil || e.output != output || e.UsesDurationOfInt && b.Has(release.CELDurationOfIntRemoved) {
		return Cost{}
	}
	if b.Has(release.CELMatchesCost) {
		return Cost{Max: e.maxCost, Expression: e}
	}
	return Cost{Max: e.costOn(b, sizes{s.self}), Expression: e}
}

// costOn estimates one evaluation on a release, with values of the given sizes.
func (e *Expression) costOn(b *release.Behavior, values checker.CostEstimator) uint64 {
	var calls checker.CostEstimator = &library.CostEstimator{SizeEstimator: values}
	if !b.Has(release.CELMatchesCost) {
		older := olderCalls{calls, b}
		if !b.Has(release.CELSizeTracking) {
			return oldCost(e.checked.NativeRep(), older)
		}
		calls = older
	}
	cost, _ := baseEnv().EstimateCost(e.checked, calls) // it succeeded when the expression was compiled
	return cost.Max
}

// olderCalls prices the functions that a release before 1.37 prices differently.
type olderCalls struct {
	checker.CostEstimator
	behavior *release.Behavior
}

func (c olderCalls) EstimateCallCost(function, overload string, target *checker.AstNode, args []checker.AstNode) *checker.CallEstimate {
	estimate := c.CostEstimator.EstimateCallCost(function, overload, target, args)
	switch {
	case overload == overloads.Matches,
		(function == "quantity" || function == "isQuantity") && !c.behavior.Has(release.CELQuantityCosts):
		return &checker.CallEstimate{CostEstimate: checker.FixedCostEstimate(1)}
	case estimate == nil, function == operators.Equals && !c.behavior.Has(release.CELEqualityCosts):
		return nil
	case function == "url" && !c.behavior.Has(release.CELEqualityCosts):
		estimate.ResultSize = nil
	}
	return estimate
}

// sizes tells the estimator how long the values below self can be.
type sizes struct{ self *apicel.DeclType }

func (s sizes) EstimateSize(node checker.AstNode) *checker.SizeEstimate {
	t := s.typeAt(node.Path())
	if t == nil {
		return nil
	}
	return &checker.SizeEstimate{Max: uint64(t.MaxElements)}
}

// typeAt follows a path of the estimator, or returns nil. Like upstream, it takes the first step for self.
func (s sizes) typeAt(path []string) *apicel.DeclType {
	if len(path) == 0 {
		return nil
	}
	t := s.self
	for i := 1; i < len(path) && t != nil; i++ {
		switch field := t.Fields[path[i]]; {
		case path[i] == "@keys":
			t = t.KeyType
		case path[i] == "@items" || path[i] == "@values":
			t = t.ElemType
		case field == nil:
			return nil
		default:
			t = field.Type
		}
	}
	return t
}

func (sizes) EstimateCallCost(string, string, *checker.AstNode, []checker.AstNode) *checker.CallEstimate {
	return nil
}
