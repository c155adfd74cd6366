package crd

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// validate gives the errors of the newest release, which are upstream's.
func (d *Definition) validate(crd, old *internalCRD) field.ErrorList {
	if d.IsV1beta1() {
		return d.validateV1beta1(crd, old)
	}
	if old == nil && d.isSurelyValid(crd) {
		return nil
	}
	return validateUpstream(crd, old)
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
func (d *Definition) validateOn(b *release.Behavior, whole, stored, old *internalCRD, lost dropped) field.ErrorList {
	d.newest.Do(func() { d.newest.errs = d.validate(whole, old) })
	errs := d.newest.errs
	if len(lost) > 0 && len(errs) > 0 || lost["optionalOldSelf"] {
		errs = d.validate(stored, old)
	}
	errs = d.excuse(b, stored, old, errs)
	if len(d.faultsByNode(errs)) > 0 || !d.uses(stored, hasRules) {
		return errs // as in the server, rules are not compiled against a broken schema
	}
	return slices.Concat(errs, d.rulesTooNew(b, whole, old, lost), d.costsWithoutEnums(b, stored, old))
}

// laterChecks are the errors, by their words, that older releases do not give.
var laterChecks = []struct {
	words string
	since release.Feature
}{
	{"must be atomic as item of a list", release.MapTypes},
	{"this property is in x-kubernetes-list-map-keys", release.SoundListKeys},
	{"cannot be nullable when x-kubernetes-list-type", release.SoundListKeys},
	{"unable to load root certificates", release.ValidCABundles},
	{rangeWords, release.NumberRanges},
}

const rangeWords = " value must be of type "

// excuse returns copies of the errors that the release gives too.
func (d *Definition) excuse(b *release.Behavior, crd, old *internalCRD, errs field.ErrorList) field.ErrorList {
	if slices.ContainsFunc(errs, func(err *field.Error) bool { return strings.Contains(err.Detail, rangeWords) }) && !b.Has(release.NumberRanges) {
		errs = d.validate(d.edited(crd, dropNumberFormat), old) // these errors hid the CEL stage
	}
	var kept field.ErrorList
	for _, err := range errs {
		excused := d.isDefaultedInDefault(crd, err) && !b.Has(release.CompleteDefaults)
		for _, check := range laterChecks {
			excused = excused || strings.Contains(err.Detail, check.words) && !b.Has(check.since)
		}
		if !excused {
			kept = append(kept, new(*err))
		}
	}
	return kept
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
func (d *Definition) costsWithoutEnums(b *release.Behavior, crd, old *internalCRD) field.ErrorList {
	boundByEnum := func(n *schema.Node) bool {
		if n.Type != "string" || len(n.Enum) == 0 || n.MaxLength != nil {
			return false
		}
		for ; n != nil && !hasRules(n); n = n.Parent {
		}
		return n != nil
	}
	if !d.uses(crd, boundByEnum) || b.Has(release.EnumsBoundCost) {
		return nil
	}
	d.enumless.Do(func() {
		errs := d.validate(d.edited(crd, func(_ Schema, n *schema.Node) {
			clearIf(boundByEnum(n), &n.Enum)
			for i := range n.XValidations {
				n.XValidations[i].MessageExpression = "" // so that all these releases can share the result
			}
		}), old)
		d.enumless.errs = slices.DeleteFunc(errs, func(err *field.Error) bool {
			return !isCostError(err) || slices.ContainsFunc(d.newest.errs, func(known *field.Error) bool { return known.Field == err.Field })
		})
		for _, err := range d.enumless.errs {
			err.Origin = needsRelease + release.EnumsBoundCost.Since()
		}
	})
	return d.enumless.errs
}

func dropNumberFormat(_ Schema, n *schema.Node) {
	clearIf(hasRangeFormat(n.Type, n.Format), &n.Format)
}

func hasRangeFormat(schemaType, format string) bool {
	return schemaType == "integer" && format == "int32" || schemaType == "number" && format == "float"
}
