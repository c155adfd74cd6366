package diff

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/example"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// A question asks whether any object breaks in one way.
type question struct {
	site *site
	// breaks holds for the values, as the old schema stores them at the site, of the objects that do.
	breaks *logic.Formula
	// sends, if set, turns such an object into the request that breaks.
	sends edit
	// field names the one that the change is about, if that is missing from the site's value.
	field string
	// onCreation says that it is only about a site that had no value before.
	onCreation bool
	// rewritten says that the old schema stores the value in another form.
	rewritten bool
}

// An edit changes the value at a path, and returns a test that the change is still there.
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

func (c *comparer) giveUp(change *change) {
	change.Impact, change.Reason = diag.Undecided, "crdsmith found no proof that objects survive it, and no object that it breaks"
	if c.solver.Obstacle != "" {
		change.Reason += ", because " + c.solver.Obstacle
	}
}

// settle gives a change its verdict. The argument is the reason if it is compatible.
func (c *comparer) settle(change *change, q question, argument string) {
	origin := encode.CreatedOrUpdated
	if q.onCreation {
		origin = encode.Created
	}
	whole := q.site.lift(q.breaks)
	c.solver.Obstacle = ""
	if c.solver.Refutes(q.breaks, q.site.old.Formula(origin)) || c.solver.Refutes(whole, c.root.old.Formula(encode.CreatedOrUpdated)) {
		change.Reason = argument
		return
	}
	proves := func(value any) bool { return c.prove(change, q, value.(map[string]any)) }
	goals := []*logic.Formula{whole}
	if q.site.gainsRequired() {
		goals = []*logic.Formula{q.site.liftRequired(q.breaks), whole}
	}
	for _, goal := range goals {
		if _, found := c.solver.Find(proves, goal, c.root.old.Formula(encode.Created)); found {
			return
		}
	}
	c.giveUp(change)
	change.try = func(object map[string]any) { proves(runtime.DeepCopyJSON(object)) }
}

// prove makes the object the change's witness, if the write path confirms it.
func (c *comparer) prove(change *change, q question, object map[string]any) bool {
	at, found := q.site.find(object, q.breaks)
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
		_, found := q.site.find(stored, q.breaks)
		return found && remains()
	}
	for _, withStatus := range c.statusModes() {
		run := func() effect { return c.create(object, withStatus, isAbout) }
		if e := shrink(run, object); e.breaks() {
			at, _ = q.site.find(e.was, q.breaks)
			if q.field != "" {
				at = at.Key(q.field)
			}
			c.confirm(change, e.near(at), withStatus)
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
		serves := func() bool { e := run(); return e.breaks() && len(e.errors) <= len(first.errors) }
		example.Shrink(objects[i], example.CutItems, serves)
		example.Reword(objects[i], serves)
	}
	return run()
}

func (c *comparer) confirm(change *change, e effect, withStatus bool) {
	change.Impact, change.Reason, change.try = diag.Breaking, e.String(), nil
	if withStatus {
		change.Subresource = "status"
	}
}

// settleUpdate is settle for a formula on a pair of values of the site. It makes no verdict milder.
func (c *comparer) settleUpdate(change *change, s *site, breaks *logic.Formula) {
	c.solver.Obstacle = ""
	if c.solver.Refutes(breaks, encode.Pair(s.old.Formula(encode.CreatedOrUpdated))) ||
		c.solver.Refutes(s.lift(logic.Not(logic.Is(logic.Null))), c.root.old.Formula(encode.CreatedOrUpdated)) {
		change.Reason = cmp.Or(change.Reason, "every update that the old schema accepts meets it")
		return
	}
	// The solver is not re-entrant.
	surroundings := logic.NewSolver(witnessRoom)
	embed := func(value any) map[string]any {
		object, _ := surroundings.Find(func(any) bool { return true }, s.lift(logic.Among(value)), c.root.old.Formula(encode.Created))
		fields, _ := object.(map[string]any)
		return fields
	}
	proves := func(pair any) bool {
		old, updated := encode.Unpair(pair)
		return c.proveUpdate(change, s, breaks, embed(old), embed(updated))
	}
	if _, found := c.solver.Find(proves, breaks, encode.Pair(s.old.Formula(encode.Created))); !found {
		c.giveUp(change)
	}
}

func (c *comparer) proveUpdate(change *change, s *site, breaks *logic.Formula, old, updated map[string]any) bool {
	if old == nil || updated == nil {
		return false
	}
	isAbout := func(before, after map[string]any) bool {
		for _, at := range s.paths(after) {
			was, existed := at.In(before)
			if is, _ := at.In(after); existed && was != nil && is != nil && breaks.Holds(encode.PairOf(was, is)) {
				return true
			}
		}
		return false
	}
	for _, withStatus := range c.statusModes() {
		run := func() effect { return c.update(old, updated, withStatus, isAbout) }
		if e := shrink(run, updated, old, updated); e.breaks() {
			at, _ := s.find(updated, logic.True)
			c.confirm(change, e.near(at), withStatus)
			change.Witness, change.OldWitness = updated, old
			return true
		}
	}
	return false
}
