package crd

import (
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// withCostsOf replaces upstream's estimates of what rules cost by those of an older release.
func (d *Definition) withCostsOf(b *release.Behavior, crd, old *internalCRD, faults []fault) []fault {
	if !d.uses(crd, hasRules) || b.Has(release.CELMatchesCost) {
		return faults
	}
	newest := map[string]bool{}
	var kept []fault
	for _, f := range faults {
		if f.IsCost() {
			newest[f.err.Field] = true
		} else {
			kept = append(kept, f)
		}
	}
	for i, s := range d.Schemas(d.asEstimated(b, crd)) {
		if !d.reachedRules(s, faults) {
			continue
		}
		var overBudget field.ErrorList
		overBudget, kept = d.estimate(b, s, old != nil && isUnchanged(crd, old, d.Schemas(crd)[i]), kept)
		for _, f := range newFaults(overBudget) {
			f.isLifted = !newest[f.err.Field]
			kept = append(kept, f)
		}
	}
	return kept
}

// asEstimated returns a copy of the CRD with only the bounds that the release's estimator uses.
func (d *Definition) asEstimated(b *release.Behavior, crd *internalCRD) *internalCRD {
	return d.edited(crd, func(_ Schema, n *schema.Node) { dropBoundsUnknownTo(b, n) })
}

// reachedRules reports whether upstream got as far as the rules of a schema.
func (d *Definition) reachedRules(s Schema, faults []fault) bool {
	inSchema := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !isAtOrBelow(f.err.Field, s.Server) })
	return len(d.faultsByNode(inSchema)) == 0 || slices.ContainsFunc(inSchema, func(f fault) bool { return f.IsCost() })
}

func isAtOrBelow(serverField string, path *field.Path) bool {
	return strings.HasPrefix(serverField+".", path.String()+".")
}

// estimate returns the cost errors of a schema. It also returns the faults
// without those on expressions that only the newest release refuses.
func (d *Definition) estimate(b *release.Behavior, s Schema, unchanged bool, faults []fault) (errs field.ErrorList, _ []fault) {
	var total validation.TotalCost
	celrules.Walk(s.Root, func(n *schema.Node, context *validation.CELSchemaContext) {
		types, err := context.TypeInfo()
		if err != nil || types == nil {
			return
		}
		for _, cost := range d.compiler().Estimate(b, n.XValidations, types.DeclType, context.MaxCardinality) {
			rule := schema.ServerPath(s.Server, n.Path()).Child(schema.Validations).Index(cost.Index)
			path := rule.Child(cost.Key)
			if e := cost.Expression; e != nil && e.UsesDurationOfInt {
				// Upstream takes a rule that does not compile for one without oldSelf.
				faults = slices.DeleteFunc(faults, func(f fault) bool {
					return f.err.Field == path.String() || e.UsesOldSelf && f.err.Field == rule.Child("optionalOldSelf").String()
				})
			}
			total.ObserveExpressionCost(path, cost.Max)
			if cost.Max > validation.StaticEstimatedCostLimit && !unchanged {
				errs = append(errs, servererr.OverBudget(path, cost.Key, cost.Max))
			}
		}
	})
	return append(errs, servererr.OverTotalBudget(s.Server, total)...), faults
}

// isUnchanged reports whether an update keeps a schema, whose single rules may then stay over budget.
func isUnchanged(crd, old *internalCRD, s Schema) bool {
	for _, version := range crd.Spec.Versions {
		now, _ := apiextensions.GetSchemaForVersion(crd, version.Name) // the version exists
		if now != nil && now.OpenAPIV3Schema == s.Root {
			before, err := apiextensions.GetSchemaForVersion(old, version.Name)
			return err == nil && equality.Semantic.DeepEqual(now, before)
		}
	}
	return false
}

// dropBoundsUnknownTo removes from a node the bounds that the release's estimator does not use.
func dropBoundsUnknownTo(b *release.Behavior, n *schema.Node) {
	if n.InJunctor || !isSeenByRules(n) {
		return
	}
	clearIf(n.XIntOrString && n.MaxLength != nil && !b.Has(release.IntOrStringBoundsCost), &n.MaxLength)
	clearIf(isBoundByEnum(n.Props) && !b.Has(release.EnumsBoundCost), &n.Enum)
	if isResource(n) && !declaresNames(n.Props) && !b.Has(release.NameBoundsCost) {
		declareUnbounded(n.Props, "apiVersion", "kind")
		metadata := n.Properties["metadata"]
		metadata.Type, metadata.Required = "object", nil
		declareUnbounded(&metadata, "name", "generateName")
		n.Properties["metadata"] = metadata
	}
}

func isSeenByRules(n *schema.Node) bool { return n != nil && (hasRules(n) || isSeenByRules(n.Parent)) }

func isResource(n *schema.Node) bool { return n.Parent == nil || n.XEmbeddedResource }

func isBoundByEnum(s *schema.Props) bool {
	return s.Type == "string" && len(s.Enum) > 0 && s.MaxLength == nil
}

// declaresNames reports whether rules see a resource's own schemas for its
// type and names. If any is missing, the server puts in its own for all of them.
func declaresNames(s *schema.Props) bool {
	metadata := s.Properties["metadata"]
	return s.Properties["apiVersion"].Type == "string" && s.Properties["kind"].Type == "string" &&
		metadata.Properties["name"].Type == "string" && metadata.Properties["generateName"].Type == "string"
}

func declareUnbounded(s *schema.Props, names ...string) {
	if s.Properties == nil {
		s.Properties = map[string]schema.Props{}
	}
	for _, name := range names {
		s.Properties[name] = schema.Props{Type: "string", XValidations: s.Properties[name].XValidations}
	}
}
