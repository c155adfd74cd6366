package rulesearch

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// liftedLevels is how far below a rule other transition rules are taken into account by the solver.
const liftedLevels = 3

// An update has the rule evaluated with an old value. Its formulas are on the pair of the two values.
type update struct {
	*query
	outcomes []*logic.Formula
	// others is what the other transition rules demand of the pair, as far as the solver is told.
	others *logic.Formula
}

func newUpdate(q *query) update {
	node := q.rule.site.node
	var others []*logic.Formula
	for _, other := range node.RulesWithin(liftedLevels) {
		if other.IsTransition && other.Constraint() != q.rule.encoded.Constraint() {
			others = append(others, other.OnUpdate())
		}
	}
	isImmutable := func(at *site) bool {
		return slices.ContainsFunc(at.node.Rules(), func(r encode.Rule) bool { return r.Text == node.Immutability().Text && !r.OptionalOld })
	}
	if slices.ContainsFunc(q.rule.site.above(), isImmutable) && node.Type != "" {
		others = append(others, node.Immutability().OnUpdate())
	}
	return update{q, q.outcomes(q.rule.encoded.OnUpdate(), q.rule.encoded.FalseOnUpdate()), logic.And(others...)}
}

func (u update) searchAlone() {
	// Most transition rules allow an update that changes nothing.
	if u.goal == Hold && !u.isDone() {
		if old := u.embed(logic.True); old != nil {
			u.offerUpdate(old, old)
		}
	}
	u.search(u.others)
}

func (u update) searchWithOthers() { u.search(logic.True) }

func (u update) search(others *logic.Formula) {
	if u.isDone() || u.isSpent() {
		return
	}
	values := encode.Pair(logic.And(u.rule.site.node.Formula(encode.Created), u.sameKeys()))
	for _, outcome := range u.outcomes {
		if !u.isDone() && !u.isSpent() {
			u.solver.Find(u.offerPair, outcome, others, values)
		}
	}
}

// sameKeys fixes the keys of an item of a map list, without which it has no old value.
func (u update) sameKeys() *logic.Formula {
	at := u.rule.site
	if at.step != toItems {
		return logic.True
	}
	value, _ := u.embedder.Find(func(any) bool { return true }, notNull(at.node.Formula(encode.Created)))
	item, _ := value.(map[string]any)
	var keys []*logic.Formula
	for _, name := range at.parent.node.XListMapKeys {
		keys = append(keys, logic.Field(name, logic.Among(item[name])))
	}
	return logic.And(keys...)
}

// embed returns a valid object in which a value of the rule meets f, or nil.
func (u update) embed(f *logic.Formula) map[string]any {
	value, found := u.embedder.Find(func(any) bool { return true }, u.rule.site.lift(f), u.root.node.Formula(encode.Created))
	if !found {
		return nil
	}
	return value.(map[string]any)
}

// offerPair puts an old and an updated value into objects, which differ in nothing
// else if that is possible. It reports whether the search should end.
func (u update) offerPair(pair any) bool {
	was, is := encode.Unpair(pair)
	old, updated := u.embed(logic.Among(was)), u.embed(logic.Among(is))
	if old != nil && updated != nil {
		u.offerUpdate(old, u.replaced(old, was, is))
		u.offerUpdate(u.replaced(updated, is, was), updated)
		u.offerUpdate(old, updated)
	}
	return u.isDone() || u.isSpent()
}

// replaced returns a copy of an object in which one value of the rule is another.
func (u update) replaced(object map[string]any, value, replacement any) map[string]any {
	object, replacement = runtime.DeepCopyJSON(object), runtime.DeepCopyJSONValue(replacement)
	paths := u.rule.site.paths(object, logic.Among(value))
	if len(paths) == 0 {
		return object
	}
	return set(object, paths[0], replacement)
}

func set(object map[string]any, at diag.Path, value any) map[string]any {
	if len(at) == 0 {
		return value.(map[string]any)
	}
	switch parent, _ := at.Parent().In(object); parent := parent.(type) {
	case []any:
		parent[at[len(at)-1].Index] = value
	case map[string]any:
		parent[at.Last()] = value
	}
	return object
}

func (u update) prove() Proof {
	at, outcome := u.rule.site, u.outcomes[len(u.outcomes)-1]
	switch {
	case u.solver.Refutes(outcome, encode.Pair(u.formulaWithout(at, encode.CreatedOrUpdated, waiversOf(at.within())))):
		return Never
	case u.solver.Refutes(outcome, u.others, encode.Pair(at.node.Formula(encode.CreatedOrUpdated))),
		u.solver.Refutes(at.lift(logic.True), u.root.node.Formula(encode.CreatedOrUpdated)):
		return NeverInValidObject
	}
	return NoProof
}
