package rulesearch

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A Bypass is a change that a rule refuses, and that is accepted in two updates: one
// removes the field, and the next sets it again. The write path has confirmed all three.
type Bypass struct {
	Old, Object map[string]any
	Field       diag.Path // in both objects
}

// Bypass returns nil unless the rule makes an optional field immutable, and nothing keeps that field in place.
func (s *Search) Bypass(ctx context.Context, rule Rule) *Bypass {
	at := rule.site
	isOptional := at.parent != nil && at.step == toField && at.parent.node.MayLack(at.name)
	if !isOptional || !rule.encoded.ComparesWithOld() {
		return nil
	}
	q := s.newQuery(ctx, rule, Fail)
	if newUpdate(q).searchAlone(); !q.isDone() || !q.isBypassed(q.best.old, q.best.object) {
		return nil
	}
	old, object := runtime.DeepCopyJSON(q.best.old), runtime.DeepCopyJSON(q.best.object)
	if small := q.example(); small != nil && q.isBypassed(small.Old, small.Object) {
		old, object = small.Old, small.Object
	}
	return &Bypass{old, object, at.paths(old, logic.True)[0]}
}

func (q *query) isBypassed(old, updated map[string]any) bool {
	paths := q.rule.site.paths(old, logic.True)
	between := runtime.DeepCopyJSON(old)
	for _, path := range paths {
		parent, _ := path.Parent().In(between)
		delete(parent.(map[string]any), path.Last())
	}
	return len(paths) > 0 && q.try(&candidate{old: old, object: between}).isAccepted && q.try(&candidate{old: between, object: updated}).isAccepted
}

// An UnguardedRead is a write that passes all other checks, and on which a rule ends in an error for want of a field.
type UnguardedRead struct {
	encode.Read
	*Example
}

// UnguardedRead returns nil if it finds none.
func (s *Search) UnguardedRead(ctx context.Context, rule Rule) *UnguardedRead {
	reads := rule.encoded.OptionalReads()
	if len(reads) == 0 {
		return nil
	}
	q := s.newQuery(ctx, rule, lackField)
	q.reads = reads
	writes := q.writes()
	if weakestProof(writes) != NoProof {
		return nil
	}
	for _, w := range writes {
		w.searchAlone()
	}
	if !q.isDone() {
		return nil
	}
	example := q.example()
	if example == nil {
		return nil
	}
	return &UnguardedRead{*q.readOf(q.best.missingKey), example}
}

// readOf returns the first of the query's reads that has the key, or nil.
func (q *query) readOf(key string) *encode.Read {
	if i := slices.IndexFunc(q.reads, func(r encode.Read) bool { return r.Key == key }); i >= 0 {
		return &q.reads[i]
	}
	return nil
}

// Encoded returns the rule as the solver reads it.
func (r Rule) Encoded() encode.Rule { return r.encoded }
