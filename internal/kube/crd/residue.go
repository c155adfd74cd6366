package crd

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// isSurelyValid reports whether a create of the v1 CRD draws no error. Most of
// a large schema is plain fields, and its rules are compiled here once for both
// the CRD and its resources. Upstream judges what is left without those. Taking
// a part away can add an error but hides none, and on any error the caller
// asks upstream about the whole.
func (d *Definition) isSurelyValid(crd *internalCRD) (valid bool) {
	// Upstream types rules only against a schema that it has found to be structural.
	defer func() { valid = recover() == nil && valid }()
	rest := *crd
	rest.Spec.Versions = slices.Clone(crd.Spec.Versions)
	holders := []**apiextensions.CustomResourceValidation{&rest.Spec.Validation}
	for i := range rest.Spec.Versions {
		holders = append(holders, &rest.Spec.Versions[i].Schema)
	}
	for i, holder := range holders {
		if *holder == nil || (*holder).OpenAPIV3Schema == nil {
			continue
		}
		root, r := (*holder).OpenAPIV3Schema, reducer{compiler: d.compiler(), defaultsBudget: defaultsBudget, patterns: map[string]bool{}}
		if !r.rulesCompile(root) {
			return false
		}
		residue, _ := r.reduce(root, len(crd.Spec.SelectableFields) > 0 || i > 0 && len(crd.Spec.Versions[i-1].SelectableFields) > 0, true)
		if r.failed {
			return false
		}
		residue.Description = strconv.Itoa(i) // versions with schemas of their own must not all be equal
		*holder = &apiextensions.CustomResourceValidation{OpenAPIV3Schema: &residue}
	}
	return len(validateUpstream(&rest, nil)) == 0
}

// defaultsBudget is a sliver of what upstream lets rules spend on a schema's defaults.
const defaultsBudget = 10_000

type reducer struct {
	compiler       *celrules.Compiler
	hasRules       bool
	defaultsBudget int64
	patterns       map[string]bool // whether each compiles
	failed         bool
}

// rulesCompile reports whether all rules compile, within the limits on their estimated cost.
func (r *reducer) rulesCompile(root *schema.Props) bool {
	if r.hasRules = schema.Has(root, hasRules); !r.hasRules {
		return true
	}
	var total uint64
	walkRules(root, func(n *schema.Node, context *validation.CELSchemaContext) {
		types, err := context.TypeInfo()
		if r.failed = r.failed || err != nil || types == nil; r.failed {
			return
		}
		costs, compiles := r.compiler.Estimate(n.XValidations, types.DeclType, context.MaxCardinality)
		for _, cost := range costs {
			compiles, total = compiles && cost <= validation.StaticEstimatedCostLimit, total+cost
		}
		r.failed = !compiles
	})
	return !r.failed && total <= validation.StaticEstimatedCRDCostLimit
}

// reduce returns a node without its plain rules and fields, and whether that
// leaves nothing in doubt. A pinned node keeps its fields, because something
// above refers to them.
func (r *reducer) reduce(s *schema.Props, pinned, isRoot bool) (rest schema.Props, plain bool) {
	rest = *s
	if s.Default != nil && r.hasRules && schema.Has(s, hasRules) {
		r.failed = r.failed || isRoot || !r.defaultPasses(s)
	}
	if len(s.XValidations) > 0 {
		rest.XValidations = slices.DeleteFunc(slices.Clone(s.XValidations), isPlainRule)
	}
	pinned = pinned || len(rest.XValidations) > 0 || s.Default != nil || hasJunctors(s) || s.XEmbeddedResource
	plain = !pinned && r.hasPlainKeywords(s)
	if items := schema.ItemsOf(s); items != nil {
		reduced, plainItems := r.reduce(items, pinned, false)
		for _, key := range s.XListMapKeys {
			if property, declared := items.Properties[key]; declared {
				reduced.Properties[key] = property
			}
		}
		rest.Items, plain = &apiextensions.JSONSchemaPropsOrArray{Schema: &reduced, JSONSchemas: s.Items.JSONSchemas}, plain && plainItems
	}
	if values := schema.ValuesOf(s); values != nil {
		reduced, plainValues := r.reduce(values, pinned, false)
		rest.AdditionalProperties, plain = &apiextensions.JSONSchemaPropsOrBool{Allows: true, Schema: &reduced}, plain && plainValues
	}
	if len(s.Properties) > 0 {
		rest.Properties = map[string]schema.Props{}
	}
	for name, property := range s.Properties {
		isMeta := (isRoot || s.XEmbeddedResource) && (name == "metadata" || name == "apiVersion" || name == "kind")
		if isMeta {
			rest.Properties[name] = property
		} else if reduced, plainField := r.reduce(&property, pinned, false); !plainField || s.Type != "object" || s.AdditionalProperties != nil {
			rest.Properties[name] = reduced
		}
	}
	return rest, plain && len(rest.Properties) == 0
}

func (r *reducer) defaultPasses(s *schema.Props) bool {
	converted, err := structural.NewStructural(s)
	errs, sure := r.compiler.PrepareField(converted).Run(context.Background(), *s.Default, &r.defaultsBudget)
	return err == nil && sure && len(errs) == 0
}

// isPlainRule reports whether a rule that compiles can have no other fault.
func isPlainRule(rule apiextensions.ValidationRule) bool {
	shown := rule.Message
	if shown == "" {
		shown = rule.Rule
	}
	return rule == apiextensions.ValidationRule{Rule: rule.Rule, Message: rule.Message} && !strings.Contains(rule.Rule, "oldSelf") &&
		strings.TrimSpace(shown) != "" && !strings.ContainsAny(strings.TrimSpace(shown), "\n\r")
}

func hasJunctors(s *schema.Props) bool {
	return len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) > 0 || s.Not != nil
}

// hasPlainKeywords reports whether a node's own keywords are sound wherever it stands.
func (r *reducer) hasPlainKeywords(s *schema.Props) bool {
	isList, isObject := s.Type == "array", s.Type == "object"
	return slices.Contains(schema.Types, s.Type) && r.compiles(s.Pattern) &&
		s.ID == "" && s.Schema == "" && s.Ref == nil && !s.UniqueItems && !s.XIntOrString && s.AdditionalItems == nil &&
		s.PatternProperties == nil && s.Dependencies == nil && s.Definitions == nil && s.XListMapKeys == nil &&
		(isList && schema.ItemsOf(s) != nil || !isList && s.Items == nil) &&
		(s.AdditionalProperties == nil || isObject && s.AdditionalProperties.Schema != nil && s.Properties == nil) &&
		(s.XPreserveUnknownFields == nil || *s.XPreserveUnknownFields) &&
		(s.XListType == nil || isList && *s.XListType == "atomic") &&
		(s.XMapType == nil || isObject && (*s.XMapType == "atomic" || *s.XMapType == "granular"))
}

func (r *reducer) compiles(pattern string) bool {
	valid, known := r.patterns[pattern]
	if !known {
		_, err := regexp.Compile(pattern)
		valid = err == nil
		r.patterns[pattern] = valid
	}
	return valid
}
