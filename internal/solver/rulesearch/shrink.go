package rulesearch

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/example"
)

// example shrinks the best candidate.
func (q *query) example() *Example {
	c := q.best
	q.leaveOutDefaults(c)
	q.limit = q.spent() + maxShrinkSteps
	stillWorks := func() bool {
		isRenamed := c.old != nil && !c.onlyStatus && !sameName(c.old, c.object)
		return !isRenamed && !q.isSpent() && q.stillWorks(c)
	}
	objects := []map[string]any{c.object}
	if c.old != nil && !c.onlyStatus {
		objects = append(objects, c.old, c.object)
	}
	for _, object := range objects {
		example.Shrink(object, example.CutItems, stillWorks)
		example.SimplifyStrings(object, stillWorks)
	}
	// The last trial may be of a change that was undone.
	c.trial = q.try(c)
	if !c.isReached {
		return nil
	}
	e := &Example{Old: runtime.DeepCopyJSON(c.old), Object: c.object, IsStatusWrite: c.request.StatusOnly}
	if q.goal == Fail {
		e.Refusal, e.OtherErrors = q.refusal(c.trial)
	}
	return e
}

// stillWorks tries a candidate that has been changed.
func (q *query) stillWorks(c *candidate) bool {
	t := q.try(c)
	if !t.isNoWorseThan(c.trial) {
		return false
	}
	c.trial = t
	return true
}

// leaveOutDefaults leaves out the fields that the server would add. The solver
// gives objects as they are stored, and shrinking would take a write for each.
func (q *query) leaveOutDefaults(c *candidate) {
	shorter := *c
	shorter.old, shorter.object = runtime.DeepCopyJSON(c.old), runtime.DeepCopyJSON(c.object)
	dropDefaults(q.root.node, shorter.old)
	dropDefaults(q.root.node, shorter.object)
	if q.stillWorks(&shorter) {
		*c = shorter
	}
}

func dropDefaults(n *encode.Node, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropDefaults(n.Items(), item)
		}
	case map[string]any:
		for name, child := range value {
			field := n.Field(name)
			_, isProperty := n.Properties[name]
			if isProperty && field.Default != nil && reflect.DeepEqual(child, field.DefaultValue()) {
				delete(value, name)
			} else if field != nil {
				dropDefaults(field, child)
			}
		}
	}
}

func sameName(a, b map[string]any) bool {
	return !slices.ContainsFunc([]string{"name", "namespace"}, func(key string) bool {
		x, _ := diag.Keys("metadata", key).In(a)
		y, _ := diag.Keys("metadata", key).In(b)
		return x != y
	})
}
