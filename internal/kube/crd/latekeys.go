package crd

import (
	"math"
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/internal/kube/servererr"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// A LateKey is a key of CRDs that older releases refuse or drop.
type LateKey struct {
	Name string
	// Known is from when a release's API has the key, and Kept from when it stores it.
	Known, Kept release.Feature
	// Loss says what follows from dropping it.
	Loss string
}

var (
	lateInVersions = []*LateKey{
		{"deprecated", release.Deprecation, release.Deprecation, "clients get no warning"},
		{"deprecationWarning", release.Deprecation, release.Deprecation, "clients get no warning"},
		{"selectableFields", release.SelectableFieldsKnown, release.SelectableFields, "field selectors cannot name these fields"},
	}
	lateInSchemas = []*LateKey{
		{schema.ListType, release.ListTypes, release.ListTypes, "the list is atomic"},
		{schema.ListMapKeys, release.ListTypes, release.ListTypes, "the list is atomic"},
		{schema.MapType, release.MapTypes, release.MapTypes, "server-side apply merges the object field by field"},
		{schema.Validations, release.RulesKnown, release.Rules, "no CEL rule is enforced"},
	}
	lateInRules = []*LateKey{
		{"messageExpression", release.MessageExpressions, release.MessageExpressions, "the rule's plain message is shown"},
		{"reason", release.RuleReasons, release.RuleReasons, "a failure has the reason FieldValueInvalid"},
		{"fieldPath", release.RuleReasons, release.RuleReasons, "a failure names the rule's own field"},
		{"optionalOldSelf", release.OptionalOldSelfKnown, release.Ratcheting, "the rule runs only where there is an old value"},
	}
)

// A LateUse lists where a CRD has one late key.
type LateUse struct {
	*LateKey
	Paths []diag.Path // in the document
}

// LateKeys returns the late keys that a CRD's document has.
func LateKeys(object map[string]any) []LateUse { return lateKeys(object, math.MaxInt) }

// lateKeys keeps so many paths of each key.
func lateKeys(object map[string]any, most int) []LateUse {
	paths := map[*LateKey][]diag.Path{}
	var at diag.Path
	var visit func(step diag.Step, value any, role string)
	visit = func(step diag.Step, value any, role string) {
		at = append(at, step)
		defer func() { at = at[:len(at)-1] }()
		items, _ := value.([]any)
		for i, item := range items {
			visit(diag.Step{Index: i, IsIndex: true}, item, role)
		}
		entries, _ := value.(map[string]any)
		for key, child := range entries {
			if i := slices.IndexFunc(lateByRole[role], func(k *LateKey) bool { return k.Name == key }); i >= 0 && len(paths[lateByRole[role][i]]) < most {
				paths[lateByRole[role][i]] = append(paths[lateByRole[role][i]], at.Key(key))
			}
			if next := childRole(role, key); next != "" {
				visit(diag.Step{Key: key}, child, next)
			}
		}
	}
	visit(diag.Step{Key: "spec"}, object["spec"], "version")
	var uses []LateUse
	for _, key := range slices.Concat(lateInVersions, lateInSchemas, lateInRules) {
		if paths[key] != nil {
			uses = append(uses, LateUse{key, paths[key]})
		}
	}
	return uses
}

var lateByRole = map[string][]*LateKey{"version": lateInVersions, "schema": lateInSchemas, "rule": lateInRules}

// childRole says what a key of an object in that role holds. v1beta1's spec
// has a version's keys.
func childRole(role, key string) string {
	switch {
	case role == "version" && (key == "versions" || key == "schema" || key == "validation"):
		return "version"
	case role == "version" && key == "openAPIV3Schema", role == "properties":
		return "schema"
	case role != "schema":
		return ""
	case key == schema.Properties:
		return "properties"
	case key == schema.Validations:
		return "rule"
	case key == schema.Items || key == schema.AdditionalProperties || schema.IsJunctor(key):
		return "schema"
	}
	return ""
}

// dropped is the set of late keys, by name, that a release does not store.
type dropped map[string]bool

// A release that knows rules and drops them overlooks those inside a junctor.
const rulesInJunctors = "rules in junctors"

// lateKeyFindings reports the late keys that the release lacks.
func (d *Definition) lateKeyFindings(b *release.Behavior) (findings []diag.Finding, lost dropped) {
	lost = dropped{}
	for i, use := range d.decode().late {
		if lost[schema.Validations] && slices.Contains(lateInRules, use.LateKey) || b.Has(use.Kept) {
			continue
		}
		lost[use.Name] = true
		if use.Name == schema.Validations {
			lost[rulesInJunctors] = !b.Has(use.Known)
		}
		var refused, warned []diag.Finding
		for _, path := range d.decode().allLate()[i].Paths {
			if !b.Has(use.Known) && refusesUnknown(b, path) && d.Strictness.IsStrict() {
				refused = append(refused, diag.Errorf(diag.UnknownField, path, "%s is not known before Kubernetes %s", use.Name, use.Known.Since()).At(diag.AtKey).
					WithRepair("remove it, or require Kubernetes %s", use.Kept.Since()))
				last := &refused[len(refused)-1]
				last.Fixable, last.Server = true, servererr.UnknownFieldText(last.Field)
			} else {
				warned = append(warned, droppedFinding(b, use, path))
			}
		}
		findings = slices.Concat(findings, d.Doc.FoldRepeats(refused), d.Doc.FoldRepeats(warned))
	}
	return findings, lost
}

func droppedFinding(b *release.Behavior, use LateUse, path diag.Path) diag.Finding {
	finding := diag.Warningf(diag.DroppedByRelease, path, "before Kubernetes %s the server drops %s, so %s", use.Kept.Since(), use.Name, use.Loss).At(diag.AtKey)
	if !b.Has(release.FieldValidation) {
		finding.Message += "; before " + use.Known.Since() + " " + diag.KubectlMayRefuse
	}
	return finding.WithRepair("require Kubernetes %s, or make sure that the controller does not rely on it", use.Kept.Since())
}

// refusesUnknown reports whether a strict request fails on an unknown key at the path.
func refusesUnknown(b *release.Behavior, path diag.Path) bool {
	return !b.Has(release.ServerSideVerdict) || !isUnnoticed(path) && b.Has(release.FieldValidation)
}

// isUnnoticed reports whether a path lies below items or additionalProperties.
func isUnnoticed(path diag.Path) bool {
	place, _ := placeOf(path)
	for node := place.Node; len(node) > 0; node = node.Parent() {
		if last := node.Last(); (last == schema.Items || last == schema.AdditionalProperties) && len(schema.Split(node.Parent()).Rest) == 0 {
			return true
		}
	}
	return false
}

// without returns the CRD as a release stores it that drops those keys.
func (d *Definition) without(crd *internalCRD, lost dropped) *internalCRD {
	if len(lost) == 0 {
		return crd
	}
	crd = d.edited(crd, func(_ Schema, n *schema.Node) {
		clearIf(lost[schema.ListType], &n.XListType)
		clearIf(lost[schema.ListMapKeys], &n.XListMapKeys)
		clearIf(lost[schema.MapType], &n.XMapType)
		clearIf(lost[schema.Validations] && (!n.InJunctor || lost[rulesInJunctors]), &n.XValidations)
		for i := range n.XValidations {
			rule := &n.XValidations[i]
			clearIf(lost["messageExpression"], &rule.MessageExpression)
			clearIf(lost["reason"], &rule.Reason)
			clearIf(lost["fieldPath"], &rule.FieldPath)
			clearIf(lost["optionalOldSelf"], &rule.OptionalOldSelf)
		}
	})
	clearIf(lost["selectableFields"], &crd.Spec.SelectableFields)
	for i := range crd.Spec.Versions {
		version := &crd.Spec.Versions[i]
		clearIf(lost["deprecated"], &version.Deprecated)
		clearIf(lost["deprecationWarning"], &version.DeprecationWarning)
		clearIf(lost["selectableFields"], &version.SelectableFields)
	}
	shareEqualSchemas(crd)
	return crd
}

func clearIf[T any](condition bool, value *T) {
	if condition {
		var zero T
		*value = zero
	}
}

// shareEqualSchemas redoes a step of the conversion from v1, for versions that
// differed only in what was dropped.
func shareEqualSchemas(crd *internalCRD) {
	versions := crd.Spec.Versions
	differs := func(v apiextensions.CustomResourceDefinitionVersion) bool {
		return !reflect.DeepEqual(v.Schema, versions[0].Schema)
	}
	if len(versions) < 2 || versions[0].Schema == nil || slices.ContainsFunc(versions, differs) {
		return
	}
	crd.Spec.Validation = versions[0].Schema
	for i := range versions {
		versions[i].Schema = nil
	}
}
