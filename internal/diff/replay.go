package diff

import (
	"context"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/resource"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
)

// A replay takes objects through the write path of a version, under the old CRD and the new one.
type replay struct {
	ctx           context.Context
	before, after servedVersion
	converts      bool         // to the storage version and back
	shape         *encode.Node // the old schema, encoded when first needed
}

// A statusMode says what becomes of an object's status where that is a subresource.
type statusMode int

const (
	dropStatus statusMode = iota // as when a user writes the object
	keepStatus                   // as if a controller had written the status too
)

// statusModes lists the modes that can give different results.
func (t *replay) statusModes() []statusMode {
	if t.before.Subresources.Status == nil && t.after.Subresources.Status == nil {
		return []statusMode{dropStatus}
	}
	return []statusMode{dropStatus, keepStatus}
}

// request is an update if old is not nil.
func (t *replay) request(v servedVersion, strictness diag.Strictness, object, old map[string]any, mode statusMode) resource.Request {
	request := resource.Request{
		Version:     v.Version,
		Doc:         source.FromObject("witness", object),
		Strictness:  strictness,
		WantStored:  true,
		WithStatus:  mode == keepStatus,
		Unconverted: !t.converts,
	}
	if old != nil {
		request.Old = source.FromObject("old witness", old)
	}
	return request
}

// storedBefore returns the object as the old CRD stores it, or nil if that refuses it.
func (t *replay) storedBefore(object, old map[string]any, mode statusMode) map[string]any {
	request := t.request(t.before, diag.Strict, object, old, mode)
	request.VerdictOnly = true
	return resource.Write(t.ctx, t.before.release.Behavior(), request).Stored
}

// write drops unknown fields, and returns the stored object or the errors.
func (t *replay) write(v servedVersion, object, old map[string]any, mode statusMode) (stored map[string]any, errors []diag.Finding) {
	outcome := resource.Write(t.ctx, v.release.Behavior(), t.request(v, diag.Ignore, object, old, mode))
	errors = slices.DeleteFunc(outcome.Findings, func(f diag.Finding) bool { return f.Severity != diag.Error })
	diag.Sort(errors)
	slices.SortStableFunc(errors, func(a, b diag.Finding) int { return foldedLast(a) - foldedLast(b) })
	return outcome.Stored, errors
}

func foldedLast(f diag.Finding) int {
	if f.Folded {
		return 1
	}
	return 0
}

// create returns the effect on a new object. There is none unless the old CRD
// accepts the object, and matters holds for its stored form.
func (t *replay) create(object map[string]any, mode statusMode, matters func(stored map[string]any) bool) effect {
	was := t.storedBefore(object, nil, mode)
	if was == nil || !matters(was) {
		return effect{}
	}
	return t.effectOn(object, was, mode)
}

// effectOn writes an object under the new CRD, and compares the result with was, its old stored form.
func (t *replay) effectOn(object, was map[string]any, mode statusMode) effect {
	is, errors := t.write(t.after, object, nil, mode)
	if len(errors) > 0 {
		return effect{was: was, errors: errors}
	}
	// A schema cannot change how metadata is stored, and a change of scope is reported separately.
	is["metadata"] = was["metadata"]
	if t.shape == nil {
		t.shape = encode.Of(t.before.Version)
	}
	return effect{was: was, differences: differences(t.shape, was, is)}
}

// update is create for an update from old to updated.
func (t *replay) update(old, updated map[string]any, mode statusMode, matters func(before, after map[string]any) bool) effect {
	before := t.storedBefore(old, nil, mode)
	if before == nil {
		return effect{}
	}
	after := t.storedBefore(updated, old, mode)
	if after == nil || !matters(before, after) {
		return effect{}
	}
	_, errors := t.write(t.after, updated, old, mode)
	return effect{errors: errors}
}
