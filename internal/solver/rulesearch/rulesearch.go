// Package rulesearch finds, for each CEL rule of a version, a small object in
// which the rule holds and one in which it fails, or proves that there is none.
//
// The steps, in order:
//
//  1. find where each rule applies (site.go)
//  2. ask the solver for a new object (create.go) or an update (update.go)
//  3. take it through the write path (confirm.go)
//  4. failing that, look for a proof, and for an object that fails other checks too
//  5. shrink it (shrink.go), and read what the server says of it (refusal.go)
//
// flaws.go uses these steps to show that a rule can be bypassed, or lacks a has().
package rulesearch

import (
	"context"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// These count steps and not time, so that the answer is the same on every machine.
const (
	maxQuerySteps  = 300_000 // for one outcome of one rule
	maxShrinkSteps = 50_000  // for one example
	// A write is charged so many steps, and one more for each rule that it evaluates.
	writeSteps = 10

	maxSize = 1 << 18 // bytes of an object
)

// A Goal is an outcome of a rule.
type Goal int

// The goals.
const (
	// Hold asks for a write that is accepted, and in which the rule is evaluated.
	Hold Goal = iota
	// Fail asks for a write that the rule refuses.
	Fail
	// lackField asks for a write on which the rule reads a field that is not there.
	lackField
)

// A Proof says what is known of all objects.
type Proof int

// The proofs.
const (
	NoProof Proof = iota
	// NeverInValidObject says that an object in which the rule has the outcome fails some other check.
	NeverInValidObject
	// Never says that no value which the rule is given has the outcome.
	Never
)

// An Answer has an example, a proof, both or neither.
type Answer struct {
	Example *Example
	Proof   Proof
	// IsCutShort says that the steps of the Search ran out, or its context ended.
	IsCutShort bool
}

// An Example is a create or, with Old, an update. The write path has confirmed it.
//
// Where the status is a subresource, Old is created and then its status is written.
// Then Object is written in the same two steps, the second only if it has a status.
type Example struct {
	Old, Object map[string]any
	// IsStatusWrite says that the last write, which is the one that may be refused, is that of the status.
	IsStatusWrite bool
	// Refusal is the part of the server's error that the failed rule gives.
	Refusal string
	// OtherErrors are what else refuses the write, if no object was found that fails the rule alone.
	OtherErrors []diag.Finding
}

// A Rule is one CEL rule of the version.
type Rule struct {
	apiextensions.ValidationRule
	// At leads from the root schema to the rule's entry, as in celrules.Outcome.
	At diag.Path

	site    *site
	encoded encode.Rule
}

// A Search answers for the rules of one version. The same calls get the same
// answers. It is not safe for concurrent use.
type Search struct {
	version  *crd.Version
	behavior *release.Behavior
	root     *site
	// Find is not re-entrant, so the embedder puts the solver's values into whole objects.
	solver, embedder *logic.Solver
	stepsOfWrites    int
	maxSteps         int
}

// New takes a version that was compiled for the release. Once the calls have taken
// maxSteps together, no further search starts. One that is under way still ends.
func New(r release.Release, v *crd.Version, maxSteps int) *Search {
	return &Search{
		maxSteps: maxSteps,
		version:  v,
		behavior: r.Behavior(),
		root:     &site{node: encode.On(r, v)},
		solver:   logic.NewSolver(maxSize),
		embedder: logic.NewSolver(maxSize),
	}
}

// Rules lists the version's rules, parents first.
func (s *Search) Rules() (rules []Rule) {
	if s.version.Tracer() == nil {
		return nil
	}
	for _, at := range s.root.within() {
		for _, encoded := range at.node.Rules() {
			rules = append(rules, Rule{
				ValidationRule: at.node.XValidations[encoded.Index],
				At:             at.node.Path.Key(schema.Validations).Index(encoded.Index),
				site:           at,
				encoded:        encoded,
			})
		}
	}
	return rules
}

func (s *Search) spent() int { return s.solver.Spent() + s.embedder.Spent() + s.stepsOfWrites }

// A query is the search for one outcome of one rule.
type query struct {
	*Search
	ctx   context.Context
	rule  Rule
	goal  Goal
	limit int           // of spent
	best  *candidate    // so far
	reads []encode.Read // that count for lackField
}

func (q *query) isSpent() bool { return q.spent() >= q.limit || q.ctx.Err() != nil }

// isDone reports whether no better candidate is wanted.
func (q *query) isDone() bool { return q.best != nil && q.best.otherErrors == 0 }

func (s *Search) newQuery(ctx context.Context, rule Rule, goal Goal) *query {
	q := &query{Search: s, ctx: ctx, rule: rule, goal: goal}
	q.renewLimit()
	return q
}

func (q *query) renewLimit() { q.limit = min(q.spent()+maxQuerySteps, q.maxSteps) }

// Find searches for one outcome of one of the Rules. It looks for a proof only if no object has that outcome alone.
func (s *Search) Find(ctx context.Context, rule Rule, goal Goal) (answer Answer) {
	q := s.newQuery(ctx, rule, goal)
	if q.isSpent() {
		return Answer{IsCutShort: true}
	}
	writes := q.writes()
	for _, w := range writes {
		w.searchAlone()
	}
	if !q.isDone() {
		answer.Proof = weakestProof(writes)
	}
	if goal == Fail && !q.isDone() && answer.Proof != Never {
		q.renewLimit()
		for _, w := range writes {
			w.searchWithOthers()
		}
	}
	if q.best == nil {
		answer.IsCutShort = s.spent() >= s.maxSteps || ctx.Err() != nil
		return answer
	}
	answer.Example = q.example()
	return answer
}

// Prove is Find for a caller that needs no example. It makes no write.
func (s *Search) Prove(ctx context.Context, rule Rule, goal Goal) Proof {
	q := s.newQuery(ctx, rule, goal)
	if q.isSpent() {
		return NoProof
	}
	return weakestProof(q.writes())
}

func (q *query) writes() (writes []write) {
	if !q.rule.encoded.IsTransition || q.rule.encoded.OptionalOld {
		writes = append(writes, newCreate(q))
	}
	if q.rule.encoded.IsTransition {
		writes = append(writes, newUpdate(q))
	}
	return writes
}

func weakestProof(writes []write) Proof {
	proof := Never
	for _, w := range writes {
		if proof = min(proof, w.prove()); proof == NoProof {
			break
		}
	}
	return proof
}

// A write is one way to have a rule evaluated. Its searches offer candidates to the query.
type write interface {
	// searchAlone looks for an object that passes all other checks.
	searchAlone()
	// searchWithOthers looks for one that fails few of them.
	searchWithOthers()
	prove() Proof
}

// outcomes returns the formulas under which the rule has the outcome, the
// preferred first. The last covers all cases: a rule also fails by an error.
func (q *query) outcomes(isTrue, isFalse *logic.Formula) []*logic.Formula {
	switch q.goal {
	case Hold:
		return []*logic.Formula{isTrue}
	case lackField:
		return []*logic.Formula{logic.Not(logic.Or(isTrue, isFalse))}
	}
	return []*logic.Formula{isFalse, logic.Not(isTrue)}
}
