// Package definition stands in for upstream's validation of a new v1 CRD, where
// that finds no error.
//
// Most of a large schema is simple fields, which are valid wherever they stand.
// This package checks those, and compiles the CEL rules once for both the CRD
// and its resources. Upstream validates a reduced CRD without them. Removing a
// part can add an error but cannot hide one, so a reduced CRD that is valid
// means that the whole one is. Fields that were validated in another place are removed too.
package definition

import (
	"context"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/crdsmith/crdsmith/internal/kube/release"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"

	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/rules"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// A Memo keeps what is known of fields that schemas share. The zero value is ready.
type Memo struct {
	fields fastpath.ByMap[schema.Props, *fieldsState]
}

// A fieldsState is about the fields of one object, and all below them.
type fieldsState struct {
	hasRules bool
	// isValid says that a valid CRD has them, in a place that asks nothing more of them.
	isValid atomic.Bool
}

func (m *Memo) stateOf(fields map[string]schema.Props) *fieldsState {
	return m.fields.Get(fields, func() *fieldsState {
		var field schema.Props
		for _, field = range fields {
			if m.hasRules(&field) {
				return &fieldsState{hasRules: true}
			}
		}
		return &fieldsState{}
	})
}

// hasRules reports whether there is a rule at or below a node, which may be nil.
func (m *Memo) hasRules(s *schema.Props) bool {
	switch {
	case s == nil:
		return false
	case hasJunctors(s):
		return schema.Has(new(*s), func(n *schema.Node) bool { return len(n.XValidations) > 0 })
	}
	return len(s.XValidations) > 0 || m.hasRules(schema.ItemsOf(s)) || m.hasRules(schema.ValuesOf(s)) || len(s.Properties) > 0 && m.stateOf(s.Properties).hasRules
}

// IsValid reports whether upstream is sure to accept the CRD. If not, the caller must ask upstream.
func (m *Memo) IsValid(compiler *celrules.Compiler, prepared *rules.Memo, crd *apiextensions.CustomResourceDefinition) (valid bool) {
	if !fastpath.Definition.IsOn() {
		return false
	}
	// Upstream's CEL types panic on some schemas that are not structural.
	defer func() {
		if recover() != nil {
			valid = false
		}
	}()
	r := &reducer{compiler: compiler, memo: m, prepared: prepared, patterns: map[string]bool{}, kept: map[*fieldsState]bool{}}
	reduced := *crd
	reduced.Spec.Versions = slices.Clone(crd.Spec.Versions)
	sharesSelectable := len(crd.Spec.SelectableFields) > 0
	if !r.reduceSchema(&reduced.Spec.Validation, scope{keepFields: sharesSelectable}) {
		return false
	}
	for i := range reduced.Spec.Versions {
		version := &reduced.Spec.Versions[i]
		if !r.reduceSchema(&version.Schema, scope{keepFields: sharesSelectable || len(version.SelectableFields) > 0}) {
			return false
		}
		if version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
			// Upstream refuses versions whose schemas are all equal, as reduced ones may be.
			version.Schema.OpenAPIV3Schema.Description = strconv.Itoa(i)
		}
	}
	// Validation changes the metadata in defaults.
	if len(validation.ValidateCustomResourceDefinition(context.Background(), reduced.DeepCopy())) > 0 {
		return false
	}
	for state := range r.kept {
		state.isValid.Store(true)
	}
	return true
}

// reduceSchema replaces a schema by a reduced copy. It reports whether what it removed is valid.
func (r *reducer) reduceSchema(holder **apiextensions.CustomResourceValidation, in scope) bool {
	if *holder == nil || (*holder).OpenAPIV3Schema == nil {
		return true
	}
	root := (*holder).OpenAPIV3Schema
	r.budget = defaultsBudget
	if r.memo.hasRules(root) && !rulesCompile(r.compiler, root) {
		return false
	}
	in.isRoot = true
	reduced, _ := r.reduce(root, in)
	*holder = &apiextensions.CustomResourceValidation{OpenAPIV3Schema: &reduced}
	return !r.defaultInDoubt
}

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
