package diff

import (
	"fmt"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// Each witness must meet all the checks around its change, so many changes among
// many checks are quadratic. These bound that work for one version.
const (
	freeWidth = 100    // checks around a change that are not counted
	maxWidth  = 40_000 // the sum over all changes
)

// affords takes a width from the budget. If that is spent, it leaves the change undecided.
func (c *comparer) affords(change *change, width int) bool {
	cost := max(0, width-freeWidth)
	if cost <= c.budget {
		c.budget -= cost
		return true
	}
	c.budget = 0
	c.markUndecided(change)
	change.Reason = fmt.Sprintf("it was not examined: the changes to this version passed the limit of %d checks around them; compare fewer changes at once", maxWidth)
	return false
}

// followsFromReplaced tries the cheapest proof: from the check that the change
// replaces and the fields that it names, if some value can meet those.
func (c *comparer) followsFromReplaced(q question) bool {
	old := q.location.old
	premises := logic.And(logic.Is(old.Kinds()|logic.Null), old.FieldsIn(q.breaks, encode.CreatedOrUpdated))
	if q.replaces != nil {
		premises = logic.And(premises, q.replaces)
	}
	if !c.solver.Refutes(q.breaks, premises) {
		return false
	}
	return c.emptyField(q.location) == "" || c.solver.Refutes(q.breaks) || !c.solver.Refutes(logic.Is(old.Kinds()), premises)
}

// emptyField names a required field of the location, or the location itself if
// it is one, that can have no value under the old schema. It is "" if there is none.
func (c *comparer) emptyField(s *location) string {
	f := s.facts()
	if f.emptyField != nil {
		return *f.emptyField
	}
	isEmpty := func(n *encode.Node) bool { return n == nil || c.solver.Refutes(n.Formula(encode.CreatedOrUpdated)) }
	f.emptyField = new("")
	for _, name := range s.old.Required {
		if field := s.field(name); s.old.Kinds() == logic.Object && isEmpty(field.old) {
			f.emptyField = new(field.String())
			return *f.emptyField
		}
	}
	isRequired := s.step == toField && s.parent.facts().oldRequired[s.name]
	if isRequired && isEmpty(s.old) {
		f.emptyField = new(s.String())
	}
	return *f.emptyField
}

// emptyFieldAround is emptyField for a location and all above it.
func (c *comparer) emptyFieldAround(s *location) string {
	for at := s; at != nil; at = at.parent {
		if name := c.emptyField(at); name != "" {
			return name
		}
	}
	return ""
}

// markProved records that no object breaks. If a required field has no value,
// that holds of any change, so it is not taken as a proof.
func markProved(change *change, reason, emptyField string) {
	switch {
	case change.Impact != diag.Compatible:
	case emptyField == "":
		change.Reason = reason
	default:
		change.Impact, change.isVacuous = diag.Undecided, true
		change.Reason = "the old CRD requires " + emptyField + " but accepts no value for it, so nothing can be proved of the objects that a cluster holds"
	}
}
