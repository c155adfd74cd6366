package diff

import (
	"context"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/resource"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
)

// A trial takes objects through the write path of a version, before and after.
type trial struct {
	ctx           context.Context
	before, after *crd.Version
	converts      bool // to the storage version and back
	shape         *encode.Node
}

// statusModes lists the ways to write an object: as users do, and with the status that a controller adds.
func (t *trial) statusModes() []bool {
	if t.before.Subresources.Status == nil && t.after.Subresources.Status == nil {
		return []bool{false}
	}
	return []bool{false, true}
}

// write returns the stored object, or the errors. Unknown fields show in what is stored, unless they are strictly refused.
func (t *trial) write(v *crd.Version, strictness diag.Strictness, object, old map[string]any, withStatus bool) (stored map[string]any, errors []diag.Finding) {
	request := resource.Request{
		Version: v, Doc: source.FromObject("witness", object), Strictness: strictness,
		WantStored: true, WithStatus: withStatus, Unconverted: !t.converts,
	}
	if old != nil {
		request.Old = source.FromObject("old witness", old)
	}
	outcome := resource.Write(t.ctx, newest(), request)
	errors = slices.DeleteFunc(outcome.Findings, func(f diag.Finding) bool { return f.Severity != diag.Error })
	diag.Sort(errors)
	slices.SortStableFunc(errors, func(a, b diag.Finding) int { return count(a.Folded) - count(b.Folded) })
	return outcome.Stored, errors
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// create has no effect unless the old CRD accepts the object, and stores it in a form that matters.
func (t *trial) create(object map[string]any, withStatus bool, matters func(stored map[string]any) bool) effect {
	was, errors := t.write(t.before, diag.Strict, object, nil, withStatus)
	if len(errors) > 0 || !matters(was) {
		return effect{}
	}
	return t.effectOn(object, was, withStatus)
}

// effectOn takes an object with its old stored form.
func (t *trial) effectOn(object, was map[string]any, withStatus bool) effect {
	is, errors := t.write(t.after, diag.Ignore, object, nil, withStatus)
	if len(errors) > 0 {
		return effect{was: was, errors: errors}
	}
	// A schema cannot change how these are stored; a change of scope is reported by itself.
	is["metadata"] = was["metadata"]
	if t.shape == nil {
		t.shape = encode.Of(t.before)
	}
	return effect{was: was, differences: differences(t.shape, nil, was, is)}
}

func (t *trial) update(old, updated map[string]any, withStatus bool, matters func(before, after map[string]any) bool) effect {
	before, errors := t.write(t.before, diag.Strict, old, nil, withStatus)
	if len(errors) > 0 {
		return effect{}
	}
	after, errors := t.write(t.before, diag.Strict, updated, old, withStatus)
	if len(errors) > 0 || !matters(before, after) {
		return effect{}
	}
	_, errors = t.write(t.after, diag.Ignore, updated, old, withStatus)
	return effect{errors: errors}
}
