package registry

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/gates"
)

// A remedy is a setting of a gate.
type remedy struct {
	gate  string
	value bool
}

// remedies finds the gates that lift the errors of an attempt, or keep the fields that it drops.
// It tries the write again with each gate that was read, unless all of them together change nothing.
func (w *writer) remedies(ctx context.Context, view *gates.View, a *attempt) (ofErrors, ofDropped map[string]remedy) {
	if len(a.errs) == 0 && a.keepsAll() {
		return nil, nil
	}
	ofErrors, ofDropped = map[string]remedy{}, map[string]remedy{}
	dropped := a.dropped()
	lifted := func(other *attempt) (errs, kept []string) {
		if other.result() == nil {
			return nil, nil
		}
		for _, path := range dropped {
			if path.Exists(other.result()) {
				kept = append(kept, path.String())
			}
		}
		// A gate that only has the faulty field dropped is no remedy.
		if len(other.dropped()) > len(dropped) {
			return nil, kept
		}
		remains := map[string]bool{}
		for _, err := range other.errs {
			remains[err.Field] = true
		}
		for _, err := range slices.DeleteFunc(slices.Clone(a.errs), func(err *field.Error) bool { return remains[err.Field] }) {
			errs = append(errs, err.Field)
		}
		return errs, kept
	}
	for _, value := range []bool{false, true} {
		candidates := view.Asked(!value)
		if len(candidates) == 0 || len(a.errs) == 0 && (len(dropped) == 0 || !value) {
			continue
		}
		if errs, kept := lifted(w.try(ctx, view.With(value, candidates...))); len(errs)+len(kept) == 0 {
			continue
		}
		// A gate brings those that it needs, so the one with the fewest is the cause.
		slices.SortStableFunc(candidates, func(x, y string) int { return view.With(value, y).Size() - view.With(value, x).Size() })
		for _, gate := range candidates {
			errs, kept := lifted(w.try(ctx, view.With(value, gate)))
			for _, name := range errs {
				ofErrors[name] = remedy{gate, value}
			}
			for _, name := range kept {
				ofDropped[name] = remedy{gate, value}
			}
		}
	}
	return ofErrors, ofDropped
}

func (r remedy) advise(finding diag.Finding) diag.Finding {
	const advice = "if your cluster has the feature gate %s=%t, say so with --feature-gates"
	if finding.Repair == "" {
		return finding.WithRepair(advice, r.gate, r.value)
	}
	finding.Replacement = ""
	return finding.WithRepair("%s, or "+advice, finding.Repair, r.gate, r.value)
}
