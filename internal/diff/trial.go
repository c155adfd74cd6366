package diff

import (
	"context"
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/internal/crd"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/logic"
	"github.com/crdsmith/crdsmith/internal/meaning"
	"github.com/crdsmith/crdsmith/internal/resource"
	"github.com/crdsmith/crdsmith/internal/source"
)

// A trial takes objects through the write path of a version, before and after.
type trial struct {
	ctx           context.Context
	before, after *crd.Version
	converts      bool // to the storage version and back
	shape         *meaning.Node
}

// An effect is what the new CRD does to an object that the old one accepts.
type effect struct {
	errors     []diag.Finding
	difference *difference
}

type difference struct {
	path            diag.Path
	was, is         any
	existed, exists bool
}

func (e effect) breaks() bool { return len(e.errors) > 0 || e.difference != nil }

// near puts first the error that is nearest to a path.
func (e effect) near(path diag.Path) effect {
	shared := func(f diag.Finding) (steps int) {
		for steps < min(len(path), len(f.Path)) && path[steps] == f.Path[steps] {
			steps++
		}
		return 2*steps - min(len(f.Path)-steps, 1)
	}
	slices.SortStableFunc(e.errors, func(a, b diag.Finding) int { return shared(b) - shared(a) })
	return e
}

func (e effect) String() string {
	d := e.difference
	switch {
	case len(e.errors) > 0:
		return "now " + e.errors[0].Message
	case !d.exists:
		return "now " + d.path.String() + " is not stored, where it was " + spell(d.was)
	case !d.existed:
		return "now " + d.path.String() + " is stored as " + spell(d.is) + ", where it was absent"
	}
	return "now " + d.path.String() + " is stored as " + spell(d.is) + ", where it was " + spell(d.was)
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
		return effect{errors: errors}
	}
	// A schema cannot change how these are stored; a change of scope is reported by itself.
	is["metadata"] = was["metadata"]
	if t.shape == nil {
		t.shape = meaning.Of(t.before)
	}
	return effect{difference: firstDifference(t.shape, nil, was, is)}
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

// firstDifference compares two stored values at the paths that a schema declares or preserves.
func firstDifference(n *meaning.Node, at diag.Path, was, is any) *difference {
	here := &difference{at, was, is, true, true}
	if logic.KindOf(was) != logic.KindOf(is) {
		return here
	}
	switch was := was.(type) {
	case map[string]any:
		is, both := is.(map[string]any), maps.Clone(was)
		maps.Copy(both, is)
		for _, name := range slices.Sorted(maps.Keys(both)) {
			a, existed := was[name]
			b, exists := is[name]
			child := n.Field(name)
			if child == nil {
				continue
			}
			if existed != exists {
				return &difference{at.Key(name), a, b, existed, exists}
			}
			if d := firstDifference(child, at.Key(name), a, b); d != nil {
				return d
			}
		}
	case []any:
		is := is.([]any)
		if len(was) != len(is) {
			return here
		}
		for i := range was {
			if d := firstDifference(n.Items(), at.Index(i), was[i], is[i]); d != nil {
				return d
			}
		}
	default:
		if was != is {
			return here
		}
	}
	return nil
}
