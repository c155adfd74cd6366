package crd

import (
	"context"
	"slices"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath/definition"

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
	if old == nil && definition.IsValid(d.compiler(), crd) {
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
	d.newest.Do(func() { d.newest.faults = d.validate(whole, old) })
	faults := d.newest.faults
	if len(lost) > 0 && len(faults) > 0 || lost["optionalOldSelf"] {
		faults = d.validate(stored, old)
	}
	faults = d.withoutLaterChecks(b, stored, old, faults)
	if len(d.faultsByNode(faults)) > 0 || !d.uses(stored, hasRules) {
		return faults // as in the server, rules are not compiled against a broken schema
	}
	return slices.Concat(faults, d.rulesTooNew(b, whole, old, lost), d.costsWithoutEnums(b, stored, old))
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

// withoutLaterChecks returns the faults that the release finds too.
func (d *Definition) withoutLaterChecks(b *release.Behavior, crd, old *internalCRD, faults []fault) []fault {
	if hasCause(faults, servererr.DefaultOutOfRange) && !b.Has(release.NumberRanges) {
		faults = d.validate(d.edited(crd, dropNumberFormat), old) // these faults hid the CEL stage
	}
	return slices.DeleteFunc(slices.Clone(faults), func(f fault) bool {
		if since, isLater := laterChecks[f.Cause]; isLater {
			return !b.Has(since)
		}
		return f.Cause != servererr.DefaultFailsRule && d.isDefaultedInDefault(crd, f.err) && !b.Has(release.CompleteDefaults)
	})
}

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

// costsWithoutEnums gives the cost errors of a release whose estimator takes a
// string with an enum to be unbounded.
func (d *Definition) costsWithoutEnums(b *release.Behavior, crd, old *internalCRD) []fault {
	boundByEnum := func(n *schema.Node) bool {
		if n.Type != "string" || len(n.Enum) == 0 || n.MaxLength != nil {
			return false
		}
		for n != nil && !hasRules(n) {
			n = n.Parent
		}
		return n != nil
	}
	if !d.uses(crd, boundByEnum) || b.Has(release.EnumsBoundCost) {
		return nil
	}
	d.enumless.Do(func() {
		faults := d.validate(d.edited(crd, func(_ Schema, n *schema.Node) {
			clearIf(boundByEnum(n), &n.Enum)
			for i := range n.XValidations {
				n.XValidations[i].MessageExpression = "" // so that all these releases can share the result
			}
		}), old)
		for _, f := range faults {
			isKnown := slices.ContainsFunc(d.newest.faults, func(known fault) bool { return known.err.Field == f.err.Field })
			if f.IsCost() && !isKnown {
				f.acceptedFrom = release.EnumsBoundCost.Since()
				d.enumless.faults = append(d.enumless.faults, f)
			}
		}
	})
	return d.enumless.faults
}

func dropNumberFormat(_ Schema, n *schema.Node) {
	clearIf(hasRangeFormat(n.Type, n.Format), &n.Format)
}

func hasRangeFormat(schemaType, format string) bool {
	return schemaType == "integer" && format == "int32" || schemaType == "number" && format == "float"
}
