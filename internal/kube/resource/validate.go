package resource

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/validator"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

func (a *attempt) validate(ctx context.Context) {
	// With ratcheting, faults under a value that did not change are forgiven.
	var unchanged *common.CorrelatedObject
	if a.old != nil && a.behavior.Has(release.Ratcheting) {
		unchanged = common.NewCorrelatedObject(a.object, a.old, &model.Structural{Structural: a.Version.Structural()})
	}
	errs := slices.Concat(
		a.validateMetadata(),
		a.validateManagedFields(),
		a.validateSchema(unchanged),
		a.validateScaleSpec(),
		a.validateScaleStatus(),
		a.validateEmbedded(ctx),
		a.validateListTypes(),
	)
	a.validateRules(ctx, unchanged, errs)
}

// A replay lets upstream word a result that is already known.
type replay struct{ result *validate.Result }

func (r replay) Validate(any, ...validation.ValidationOption) *validate.Result { return r.result }

// maxFaults bounds the time and memory for explanations. It is far more than a result lists.
const maxFaults = 10_000

func (a *attempt) validateSchema(unchanged *common.CorrelatedObject) field.ErrorList {
	return a.reportSchemaFaults(nil, a.Version.Validator.Validate(a.object, unchanged))
}

// reportSchemaFaults puts the prefix before the server's name for each field.
func (a *attempt) reportSchemaFaults(prefix *field.Path, faults []validator.Fault) field.ErrorList {
	if len(faults) == 0 {
		return nil
	}
	if len(faults) > maxFaults {
		// Sorted, since the validator finds them in map order.
		slices.SortFunc(faults, func(a, b validator.Fault) int { return strings.Compare(a.Err.Error(), b.Err.Error()) })
		faults = faults[:maxFaults]
	}
	var result validate.Result
	for _, fault := range faults {
		result.Errors = append(result.Errors, fault.Err)
	}
	errs := validation.ValidateCustomResource(prefix, a.object, replay{&result})
	a.report(a.explainSchemaErrors(faults, errs)...)
	return errs
}

func (a *attempt) validateEmbedded(ctx context.Context) field.ErrorList {
	if !a.mayEmbed {
		return nil
	}
	errs := objectmeta.Validate(ctx, nil, a.object, a.Version.Structural(), false)
	explainer := explain.Metadata{Object: a.object, Behavior: a.behavior}
	for _, err := range errs {
		finding := explainer.Explain(err)
		finding.Rule = diag.EmbeddedResource
		if last := finding.Path.Last(); err.Type == field.ErrorTypeRequired && (last == "apiVersion" || last == "kind") {
			finding.Message = finding.Path.String() + " is required, because " + finding.Path.Parent().String() + " is an embedded Kubernetes object"
		}
		a.report(finding)
	}
	return errs
}

func (a *attempt) validateListTypes() field.ErrorList {
	if !a.mayRepeat {
		return nil
	}
	if a.old != nil && len(listtype.ValidateListSetsAndMaps(nil, a.Version.Structural(), a.old)) > 0 {
		return nil // the server lets an object that already has duplicates keep any
	}
	errs := listtype.ValidateListSetsAndMaps(nil, a.Version.Structural(), a.object)
	if len(errs) == 0 || !a.behavior.Has(release.UniqueListItems) {
		return nil
	}
	firsts := map[string]map[string]int{} // by list, the first index of each identity
	for _, err := range errs {
		path := diag.Resolve(a.object, err.Field, nil)
		finding := explain.FromServer(a.behavior, diag.DuplicateItem, path, err)
		if list, _ := schema.Describing(a.Version.Schema.Root, path.Parent()); list != nil && err.Type == field.ErrorTypeDuplicate {
			name := path.Parent().String()
			items, _ := path.Parent().In(a.object)
			if firsts[name] == nil {
				firsts[name] = firstIndexes(items, list.XListMapKeys)
			}
			item, _ := path.In(a.object)
			first := path.Parent().Index(firsts[name][identity(item, list.XListMapKeys)])
			finding.Message = path.String() + " repeats " + prose.Value(err.BadValue) + " in a list whose items must differ"
			finding.Repair = "remove it"
			if len(list.XListMapKeys) > 0 {
				finding.Message = path.String() + " repeats the key " + prose.Value(err.BadValue) + " of an earlier item"
				finding.Repair = "merge the two, or give this one another " + prose.List(list.XListMapKeys, "or")
			}
			finding.Related = []diag.Related{a.Doc.Relate(first, diag.AtValue, "the earlier item")}
		}
		a.report(finding)
	}
	return errs
}

func firstIndexes(list any, keys []string) map[string]int {
	items, _ := list.([]any)
	indexes := make(map[string]int, len(items))
	for i, item := range slices.Backward(items) {
		indexes[identity(item, keys)] = i
	}
	return indexes
}

// identity is what makes an item of a set or map list distinct.
func identity(item any, keys []string) string {
	if object, isObject := item.(map[string]any); isObject && len(keys) > 0 {
		values := make([]any, len(keys))
		for i, key := range keys {
			values[i] = object[key]
		}
		item = values
	}
	text, _ := json.Marshal(item) // decoded JSON values always encode
	return string(text)
}
