// Package diff says of each difference between two sets of CRDs whether the
// objects of the old one survive it.
//
// Each difference becomes a formula for the objects that it would break. The
// change is compatible if the solver refutes the formula, and breaking if the
// solver finds an object that the server's write path then confirms.
//
// The steps, in order:
//
//  1. pair the old and the new CRDs by name (diff.go)
//  2. compare scope, names, versions and subresources (definition.go)
//  3. walk the two schemas of each version (schema.go, location.go), comparing
//     keywords (checks.go), CEL rules (rules.go), defaults and nulls (missing.go)
//     and how server-side apply merges (apply.go), on each release that differs (releases.go)
//  4. decide each change: refute its formula (proof.go), or find a witness (witness.go)
//  5. write the witness under both CRDs (replay.go) and compare the results (effect.go)
//  6. on request, ask with the CRDs swapped whether clients lose a guarantee (clients.go)
//  7. write the user's own objects under both CRDs, if there are any (objects.go)
//
// Each change carries the values that identify it (identity.go), by which
// package accepted finds its review.
package diff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// A Diff is the result of Compare. TryObjects adds the user's objects to it.
type Diff struct {
	diag.Comparison
	pairs []*pair
}

// Options say what Compare holds the CRDs to.
type Options struct {
	// Target names the releases. Without any, the CRDs are judged on the
	// newest, and their objects may have been stored by an earlier one.
	Target release.Target
	// Clients also counts it as breaking if clients lose a guarantee.
	Clients bool
}

// A pair is a CRD before and after. One of the two may be nil.
type pair struct {
	old, new *crd.Definition
	options  Options
	changes  []*change
	refused  bool
}

// A change is a diag.Change that one of the user's objects may still prove to be breaking.
type change struct {
	diag.Change
	try func(object map[string]any) // nil unless it is undecided
	// isVacuous says that it is undecided only because a required field around it can have no value.
	isVacuous bool
	// location is nil unless it is a change to a schema.
	location *location
}

// Compare matches the CRDs by name. An error is the context's.
func Compare(ctx context.Context, before, after []*crd.Definition, options Options) (*Diff, error) {
	d := &Diff{}
	olds, news := byName(before), byName(after)
	names := slices.Concat(slices.Collect(maps.Keys(olds)), slices.Collect(maps.Keys(news)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		d.CRDs++
		d.pairs = append(d.pairs, match(olds[name], news[name])...)
	}
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, p := range d.pairs {
		p.options = options
		workers.Go(func() error {
			if ctx.Err() == nil {
				p.compare(ctx)
			}
			return ctx.Err()
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	d.gather()
	return d, nil
}

// HasRefused reports whether a CRD could not be compared, because the server refuses it.
func (d *Diff) HasRefused() bool {
	return slices.ContainsFunc(d.pairs, func(p *pair) bool { return p.refused })
}

// gather lists the changes of all pairs, the most severe first.
func (d *Diff) gather() {
	d.Changes = nil
	for _, impact := range diag.Impacts {
		for _, p := range d.pairs {
			for _, c := range p.changes {
				if c.Impact == impact {
					d.Changes = append(d.Changes, c.Change)
				}
			}
		}
	}
}

func fileOf(d *crd.Definition) string { return d.Doc.Chunk.File.Name }

func isSame(a, b *crd.Definition) bool {
	return a.Doc.APIVersion() == b.Doc.APIVersion() && reflect.DeepEqual(a.Doc.Object["spec"], b.Doc.Object["spec"])
}

func byName(definitions []*crd.Definition) map[string][]*crd.Definition {
	copies := map[string][]*crd.Definition{}
	byFile := func(a, b *crd.Definition) int { return cmp.Compare(fileOf(a), fileOf(b)) }
	for _, d := range slices.SortedStableFunc(slices.Values(definitions), byFile) {
		copies[d.Doc.Name()] = append(copies[d.Doc.Name()], d)
	}
	return copies
}

// match pairs the copies of one CRD. A repository may hold several that
// differ, such as a stable and an experimental one; their paths tell them apart.
func match(olds, news []*crd.Definition) (pairs []*pair) {
	switch {
	case len(olds) == 0:
		return []*pair{{new: news[0]}}
	case len(news) == 0:
		return []*pair{{old: olds[0]}}
	}
	add := func(before, after *crd.Definition) {
		if !slices.ContainsFunc(pairs, func(p *pair) bool { return isSame(p.old, before) && isSame(p.new, after) }) {
			pairs = append(pairs, &pair{old: before, new: after})
		}
	}
	for _, before := range olds {
		add(before, nearest(before, news))
	}
	for _, after := range news {
		if !slices.ContainsFunc(pairs, func(p *pair) bool { return isSame(p.new, after) }) {
			add(nearest(after, olds), after)
		}
	}
	return pairs
}

// nearest returns the copy whose path shares the longest suffix with d's. An equal spec breaks a tie.
func nearest(d *crd.Definition, copies []*crd.Definition) *crd.Definition {
	similarity := func(other *crd.Definition) (score int) {
		a, b := fileOf(d), fileOf(other)
		for score < min(len(a), len(b)) && a[len(a)-1-score] == b[len(b)-1-score] {
			score++
		}
		score *= 2
		if isSame(d, other) {
			score++
		}
		return score
	}
	return slices.MaxFunc(copies, func(a, b *crd.Definition) int { return similarity(a) - similarity(b) })
}

func (p *pair) name() string { return cmp.Or(p.new, p.old).Doc.Name() }

func (p *pair) compare(ctx context.Context) {
	defer func() {
		if fault := recover(); fault != nil {
			p.add(diag.Undecided, diag.NotCompared, "", nil, "the CRDs could not be compared").Reason = fmt.Sprint(fault)
		}
	}()
	switch {
	case p.new == nil:
		p.add(diag.Breaking, "crd-removed", "", nil, "the CRD is removed").Reason = "deleting it from a cluster deletes all its objects"
	case p.old != nil && isSame(p.old, p.new):
	case !p.isAccepted():
	case p.old == nil:
		p.add(diag.Compatible, "crd-added", "", nil, "the CRD is new")
	default:
		p.compareDefinitions(ctx)
	}
}

// add notes a change at a path of the new CRD's document, or of the old one if that is all there is.
func (p *pair) add(impact diag.Impact, rule, version string, at diag.Path, format string, args ...any) *change {
	d := cmp.Or(p.new, p.old)
	c := &change{Change: diag.Change{
		CRD: p.name(), Version: version, Impact: impact, Rule: rule, Message: fmt.Sprintf(format, args...),
		File: fileOf(d), Position: d.Doc.Locate(at, diag.AtKey),
	}}
	p.changes = append(p.changes, c)
	return c
}

// wasAt points at what only the old CRD has.
func (p *pair) wasAt(c *change, at diag.Path) *change {
	c.Before = new(p.old.Doc.Relate(at, diag.AtKey, "it was here"))
	return c
}
