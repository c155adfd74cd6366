package diag

import "math"

// Costs are the estimated costs of the CEL rules in some CRDs.
type Costs struct {
	Versions []VersionCost
	// Faults has the errors other than costs: files that cannot be read, rules that do not compile, and the like.
	Faults []Result
	// CRDs counts all that were read.
	CRDs, WithoutRules int
	// Unpriced names the CRDs whose faults keep a schema from being priced.
	Unpriced []string
}

// OverLimit counts the versions that the server refuses for their cost.
func (c *Costs) OverLimit() (count int) {
	for i := range c.Versions {
		if c.Versions[i].IsOverLimit() {
			count++
		}
	}
	return count
}

// An Estimate is the highest cost on any release of a target.
type Estimate struct {
	Cost, Limit uint64
	// Releases lists where it is that high, when several were priced.
	Releases []string
}

// IsOver reports whether the cost is above its limit.
func (e Estimate) IsOver() bool { return e.Cost > e.Limit }

// Share returns the cost as a part of its limit: 1 is the limit itself.
func (e Estimate) Share() float64 { return float64(e.Cost) / float64(e.Limit) }

// A VersionCost has the costs of one version of a CRD.
type VersionCost struct {
	File, CRD, Version string
	Position
	// SameAs names an earlier version that has the same schema.
	SameAs string
	Total  Estimate
	// Expressions and Bounds have the costliest first.
	Expressions []ExpressionCost
	Bounds      []CostBound
	// Proposal has values for bounds that together bring the version within
	// its limits, apart from the expressions that have a Repair.
	Proposal []ProposedBound
}

// IsOverLimit reports whether the total or an expression is above its limit.
func (v *VersionCost) IsOverLimit() bool {
	return v.Total.IsOver() || len(v.Expressions) > 0 && v.Expressions[0].IsOver()
}

// An ExpressionCost is the cost of a rule or a messageExpression.
type ExpressionCost struct {
	Position
	Path  Path
	Field string // that the rule is written on
	Text  string
	// IsPriced is false if the expression compiles on no release.
	IsPriced bool
	Estimate
	// Runs is how many evaluations the estimate pays for.
	Runs    uint64
	Factors []CostFactor
	// Repair is set if no bounds can bring the expression within its limit.
	Repair string
}

// Help returns the advice on an expression that other values for its bounds do not give, or "".
func (e *ExpressionCost) Help() string {
	if e.Repair != "" || !e.IsOver() {
		return e.Repair
	}
	for _, f := range e.Factors {
		if f.State == BoundIgnored {
			return f.Remedy
		}
	}
	return ""
}

// A CostFactor is a bound that multiplies the cost of an expression.
type CostFactor struct {
	*CostBound
	// LargestForRule heeds only the limit of this expression.
	LargestForRule Largest
	// Repeats says that the rule runs for each item. Otherwise it reads the value.
	Repeats bool
}

// A CostBound is the maxItems, maxProperties or maxLength of a field, written or missing.
type CostBound struct {
	Position
	Path           Path // of the field's schema
	Field, Keyword string
	Value          *int64 // nil if the keyword is missing
	State          BoundState
	Remedy         string // for a bound that is ignored
	// Largest keeps the total, and every expression that depends on the bound, within its limit.
	Largest Largest
	// LimitedBy is the expression that a larger value takes over its limit. It is nil if that is the total.
	LimitedBy *ExpressionCost
}

// A BoundState says what limits a size in estimates.
type BoundState string

// The states of a bound.
const (
	BoundWritten BoundState = "written"
	BoundImplied BoundState = "implied" // by an enum, or as the name of a resource
	BoundMissing BoundState = "missing"
	BoundIgnored BoundState = "ignored" // a release overlooks the keyword
)

// Largest is the largest value of a bound that fits, with all others as they are.
type Largest int64

// The answers that are no number.
const (
	NoneFits Largest = -1
	AnyFits  Largest = math.MaxInt64
)

// A ProposedBound is a new value for a bound.
type ProposedBound struct {
	*CostBound
	Proposed int64
}
