package crd

import (
	"context"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// validate gives the faults of the newest release, which are upstream's.
func (d *Definition) validate(crd, old *internalCRD) []fault {
	if d.IsV1beta1() {
		return d.validateV1beta1(crd, old)
	}
	if shared := d.shared(); old == nil && shared.valid.IsValid(d.compiler(), &shared.rules, crd) {
		return nil
	}
	return d.upstreamFaults(crd, old)
}

func validateUpstream(crd, old *internalCRD) field.ErrorList {
	// Not the caller's context: judgements are shared, and must be whole.
	ctx := context.Background()
	// Validation coerces the metadata in defaults in place.
	crd = crd.DeepCopy()
	if old == nil {
		return validation.ValidateCustomResourceDefinition(ctx, crd)
	}
	return validation.ValidateCustomResourceDefinitionUpdate(ctx, crd, old)
}

// validateOn gives an older release's errors. Upstream's validation, the costly
// part, runs just once for a CRD that the newest release accepts: dropping a
// key brings no new error, unless it changes the type of oldSelf.
func (d *Definition) validateOn(b *release.Behavior, whole, stored, old *internalCRD, lost dropped) []fault {
	d.newest.Do(func() {
		validate := func() bool {
			d.newest.faults = d.validate(whole, old)
			return len(d.newest.faults) == 0
		}
		if d.Verdicts == nil || old != nil || d.IsDerived() {
			validate()
		} else {
			d.Verdicts.Valid(d.Doc, validate)
		}
	})
	faults := d.newest.faults
	if len(lost) > 0 && len(faults) > 0 || lost["optionalOldSelf"] {
		faults = d.validate(stored, old)
	}
	faults = d.asOnRelease(b, stored, old, faults)
	if len(d.faultsByNode(faults)) > 0 || !d.uses(stored, hasRules) {
		return faults // as in the server, rules are not compiled against a broken schema
	}
	return append(faults, d.rulesTooNew(b, whole, old, lost)...)
}

// laterChecks gives the feature with which the server began to check for a cause.
var laterChecks = map[servererr.Cause]release.Feature{
	servererr.SetItemNotAtomic:  release.MapTypes,
	servererr.ListKeyOptional:   release.SoundListKeys,
	servererr.ListKeyNullable:   release.SoundListKeys,
	servererr.ListItemNullable:  release.SoundListKeys,
	servererr.InvalidCABundle:   release.ValidCABundles,
	servererr.DefaultOutOfRange: release.NumberRanges,
}

// asOnRelease turns the faults of the newest release into those of an older one.
func (d *Definition) asOnRelease(b *release.Behavior, crd, old *internalCRD, faults []fault) []fault {
	if len(faults) > 0 && d.uses(crd, hasExample) && !b.Has(release.ExamplesAreStructural) {
		crd = d.edited(crd, dropExample)
		faults = d.validate(crd, old)
	}
	if hasCause(faults, servererr.DefaultOutOfRange) && !b.Has(release.NumberRanges) {
		faults = d.validate(d.edited(crd, dropNumberFormat), old) // these faults hid the CEL stage
	}
	faults = slices.DeleteFunc(slices.Clone(faults), func(f fault) bool {
		if since, isLater := laterChecks[f.Cause]; isLater {
			return !b.Has(since)
		}
		return f.Cause != servererr.DefaultFailsRule && d.isDefaultedInDefault(crd, f.err) && !b.Has(release.CompleteDefaults)
	})
	return d.withCostsOf(b, crd, old, append(faults, d.patternsTooNew(b, crd)...))
}

func hasExample(n *schema.Node) bool { return n.Example != nil || n.ExternalDocs != nil }

func dropExample(_ Schema, n *schema.Node) { n.Example, n.ExternalDocs = nil, nil }

// isDefaultedInDefault recognises a default that lacks a required field which
// has a default of its own.
func (d *Definition) isDefaultedInDefault(crd *internalCRD, err *field.Error) bool {
	if err.Type != field.ErrorTypeRequired {
		return false
	}
	path := d.pathOf(err.Field)
	for _, s := range d.Schemas(crd) {
		if place, _ := placeOf(path); path.HasPrefix(s.Path) && place.Keyword() == "default" && len(place.Rest) > 1 {
			missing, _ := schema.Describing(schema.At(s.Root, place.Node), place.Rest[1:])
			return missing != nil && missing.Default != nil
		}
	}
	return false
}

func dropNumberFormat(_ Schema, n *schema.Node) {
	clearIf(hasRangeFormat(n.Type, n.Format), &n.Format)
}

func hasRangeFormat(schemaType, format string) bool {
	return schemaType == "integer" && format == "int32" || schemaType == "number" && format == "float"
}
