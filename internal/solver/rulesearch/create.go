package rulesearch

import (
	"slices"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A create has the rule evaluated without an old value.
type create struct {
	*query
	outcomes []*logic.Formula // on the rule's value
}

func newCreate(q *query) create {
	return create{q, q.outcomes(q.rule.encoded.OnCreate(), q.rule.encoded.FalseOnCreate())}
}

// A waiver is a constraint that an object may fail.
type waiver struct {
	encode.Constraint
	site *site
}

// waiversOf lists the constraints of some sites whose failure does not keep rules from running.
func waiversOf(sites []*site) (waivers []waiver) {
	for _, at := range sites {
		for _, constraint := range at.node.Waivable() {
			waivers = append(waivers, waiver{constraint, at})
		}
	}
	return waivers
}

// formulaWithout holds for the values of a site that meet all constraints but the rule and the waivers.
func (q *query) formulaWithout(at *site, origin encode.Origin, waivers []waiver) *logic.Formula {
	constraints := []encode.Constraint{q.rule.encoded.Constraint()}
	for _, w := range waivers {
		constraints = append(constraints, w.Constraint)
	}
	return at.node.FormulaWithout(origin, constraints...)
}

func (c create) searchAlone() { c.search(nil) }

// search returns the first object that the write path confirms, or nil.
func (c create) search(waivers []waiver) map[string]any {
	whole := c.formulaWithout(c.root, encode.Created, waivers)
	for _, outcome := range c.outcomes {
		if c.isDone() || c.isSpent() {
			break
		}
		isConfirmed := func(value any) bool {
			isReached := c.offerCreate(value.(map[string]any))
			return c.isDone() || isReached && len(waivers) > 0
		}
		if value, found := c.solver.Find(isConfirmed, c.rule.site.lift(outcome), whole); found {
			return value.(map[string]any)
		}
	}
	return nil
}

// searchWithOthers waives the constraints around the rule, and then restores one after the other.
func (c create) searchWithOthers() {
	related := waiversOf(slices.Concat(c.rule.site.within(), c.rule.site.above()))
	isKeyword := func(w waiver) bool { return w.Keyword != schema.Validations }
	object := c.search(slices.DeleteFunc(slices.Clone(related), isKeyword))
	if object == nil {
		object = c.search(related)
	}
	if object == nil {
		return
	}
	needed := c.failedBy(object, related)
	for _, restored := range slices.Clone(needed) {
		fewer := slices.DeleteFunc(slices.Clone(needed), func(w waiver) bool { return w == restored })
		if len(fewer) == 0 || len(fewer) == len(needed) {
			continue
		}
		if better := c.search(fewer); better != nil {
			needed = c.failedBy(better, fewer)
		}
	}
}

// failedBy returns the waivers, other than the rule, that an object makes use of.
func (c create) failedBy(object map[string]any, waivers []waiver) (failed []waiver) {
	for _, w := range waivers {
		if w.Constraint != c.rule.encoded.Constraint() && len(w.site.paths(object, logic.Not(w.OnCreate()))) > 0 {
			failed = append(failed, w)
		}
	}
	return failed
}

func (c create) prove() Proof {
	at, outcome := c.rule.site, c.outcomes[len(c.outcomes)-1]
	switch {
	case c.solver.Refutes(notNull(outcome), c.formulaWithout(at, encode.CreatedOrUpdated, waiversOf(at.within()))):
		return Never
	case c.solver.Refutes(at.lift(outcome), c.formulaWithout(c.root, encode.CreatedOrUpdated, nil)):
		return NeverInValidObject
	}
	return NoProof
}
