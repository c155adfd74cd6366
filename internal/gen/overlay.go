package gen

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/internal/prose"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// A merger adds constraints as allOf would, but writes them where a
// structural schema can have them.
type merger struct {
	// fromType says that the constraints are another Go type's, whose schema
	// also says things that were never meant as constraints.
	fromType bool
}

func subject(at diag.Path) string {
	if len(at) == 0 {
		return "the value"
	}
	return at.String()
}

func (m merger) merge(into *props, more props, at diag.Path) error {
	if err := cmp.Or(m.refuseLoosening(into, &more, at), mergeType(into, &more, at), mergeChecks(into, &more, at)); err != nil {
		return err
	}
	into.Description = cmp.Or(more.Description, into.Description)
	into.Title = cmp.Or(more.Title, into.Title)
	into.Example = cmp.Or(more.Example, into.Example)
	into.ExternalDocs = cmp.Or(more.ExternalDocs, into.ExternalDocs)
	into.XValidations = slices.Concat(into.XValidations, more.XValidations)
	into.XEmbeddedResource = into.XEmbeddedResource || more.XEmbeddedResource
	into.XMapType = cmp.Or(more.XMapType, into.XMapType)
	if more.XListType != nil && (into.XListType == nil || *into.XListType == "atomic") {
		into.XListType = more.XListType
		into.XListMapKeys = more.XListMapKeys
	}
	for _, name := range slices.Sorted(maps.Keys(more.Properties)) {
		field, err := fieldOf(into, name, at)
		if err != nil {
			return err
		}
		if err := m.merge(&field, more.Properties[name], at.Key(name)); err != nil {
			return err
		}
		into.Properties[name] = field
	}
	for _, name := range more.Required {
		if element(into) == nil { // a map can be made to have any key
			if _, err := fieldOf(into, name, at); err != nil {
				return err
			}
		}
		into.Required = slices.Compact(slices.Sorted(slices.Values(append(into.Required, name))))
	}
	if inner := element(&more); inner != nil {
		if element(into) == nil || (more.Items == nil) != (into.Items == nil) {
			return fmt.Errorf("constrains items or map values, which %s does not have", subject(at))
		}
		if err := m.merge(element(into), *inner, at.Index(0)); err != nil {
			return err
		}
	}
	return m.mergeJunctors(into, &more, at)
}

func (m merger) refuseLoosening(into, more *props, at diag.Path) error {
	if m.fromType {
		return nil
	}
	addsNull := more.Nullable && !into.Nullable
	addsUnknownFields := more.XPreserveUnknownFields != nil && into.XPreserveUnknownFields == nil
	hasBooleanAdditional := more.AdditionalProperties != nil && more.AdditionalProperties.Schema == nil
	switch {
	case addsNull || addsUnknownFields:
		return fmt.Errorf("would let %s accept more, and an overlay only tightens; use +%s", subject(at), schemaMarker)
	case more.Default != nil:
		return fmt.Errorf("gives %s a default, and an overlay only tightens; use +kubebuilder:default", subject(at))
	case more.Ref != nil || more.UniqueItems || hasBooleanAdditional || more.PatternProperties != nil:
		return errors.New("uses $ref, uniqueItems, patternProperties or a boolean additionalProperties, which a structural schema cannot have")
	}
	return nil
}

func mergeType(into, more *props, at diag.Path) error {
	switch {
	case more.XIntOrString && (into.XIntOrString || into.Type == "integer" || into.Type == "string"):
		more.AnyOf = nil
	case more.XIntOrString:
		return fmt.Errorf("says that %s is an integer or a string, but it has the type %s", subject(at), into.Type)
	case more.Type == "" || more.Type == into.Type || more.Type == "number" && into.Type == "integer":
	case into.XIntOrString && (more.Type == "integer" || more.Type == "string"):
		into.Type = more.Type
		into.XIntOrString = false
		into.AnyOf = nil
	case more.Type == "integer" && into.Type == "number", into.Type == "" && !into.XIntOrString:
		into.Type = more.Type
	default:
		return fmt.Errorf("says that %s has the type %s, but it has the type %s", subject(at), more.Type, cmp.Or(into.Type, "integer or string"))
	}
	for types, used := range map[[2]string]bool{
		{"string"}:            more.Pattern != "" || more.MinLength != nil || more.MaxLength != nil,
		{"integer", "number"}: more.Minimum != nil || more.Maximum != nil || more.MultipleOf != nil,
		{"array"}:             more.MinItems != nil || more.MaxItems != nil,
		{"object"}:            more.MinProperties != nil || more.MaxProperties != nil,
	} {
		if used && into.Type != "" && !slices.Contains(types[:], into.Type) {
			return fmt.Errorf("has limits for another type than %s, which is that of %s", into.Type, subject(at))
		}
	}
	return nil
}

// tighter returns the bound that pick prefers.
func tighter(a, b *int64, pick func(int64, int64) int64) *int64 {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(pick(*a, *b))
}

func crossed[N int64 | float64](low, high *N) bool { return low != nil && high != nil && *low > *high }

func mergeChecks(into, more *props, at diag.Path) error {
	if more.ExclusiveMinimum && more.Minimum == nil || more.ExclusiveMaximum && more.Maximum == nil {
		return fmt.Errorf("makes a bound of %s exclusive without giving it; write the minimum or maximum too", subject(at))
	}
	larger := func(a, b int64) int64 { return max(a, b) }
	smaller := func(a, b int64) int64 { return min(a, b) }
	into.MinLength = tighter(into.MinLength, more.MinLength, larger)
	into.MaxLength = tighter(into.MaxLength, more.MaxLength, smaller)
	into.MinItems = tighter(into.MinItems, more.MinItems, larger)
	into.MaxItems = tighter(into.MaxItems, more.MaxItems, smaller)
	into.MinProperties = tighter(into.MinProperties, more.MinProperties, larger)
	into.MaxProperties = tighter(into.MaxProperties, more.MaxProperties, smaller)
	if b := more.Minimum; b != nil && (into.Minimum == nil || *b > *into.Minimum || *b == *into.Minimum && more.ExclusiveMinimum) {
		into.Minimum = b
		into.ExclusiveMinimum = more.ExclusiveMinimum
	}
	if b := more.Maximum; b != nil && (into.Maximum == nil || *b < *into.Maximum || *b == *into.Maximum && more.ExclusiveMaximum) {
		into.Maximum = b
		into.ExclusiveMaximum = more.ExclusiveMaximum
	}
	if crossed(into.MinLength, into.MaxLength) || crossed(into.MinItems, into.MaxItems) || crossed(into.MinProperties, into.MaxProperties) ||
		crossed(into.Minimum, into.Maximum) {
		return fmt.Errorf("leaves %s with a minimum above its maximum", subject(at))
	}
	if more.Enum != nil && into.Enum != nil {
		more.Enum = slices.DeleteFunc(slices.Clone(into.Enum), func(own extv1.JSON) bool {
			return !slices.ContainsFunc(more.Enum, func(other extv1.JSON) bool { return bytes.Equal(own.Raw, other.Raw) })
		})
		if len(more.Enum) == 0 {
			return fmt.Errorf("shares no value with the enum of %s", subject(at))
		}
	}
	if more.Enum != nil {
		into.Enum = more.Enum
	}
	// A node has one of each of these, so a second goes into allOf.
	var second props
	setFirstFree(&into.Pattern, more.Pattern, &second.Pattern)
	setFirstFree(&into.MultipleOf, more.MultipleOf, &second.MultipleOf)
	if into.Type != "integer" && into.Type != "number" || into.Format == "" {
		setFirstFree(&into.Format, more.Format, &second.Format)
	}
	if second.Pattern != "" || second.MultipleOf != nil || second.Format != "" {
		into.AllOf = append(into.AllOf, second)
	}
	return nil
}

// setFirstFree stores the value in first or, if that holds a different one, in second.
func setFirstFree[T comparable](first *T, value T, second *T) {
	var none T
	if *first == none {
		*first = value
	} else if value != *first {
		*second = value
	}
}

func (m merger) mergeJunctors(into, more *props, at diag.Path) error {
	for _, part := range more.AllOf {
		if err := m.merge(into, part, at); err != nil {
			return err
		}
	}
	choices := *(&props{AnyOf: more.AnyOf, OneOf: more.OneOf, Not: more.Not}).DeepCopy()
	if choices.AnyOf == nil && choices.OneOf == nil && choices.Not == nil {
		return nil
	}
	if err := reduceToChecks(&choices, into, at); err != nil {
		return err
	}
	if into.AnyOf == nil && into.OneOf == nil && into.Not == nil {
		into.AnyOf = choices.AnyOf
		into.OneOf = choices.OneOf
		into.Not = choices.Not
	} else {
		into.AllOf = append(into.AllOf, choices)
	}
	return nil
}

// reduceToChecks takes out of an alternative what a junctor cannot hold and the
// schema outside already says.
func reduceToChecks(branch, outer *props, at diag.Path) error {
	if len(branch.XValidations) > 0 {
		return errors.New("has a CEL rule inside anyOf, oneOf or not; write the alternatives into one rule")
	}
	branch.Description, branch.Title = "", ""
	if branch.Type == outer.Type {
		branch.Type = ""
	}
	var errs []error
	for _, name := range slices.Concat(branch.Required, slices.Sorted(maps.Keys(branch.Properties))) {
		inner, constrained := branch.Properties[name]
		if !constrained && element(outer) != nil {
			continue // a map can be made to have any key
		}
		field, err := fieldOf(outer, name, at)
		if err == nil && constrained {
			err = reduceToChecks(&inner, &field, at.Key(name))
			branch.Properties[name] = inner
		}
		errs = append(errs, err)
	}
	if element(branch) != nil && element(outer) != nil {
		errs = append(errs, reduceToChecks(element(branch), element(outer), at.Index(0)))
	}
	for _, list := range [][]props{branch.AllOf, branch.AnyOf, branch.OneOf} {
		for i := range list {
			errs = append(errs, reduceToChecks(&list[i], outer, at))
		}
	}
	if branch.Not != nil {
		errs = append(errs, reduceToChecks(branch.Not, outer, at))
	}
	return cmp.Or(errs...)
}

// fieldOf returns a field's schema. It declares those that every Kubernetes
// object and its metadata have, whether or not the schema says so.
func fieldOf(owner *props, name string, at diag.Path) (props, error) {
	if field, declared := owner.Properties[name]; declared {
		return field, nil
	}
	text := props{Type: "string"}
	texts := props{Type: "object", AdditionalProperties: &extv1.JSONSchemaPropsOrBool{Allows: true, Schema: &props{Type: "string"}}}
	var implicit map[string]props
	switch {
	case owner.XEmbeddedResource:
		implicit = map[string]props{"apiVersion": text, "kind": text, "metadata": {Type: "object"}}
	case at.Last() == "metadata" && owner.Type == "object":
		implicit = map[string]props{
			"name": text, "generateName": text, "namespace": text, "labels": texts, "annotations": texts,
			"finalizers": {Type: "array", Items: &extv1.JSONSchemaPropsOrArray{Schema: &props{Type: "string"}}},
		}
	}
	if field, found := implicit[name]; found {
		if owner.Properties == nil {
			owner.Properties = map[string]props{}
		}
		owner.Properties[name] = field
		return field, nil
	}
	if owner.Type == "array" {
		return props{}, fmt.Errorf("names the field %s, but %s is a list; put the constraints under items", at.Key(name), subject(at))
	}
	if similar, found := prose.Closest(name, slices.Collect(maps.Keys(owner.Properties))); found {
		return props{}, fmt.Errorf("names the field %s, which the type does not have; did you mean %q?", at.Key(name), similar)
	}
	return props{}, fmt.Errorf("names the field %s, which the type does not have", at.Key(name))
}
