package crd

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// A fault is an error of the server on a CRD, with what it says as data.
type fault struct {
	err *field.Error // shared between releases, so never changed
	servererr.Definition
	// acceptedFrom names the first release that does not give the error, if it is known.
	acceptedFrom string
	// isLifted marks a cost that the newest release finds within budget.
	isLifted bool
}

func newFault(err *field.Error) fault {
	repeatable := *err
	repeatable.Detail = servererr.Repeatable(err.Detail)
	return fault{err: &repeatable, Definition: servererr.ReadDefinition(&repeatable)}
}

func newFaults(errs field.ErrorList) []fault {
	faults := make([]fault, len(errs))
	for i, err := range errs {
		faults[i] = newFault(err)
	}
	return faults
}

func hasCause(faults []fault, cause servererr.Cause) bool {
	return slices.ContainsFunc(faults, func(f fault) bool { return f.Cause == cause })
}

// upstreamFaults gives upstream's errors. When a default fails a rule, the
// error's text is the user's, and may look like any of upstream's. So such an
// error is recognised by vanishing together with the rules.
func (d *Definition) upstreamFaults(crd, old *internalCRD) []fault {
	errs := validateUpstream(crd, old)
	faults := newFaults(errs)
	if !slices.ContainsFunc(errs, d.isInDefault) || !d.uses(crd, hasRules) {
		return faults
	}
	withoutRules := map[string]bool{}
	for _, err := range validateUpstream(d.edited(crd, func(_ Schema, n *schema.Node) { n.XValidations = nil }), old) {
		withoutRules[err.Error()] = true
	}
	for i, err := range errs {
		if d.isInDefault(err) && !withoutRules[err.Error()] {
			faults[i] = fault{err: err, Definition: servererr.Definition{Cause: servererr.DefaultFailsRule}}
		}
	}
	return faults
}

func (d *Definition) isInDefault(err *field.Error) bool {
	place, inSchema := placeOf(d.pathOf(err.Field))
	return inSchema && place.Keyword() == "default"
}
