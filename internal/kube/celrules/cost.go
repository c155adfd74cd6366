package celrules

import (
	"math"
	"math/bits"

	celgo "github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	apicel "k8s.io/apiserver/pkg/cel"
)

// Estimate returns the cost that the server reckons for each rule and
// messageExpression of a node, if all compile. repeats is how often a value of
// the node can occur in an object, or nil if only the request's size limits that.
func (c *Compiler) Estimate(rules apiextensions.ValidationRules, self *apicel.DeclType, repeats *uint64) (costs []uint64, compiles bool) {
	if repeats == nil {
		repeats = new(uint64(celconfig.MaxRequestSizeBytes / (self.MinSerializedSize + int64(len(",")))))
	}
	s := c.Scope(self)
	for _, rule := range rules {
		e := s.Compile(rule.Rule, rule.OptionalOldSelf)
		if e == nil || e.output != celgo.BoolType {
			return nil, false
		}
		overflow, cost := bits.Mul64(e.maxCost, *repeats)
		if overflow > 0 {
			cost = math.MaxUint64
		}
		costs = append(costs, cost)
		if rule.MessageExpression == "" {
			continue
		}
		e = s.Compile(rule.MessageExpression, rule.OptionalOldSelf)
		if e == nil || e.output != celgo.StringType {
			return nil, false
		}
		costs = append(costs, e.maxCost)
	}
	return costs, true
}

// sizes tells the estimator how long the values below self can be.
type sizes struct{ self *apicel.DeclType }

func (s sizes) EstimateSize(node checker.AstNode) *checker.SizeEstimate {
	path, t := node.Path(), s.self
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
	if len(path) == 0 || t == nil {
		return nil
	}
	return &checker.SizeEstimate{Max: uint64(t.MaxElements)}
}

func (sizes) EstimateCallCost(string, string, *checker.AstNode, []checker.AstNode) *checker.CallEstimate {
	return nil
}
