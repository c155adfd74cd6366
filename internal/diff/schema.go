package diff

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// maxWitnessSize keeps a witness well below the server's limit on a request.
const maxWitnessSize = logic.MaxSize / 3

// A comparer walks two schemas side by side.
type comparer struct {
	*pair
	replay
	root                 *location
	solver               *logic.Solver
	oldSchema, newSchema crd.Schema
	// storageOnly leaves out the checks, which the server does not apply to a conversion.
	storageOnly bool
	// stopAtBreak says that only the most severe change is wanted, so the first break ends the walk.
	stopAtBreak bool
	// lostUnknown says that the end of spec.preserveUnknownFields has been reported.
	lostUnknown bool
	// broken holds the changes for which a newer release already has a witness.
	broken map[changeID]bool
	// budget is what is left of maxWidth.
	budget int
}

func (p *pair) newComparer(t replay, after servedVersion) *comparer {
	old := encode.On(t.before.release, t.before.Version)
	return &comparer{
		pair:      &pair{old: p.old, new: p.new, options: p.options},
		replay:    t,
		root:      &location{old: old, new: encode.After(old, after.release, after.Version)},
		solver:    logic.NewSolver(maxWitnessSize),
		oldSchema: t.before.Schema,
		newSchema: after.Schema,
		budget:    maxWidth,
	}
}

func (p *pair) replay(ctx context.Context, version string, r release.Release) replay {
	return replay{ctx: ctx, before: p.serve(p.old, version, r), after: p.serve(p.new, version, r)}
}

func (p *pair) compareSchemas(ctx context.Context, version string) {
	var changes []*change
	newest := p.newest()
	releases := p.releasesOf(p.old.Version(newest.Behavior(), version), p.new.Version(newest.Behavior(), version))
	for _, r := range releases {
		t := p.replay(ctx, version, r)
		c := p.newComparer(t, t.after)
		c.broken = map[changeID]bool{}
		for _, change := range changes {
			c.broken[change.id()] = change.Impact == diag.Breaking
		}
		c.compare(c.root)
		if r == newest {
			changes = c.changes
		} else {
			changes = mergeOlder(changes, c.changes)
		}
	}
	if p.options.Clients {
		p.judgeForClients(ctx, version, releases, changes)
	}
	p.changes = append(p.changes, changes...)
}

// compareStoredForms decides a move of the storage version, for which the server prunes and defaults by the new one.
func (p *pair) compareStoredForms(ctx context.Context, move *change, was, is string) {
	var worst *change
	for _, r := range p.releasesOf(p.old.Version(p.newest().Behavior(), was)) {
		t := p.replay(ctx, was, r)
		t.converts = true
		c := p.newComparer(t, p.serve(p.new, is, r))
		c.storageOnly = true
		found := cmp.Or(c.mostSevere(func() { c.compare(c.root) }), &change{Change: diag.Change{Impact: diag.Compatible}})
		if worst == nil || found.weight() > worst.weight() {
			worst = found
		}
	}
	if worst.Impact == diag.Compatible {
		move.Impact, move.Reason = diag.Compatible, is+" stores all that "+was+" did; migrate the objects before "+was+" is removed"
		return
	}
	move.adopt(worst)
	move.Field, move.FieldName = worst.Field, worst.FieldName
}

// mostSevere runs comparisons without reporting their changes. It returns the
// first breaking change, or else the first undecided one, or nil.
func (c *comparer) mostSevere(compare func()) *change {
	reported, only := c.changes, c.stopAtBreak
	c.changes, c.stopAtBreak = nil, true
	compare()
	found := c.changes
	c.changes, c.stopAtBreak = reported, only
	found = slices.DeleteFunc(found, func(c *change) bool { return c.Impact == diag.Compatible })
	if len(found) == 0 {
		return nil
	}
	return slices.MaxFunc(found, func(a, b *change) int { return a.weight() - b.weight() })
}

// adopt takes over the verdict of a change that this one stands for.
func (c *change) adopt(other *change) {
	if other == nil {
		return
	}
	c.Impact = other.Impact
	c.isVacuous = other.isVacuous
	c.Kubernetes = other.Kubernetes
	c.Reason = other.Reason
	c.Effect = other.Effect
	c.Subresource = other.Subresource
	c.Witness = other.Witness
	c.OldWitness = other.OldWitness
	if other.Impact == diag.Undecided {
		c.Reason = other.Field + ": " + other.Sentence()
	}
}

// note adds a compatible change at a keyword of the location's new schema, or the nearest place to it.
func (c *comparer) note(s *location, keyword diag.Path, rule, format string, args ...any) *change {
	at := s
	for at.new == nil {
		at = at.parent
	}
	path := c.newSchema.Path.Join(at.new.Path)
	if at.new.IsDeclared && at == s {
		path = path.Join(keyword)
	}
	change := c.add(diag.Compatible, rule, c.before.Name, path, format, args...)
	change.placeAt(s)
	return change
}

// noteRemoval is note for what only the old schema has.
func (c *comparer) noteRemoval(s *location, keyword diag.Path, rule, format string, args ...any) *change {
	return c.wasAt(c.note(s, nil, rule, format, args...), slices.Concat(c.oldSchema.Path, s.old.Path, keyword))
}

// shouldStop reports whether the rest of the walk is unwanted.
func (c *comparer) shouldStop() bool {
	hasJustBroken := len(c.changes) > 0 && c.changes[len(c.changes)-1].Impact == diag.Breaking
	return c.ctx.Err() != nil || c.stopAtBreak && hasJustBroken
}

// isUntouched reports whether all is the same at and below the location.
func (c *comparer) isUntouched(s *location) bool {
	if s.parent == nil {
		return false
	}
	storesAlike := s.old.KeepsUnknown == s.new.KeepsUnknown && c.before.Prunes == c.after.Prunes && s.old.OnNull() == s.new.OnNull()
	bothUnchecked := s.old.IsUnchecked() && s.new.IsUnchecked()
	return storesAlike && (bothUnchecked || reflect.DeepEqual(s.old.Props, s.new.Props))
}

// compare reports the changes at and below a location that both schemas store.
func (c *comparer) compare(s *location) {
	if c.shouldStop() || c.isUntouched(s) {
		return
	}
	shared := s.old.Kinds() & s.new.Kinds()
	if !c.storageOnly {
		c.compareChecks(s)
	}
	if shared == 0 {
		return
	}
	if !c.storageOnly {
		c.compareRules(s)
	}
	if shared&logic.Object != 0 {
		c.compareFields(s)
	}
	if shared&logic.List != 0 && (!s.old.IsUnchecked() || !s.new.IsUnchecked()) {
		c.compareChild(s.items())
	}
}

func (c *comparer) compareFields(s *location) {
	names := s.names()
	if s.old.IsResource != s.new.IsResource {
		names = slices.DeleteFunc(names, encode.IsStandard)
		c.compareEmbedding(s)
	}
	for _, name := range names {
		c.compareChild(s.field(name))
	}
	if !s.old.IsUnchecked() || !s.new.IsUnchecked() || s.new.Others() == nil {
		c.compareChild(s.others())
	}
	c.compareMapTypes(s)
}

// compareChild reports the changes to a field, to the other fields or to the items.
func (c *comparer) compareChild(s *location) {
	whole := func() {
		c.compareMissing(s)
		c.compare(s)
	}
	switch {
	case c.shouldStop() || s.old == nil && s.new == nil:
	case s.old == nil:
		c.compareAdded(s)
	case s.new == nil:
		c.compareRemoved(s)
	case s.old.IsUnchecked() && !s.new.IsUnchecked():
		worst := c.mostSevere(whole)
		c.note(s, nil, "field-declared", "a schema now describes what could be any value").between("", schemaDigest(s.new.Props)).adopt(worst)
	case !s.old.IsUnchecked() && s.new.IsUnchecked():
		worst := c.mostSevere(whole)
		c.noteRemoval(s, nil, "field-undeclared", "the value is kept, but no schema describes it any more").between(schemaDigest(s.old.Props), "").adopt(worst)
	default:
		whole()
	}
}

func (c *comparer) compareAdded(s *location) {
	value := s.missingValue(s.parent.new, s.new)
	switch {
	case s.step == toOthers && s.new.IsUnchecked():
		c.note(s.parent, diag.Keys(schema.PreserveUnknown), "unknown-fields-preserved", "undeclared fields are now kept")
	case s.step == toOthers:
		c.note(s, nil, "field-added", "fields of any name are now allowed")
	case value != nil:
		// The server has judged the default, but not with the defaults of its own fields.
		fails := logic.And(logic.Is(logic.Object), logic.If(!c.storageOnly && !s.new.Formula(encode.Created).Holds(value)))
		change := c.note(s, nil, "field-added-with-default", "the field is new, with the default %s", valueText(value))
		change.between("", encode.JSONText(value))
		c.decide(change, question{location: s.parent, breaks: fails}, "existing objects gain it when they are read")
	case !s.parent.facts().newRequired[s.name]: // else the check reports it
		c.note(s, nil, "field-added", "the field is new, and optional")
	}
}

func (c *comparer) compareRemoved(s *location) {
	q := question{location: s, breaks: logic.Not(logic.Is(logic.Null))}
	if s.old.OnNull() == encode.NullKept {
		q.breaks = logic.True
	}
	const unused = "no object could have any"
	switch {
	case s.step == toField:
		c.decide(c.noteRemoval(s, nil, "field-removed", "the field is removed"), q, "no object could have it")
	case !s.old.IsUnchecked():
		c.decide(c.noteRemoval(s, nil, "field-removed", "fields of any name are no longer allowed"), q, unused)
	case c.before.Prunes:
		c.decide(c.noteRemoval(s.parent, diag.Keys(schema.PreserveUnknown), "unknown-fields-pruned", "undeclared fields are no longer kept"), q, unused)
	case !c.lostUnknown:
		change := c.note(s.parent, nil, "unknown-fields-pruned", "undeclared fields are no longer kept, here or in any other object that does not preserve them")
		c.decide(change, q, unused)
		c.lostUnknown = change.Impact == diag.Breaking && !c.stopAtBreak
	}
}

// compareEmbedding reports an object that becomes an embedded resource, or stops being one.
func (c *comparer) compareEmbedding(s *location) {
	worst := c.mostSevere(func() {
		for _, check := range s.new.Checks() {
			if check.Keyword == schema.Embedded && !c.storageOnly {
				c.decide(c.note(s, nil, "", "apiVersion and kind are required"), s.failing(check.Formula), "")
			}
		}
		c.compareChild(s.field("apiVersion"))
		c.compareChild(s.field("kind"))
		metadata := s.field("metadata")
		if metadata.old != nil && metadata.new != nil && !c.shouldStop() {
			// Only the metadata of a resource passes through its Go type, which drops what is empty.
			filled := logic.And(logic.Prefer(map[string]any{"labels": map[string]any{}}), logic.Is(logic.Object), logic.SizeAtLeast(1))
			q := question{location: metadata, breaks: filled, rewritten: s.old.IsResource}
			c.decide(c.note(metadata, nil, "", "it is read as a resource's metadata on one side only"), q, "")
		}
		c.compareChild(metadata)
	})
	if s.new.IsResource {
		c.note(s, diag.Keys(schema.Embedded), "embedded-resource-added", "it is now an embedded resource").between("", schemaDigest(s.new.Props)).adopt(worst)
	} else {
		c.noteRemoval(s, diag.Keys(schema.Embedded), "embedded-resource-removed", "it is no longer an embedded resource").
			between("", schemaDigest(s.new.Props)).
			adopt(worst)
	}
}
