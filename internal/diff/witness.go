package diff

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/example"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A question asks whether any object breaks in one way.
type question struct {
	location *location
	// breaks holds for the value at the location, as the old schema stores it, if the object breaks.
	breaks *logic.Formula
	// replaces, if set, is a check of the old schema on the same value, from which a proof is likely.
	replaces *logic.Formula
	// sends, if set, turns such an object into the request that breaks.
	sends edit
	// field names the field that the change is about, if the location's value lacks it.
	field string
	// onCreation says that it is only about a location that had no value before.
	onCreation bool
	// rewritten says that the old schema stores the value in another form.
	rewritten bool
}

// An edit changes the value at a path. The function that it returns reports
// whether the edit is still in the object, which shrinking could undo.
type edit func(object map[string]any, at diag.Path) (remains func() bool)

func leftOut(object map[string]any, at diag.Path) func() bool {
	parent, _ := at.Parent().In(object)
	delete(parent.(map[string]any), at.Last())
	return func() bool { _, found := at.Parent().In(object); return found }
}

func nulled(object map[string]any, at diag.Path) func() bool {
	switch parent, _ := at.Parent().In(object); parent := parent.(type) {
	case []any:
		parent[at[len(at)-1].Index] = nil
	case map[string]any:
		parent[at.Last()] = nil
	}
	return func() bool { value, found := at.In(object); return found && value == nil }
}

func withNull(name string) edit {
	return func(object map[string]any, at diag.Path) func() bool { return nulled(object, at.Key(name)) }
}

// markUndecided records that the solver found neither a proof nor a witness.
func (c *comparer) markUndecided(change *change) {
	change.Impact, change.isVacuous = diag.Undecided, false
	change.Reason = "crdsmith found no proof that objects survive it, and no object that it breaks"
	if c.solver.Obstacle != "" {
		change.Reason += ", because " + c.solver.Obstacle
	}
}

// decide gives a change its verdict, with compatibleReason as the reason if no object can break.
func (c *comparer) decide(change *change, q question, compatibleReason string) {
	s := q.location
	c.solver.Obstacle = ""
	switch {
	case c.broken[change.id()]:
		change.Impact = diag.Breaking
		return
	case c.followsFromReplaced(q):
		change.Reason = compatibleReason
		return
	}
	proves := func(value any) bool { return c.prove(change, q, value.(map[string]any)) }
	change.try = func(object map[string]any) { proves(runtime.DeepCopyJSON(object)) }
	if !c.affords(change, s.facts().width) {
		return
	}
	if s.facts().isWide && !s.facts().gainsRequired {
		if _, found := c.solver.Find(proves, s.liftOutlined(q.breaks, encode.Created)); found {
			return
		}
	}
	origin := encode.CreatedOrUpdated
	if q.onCreation {
		origin = encode.Created
	}
	isRefutedHere := s.old.IsWide() && c.solver.Refutes(q.breaks, s.old.FieldsIn(q.breaks, origin), s.old.Outline(origin)) ||
		!s.old.IsWide() && c.solver.Refutes(q.breaks, s.old.Formula(origin))
	if isRefutedHere {
		markProved(change, compatibleReason, c.emptyField(s))
		change.try = nil
		return
	}
	if !c.affords(change, s.facts().fields) {
		return
	}
	whole := s.lift(q.breaks)
	isRefuted := s.old.IsWide() && c.solver.Refutes(q.breaks, s.old.Formula(origin)) ||
		c.solver.Refutes(whole, c.root.old.Formula(encode.CreatedOrUpdated))
	if isRefuted {
		markProved(change, compatibleReason, c.emptyFieldAround(s))
		change.try = nil
		return
	}
	goals := []*logic.Formula{whole}
	if s.facts().gainsRequired {
		goals = []*logic.Formula{s.liftRequired(q.breaks), whole}
	}
	for _, goal := range goals {
		if _, found := c.solver.Find(proves, goal, c.root.old.Formula(encode.Created)); found {
			return
		}
	}
	c.markUndecided(change)
}

// prove makes the object the change's witness, if the write path confirms it.
func (c *comparer) prove(change *change, q question, object map[string]any) bool {
	at, found := q.location.find(object, q.breaks)
	if !found {
		return false
	}
	remains := func() bool { return true }
	if q.sends != nil {
		remains = q.sends(object, at)
	}
	// The object must break for this reason, whatever others there are.
	isAbout := func(stored map[string]any) bool {
		if q.rewritten {
			stored = object
		}
		_, found := q.location.find(stored, q.breaks)
		return found && remains()
	}
	for _, mode := range c.statusModes() {
		run := func() effect { return c.create(object, mode, isAbout) }
		if e := shrink(run, object); e.breaks() {
			at, _ = q.location.find(e.was, q.breaks)
			if q.field != "" {
				at = at.Key(q.field)
			}
			c.markBreaking(change, e.near(at), mode)
			change.Witness = object
			return true
		}
	}
	return false
}

// shrink makes objects that break as small as it can, without giving them more faults, and returns their effect.
func shrink(run func() effect, objects ...map[string]any) effect {
	first := run()
	for i := 0; first.breaks() && i < len(objects); i++ {
		stillBreaks := func() bool {
			e := run()
			return e.breaks() && len(e.errors) <= len(first.errors)
		}
		example.Shrink(objects[i], example.CutItems, stillBreaks)
		example.SimplifyStrings(objects[i], stillBreaks)
	}
	return run()
}

// markBreaking records the effect that the write path has shown.
func (c *comparer) markBreaking(change *change, e effect, mode statusMode) {
	change.Impact, change.isVacuous = diag.Breaking, false
	if c.before.release != c.options.newest() {
		change.Kubernetes = c.before.release.String()
	}
	change.Reason = ""
	change.Effect = e.String()
	change.try = nil
	if mode == keepStatus {
		change.Subresource = "status"
	}
}

// decideUpdate is decide for a formula on an old and an updated value.
// If no update can break, the change keeps the impact that it has.
func (c *comparer) decideUpdate(change *change, s *location, breaks *logic.Formula) {
	c.solver.Obstacle = ""
	reason := cmp.Or(change.Reason, "every update that the old schema accepts meets it")
	switch {
	case c.solver.Refutes(breaks, encode.Pair(s.old.Formula(encode.CreatedOrUpdated))):
		markProved(change, reason, c.emptyField(s))
		return
	case c.solver.Refutes(s.lift(logic.Not(logic.Is(logic.Null))), c.root.old.Formula(encode.CreatedOrUpdated)):
		markProved(change, reason, c.emptyFieldAround(s))
		return
	case c.findReordering(change, s, breaks):
		return
	}
	// embed runs inside c.solver.Find, which is not re-entrant, so it needs a solver of its own.
	embedder := logic.NewSolver(maxWitnessSize)
	embed := func(value any) map[string]any {
		lifts := []func(*logic.Formula) *logic.Formula{s.lift}
		if s.facts().gainsRequired {
			lifts = slices.Insert(lifts, 0, s.liftRequired)
		}
		for _, lift := range lifts {
			object, _ := embedder.Find(func(any) bool { return true }, lift(logic.Among(value)), c.root.old.Formula(encode.Created))
			if fields, isObject := object.(map[string]any); isObject {
				return fields
			}
		}
		return nil
	}
	proves := func(pair any) bool {
		old, updated := encode.Unpair(pair)
		return c.proveUpdate(change, s, breaks, embed(old), embed(updated))
	}
	if _, found := c.solver.Find(proves, breaks, encode.Pair(s.old.Formula(encode.Created))); !found {
		c.markUndecided(change)
	}
}

// proveUpdate makes the two objects the change's witnesses, if the write path confirms them.
func (c *comparer) proveUpdate(change *change, s *location, breaks *logic.Formula, old, updated map[string]any) bool {
	if old == nil || updated == nil {
		return false
	}
	// A missing field keeps rules from running, so shrinking could trade the rule's error for that one.
	complete := s.liftRequired(logic.True)
	wasComplete := complete.Holds(old) && complete.Holds(updated)
	isAbout := func(before, after map[string]any) bool {
		if wasComplete && (!complete.Holds(before) || !complete.Holds(after)) {
			return false
		}
		for _, at := range s.paths(after) {
			was, existed := at.In(before)
			is, _ := at.In(after)
			isUpdate := existed && was != nil && is != nil
			if isUpdate && breaks.Holds(encode.PairOf(was, is)) {
				return true
			}
		}
		return false
	}
	for _, mode := range c.statusModes() {
		run := func() effect { return c.update(old, updated, mode, isAbout) }
		if e := shrink(run, updated, old, updated); e.breaks() {
			at, _ := s.find(updated, logic.True)
			c.markBreaking(change, e.near(at), mode)
			change.Witness, change.OldWitness = updated, old
			return true
		}
	}
	return false
}
