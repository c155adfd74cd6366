package rulesearch

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/resource"
)

const statusKey = "status"

// A candidate is a create or an update, with what the write path made of it.
type candidate struct {
	old, object map[string]any
	// onlyStatus says that the old object is the object without its status.
	onlyStatus bool
	trial
}

// A trial is the last write of a candidate.
type trial struct {
	request resource.Request
	// isReached says that the rule has the outcome.
	isReached bool
	// isError says that it fails by an error, and not by being false.
	isError     bool
	otherErrors int
	missingKey  string // for lackField
	isAccepted  bool
}

// isNoWorseThan compares with a trial in which the rule has the outcome.
func (t trial) isNoWorseThan(other trial) bool {
	if !t.isReached || t.otherErrors != other.otherErrors {
		return t.isReached && t.otherErrors < other.otherErrors
	}
	return !t.isError || other.isError
}

func (s *Search) writesStatusOf(object map[string]any) bool {
	return s.version.Subresources.Status != nil && object[statusKey] != nil
}

func withoutStatus(object map[string]any) map[string]any {
	object = maps.Clone(object)
	delete(object, statusKey)
	return object
}

// offerCreate reports whether the rule has the outcome when the object is created, or its status written.
func (q *query) offerCreate(object map[string]any) bool {
	if !q.writesStatusOf(object) {
		return q.offer(candidate{object: object})
	}
	isReached := q.offer(candidate{object: withoutStatus(object)})
	return q.offer(candidate{object: object, onlyStatus: true}) || isReached
}

func (q *query) offerUpdate(old, updated map[string]any) {
	updated = maps.Clone(updated)
	updated["metadata"] = old["metadata"] // an update keeps the name
	q.offer(candidate{old: old, object: updated})
}

// offer keeps a copy of the candidate if it is the best so far. It reports whether the rule has the outcome.
func (q *query) offer(c candidate) bool {
	if q.isDone() || q.ctx.Err() != nil {
		return false
	}
	c.old, c.object = runtime.DeepCopyJSON(c.old), runtime.DeepCopyJSON(c.object)
	c.trial = q.try(&c)
	if c.isReached && (q.best == nil || !q.best.isNoWorseThan(c.trial)) {
		q.best = &c
	}
	return c.isReached
}

// try makes the writes that Example describes, until one is refused.
func (q *query) try(c *candidate) trial {
	if c.onlyStatus {
		c.old = withoutStatus(c.object)
	}
	if c.old == nil {
		request := q.request(c.object, nil)
		return q.judge(request, q.write(request))
	}
	request := q.request(c.old, nil)
	request.WithStatus, request.WantRules = true, false
	stored := q.write(request).Stored
	if stored == nil {
		return trial{}
	}
	request = q.request(c.object, stored)
	outcome := q.write(request)
	if outcome.Stored != nil && q.writesStatusOf(c.object) {
		request = q.request(c.object, outcome.Stored)
		request.StatusOnly = true
		outcome = q.write(request)
	}
	return q.judge(request, outcome)
}

func (s *Search) request(object, old map[string]any) resource.Request {
	request := resource.Request{
		Version:     s.version,
		Doc:         source.FromObject("object", object),
		Strictness:  diag.Strict,
		WantStored:  true,
		WantRules:   true,
		VerdictOnly: true,
	}
	if old != nil {
		request.Old = source.FromObject("old object", old)
	}
	return request
}

func (q *query) write(request resource.Request) resource.Outcome {
	outcome := resource.Write(q.ctx, q.behavior, request)
	q.stepsOfWrites += writeSteps + len(outcome.Rules)
	return outcome
}

func errorsOf(outcome resource.Outcome) []diag.Finding {
	return slices.DeleteFunc(outcome.Findings, func(f diag.Finding) bool { return f.Severity != diag.Error })
}

// judge says how the rule fared in a write.
func (q *query) judge(request resource.Request, outcome resource.Outcome) trial {
	t := trial{request: request, isAccepted: outcome.Stored != nil}
	// Any other write shows such a rule only the status that was there before.
	needsStatusWrite := q.version.Subresources.Status != nil && q.rule.site.isWithin(statusKey)
	if needsStatusWrite && !request.StatusOnly {
		return t
	}
	counts := map[celrules.Result]int{}
	for _, evaluation := range outcome.Rules {
		if slices.Equal(evaluation.Rule, q.rule.At) {
			counts[evaluation.Result]++
			if q.readOf(evaluation.MissingKey) != nil {
				t.missingKey = evaluation.MissingKey
			}
		}
	}
	if q.goal == Hold {
		t.isReached = t.isAccepted && counts[celrules.Held] > 0
		return t
	}
	failures := counts[celrules.Failed] + counts[celrules.Errored]
	t.isReached = !t.isAccepted && failures > 0 && (q.goal == Fail || t.missingKey != "")
	t.isError = counts[celrules.Errored] > 0
	t.otherErrors = max(0, len(errorsOf(outcome))-failures)
	return t
}
