package kustomize

import (
	"slices"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A build is the result of a plan.
type build struct {
	plan    *Plan
	objects []*source.Document
}

// An origin traces the values of one built object.
type origin struct {
	*build
	object  map[string]any
	writers []*writer
	replay  func() *replay
}

func (b *build) document(object map[string]any, writers []*writer) *source.Document {
	o := &origin{build: b, object: object, writers: writers}
	o.replay = sync.OnceValue(func() *replay { return newReplay(writers) })
	if len(writers) > 0 && writers[0].role == resource {
		doc := writers[0].doc.Derive(object, o)
		doc.Findings = nil
		if doc.APIVersion() == "" {
			doc.Findings = []diag.Finding{diag.Errorf(diag.Syntax, diag.Keys("apiVersion"), "apiVersion is missing, so kubectl cannot tell what this object is")}
		}
		return doc
	}
	home := o.home()
	doc := source.FromObject(home.File, object)
	doc.Rendered = &source.Rendered{Origin: o, File: home.File, Line: home.Line}
	return doc
}

// home returns the place of the object as a whole.
func (o *origin) home() source.Trail {
	if len(o.writers) == 0 {
		return placeOf(o.plan.At).WithoutLine()
	}
	return o.writers[0].value().Trail()
}

func (o *origin) Trace(q source.Query) source.Trail {
	return o.trace(q, func() (source.Trail, bool) { return o.traceSettings(q) })
}

func (o *origin) trace(q source.Query, inSettings func() (source.Trail, bool)) source.Trail {
	if len(o.writers) == 0 {
		return o.home()
	}
	if trail, found := o.replay().find(q, o.object); found {
		return trail
	}
	if trail, found := inSettings(); found {
		trail.Rank += len(o.writers) + trace.RankOfPatches
		return trail.Through(o.home(), "applied to this object")
	}
	for _, w := range slices.Backward(o.writers) {
		if w.role != generator {
			continue
		}
		if trail, found := w.traceGenerated(q); found {
			return trail.Through(placeOf(w.entry), "by this generator")
		}
	}
	if o.writers[0].role == generator {
		trail := o.home()
		trail.IsVerbatim = false
		return trail
	}
	return o.traceChanged(q)
}

// traceChanged is for a value that was written and then only added to, as a name is by a prefix.
func (o *origin) traceChanged(q source.Query) source.Trail {
	final := q.Path.Text(o.object)
	written, trail := o.replay().scalar(q.Path)
	if written != "" && (trace.IsToBlame(q, final, written) || q.IsRepairedBy == nil && strings.Contains(final, written)) {
		trail.IsVerbatim = false
		return trail
	}
	return o.home().WithoutLine()
}
