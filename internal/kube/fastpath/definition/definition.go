// Package definition stands in for upstream's validation of a new v1 CRD, where
// that finds no error.
//
// Most of a large schema is simple fields, which are valid wherever they stand.
// This package checks those, and compiles the CEL rules once for both the CRD
// and its resources. Upstream validates a reduced CRD without them. Removing a
// part can add an error but cannot hide one, so a reduced CRD that is valid
// means that the whole one is.
package definition

import (
	"context"
	"slices"
	"strconv"

	"github.com/crdsmith/crdsmith/internal/kube/release"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"

	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// IsValid reports whether upstream is sure to accept the CRD. If not, the caller must ask upstream.
func IsValid(compiler *celrules.Compiler, crd *apiextensions.CustomResourceDefinition) (valid bool) {
	if !fastpath.Definition.IsOn() {
		return false
	}
	// Upstream's CEL types panic on some schemas that are not structural.
	defer func() {
		if recover() != nil {
			valid = false
		}
	}()
	reduced := *crd
	reduced.Spec.Versions = slices.Clone(crd.Spec.Versions)
	sharesSelectable := len(crd.Spec.SelectableFields) > 0
	if !reduceSchema(compiler, &reduced.Spec.Validation, scope{keepFields: sharesSelectable}) {
		return false
	}
	for i := range reduced.Spec.Versions {
		version := &reduced.Spec.Versions[i]
		if !reduceSchema(compiler, &version.Schema, scope{keepFields: sharesSelectable || len(version.SelectableFields) > 0}) {
			return false
		}
		if version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
			// Upstream refuses versions whose schemas are all equal, as reduced ones may be.
			version.Schema.OpenAPIV3Schema.Description = strconv.Itoa(i)
		}
	}
	// Validation changes the metadata in defaults.
	return len(validation.ValidateCustomResourceDefinition(context.Background(), reduced.DeepCopy())) == 0
}

// reduceSchema replaces a schema by a reduced copy. It reports whether what it removed is valid.
func reduceSchema(compiler *celrules.Compiler, holder **apiextensions.CustomResourceValidation, in scope) bool {
	if *holder == nil || (*holder).OpenAPIV3Schema == nil {
		return true
	}
	root := (*holder).OpenAPIV3Schema
	r := reducer{compiler: compiler, hasRules: schema.Has(root, hasRules), budget: defaultsBudget, patterns: map[string]bool{}}
	if r.hasRules && !rulesCompile(compiler, root) {
		return false
	}
	in.isRoot = true
	reduced, _ := r.reduce(root, in)
	*holder = &apiextensions.CustomResourceValidation{OpenAPIV3Schema: &reduced}
	return !r.defaultInDoubt
}

func hasRules(n *schema.Node) bool { return len(n.XValidations) > 0 }

// rulesCompile reports whether all rules compile, within the limits on their estimated cost.
func rulesCompile(compiler *celrules.Compiler, root *schema.Props) bool {
	var all []celrules.Cost
	newest, hasTypes := release.Newest.Behavior(), true
	celrules.Walk(root, func(n *schema.Node, context *validation.CELSchemaContext) {
		types, err := context.TypeInfo()
		if err != nil || types == nil {
			hasTypes = false
			return
		}
		all = append(all, compiler.Estimate(newest, n.XValidations, types.DeclType, context.MaxCardinality)...)
	})
	var total uint64
	for _, cost := range all {
		if cost.Expression == nil || cost.Max > validation.StaticEstimatedCostLimit {
			return false
		}
		total += cost.Max
	}
	return hasTypes && total <= validation.StaticEstimatedCRDCostLimit
}
