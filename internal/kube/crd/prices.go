package crd

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// A PricedVersion has a release's estimates for the rules of one version.
type PricedVersion struct {
	Name string
	Path diag.Path // of its root schema, in the document
	// Schema is shared by versions whose schemas are equal. It is nil if there
	// is none, or if its structure has faults, since rules then have no types.
	Schema *PricedSchema
}

// A PricedSchema has a price for each rule and messageExpression, in no fixed order.
type PricedSchema struct{ Prices []*Price }

// A Price is a release's estimate for one expression. It is for one goroutine.
type Price struct {
	Path diag.Path // from the root schema
	Text string
	// Compiles is false if the release refuses the expression. The fields below are then empty.
	Compiles bool
	Estimate uint64
	// Around has the lists and maps for each of whose items a rule is charged, outermost first.
	Around []Bound
	// Read has the values whose sizes one evaluation may depend on.
	Read []Bound

	formula *celrules.Formula
	// repeats is how often the expression is charged if a bound around it is missing.
	repeats uint64
}

// HasRules reports whether the CRD's document has CEL rules, valid or not.
func (d *Definition) HasRules() bool {
	return slices.ContainsFunc(LateKeys(d.Doc.Object), func(use LateUse) bool { return use.Name == schema.Validations })
}

// Prices returns the estimates by which a release judges the creation of the
// CRD, also if it refuses it. It returns nil if the release cannot read the CRD.
func (d *Definition) Prices(b *release.Behavior) (versions []PricedVersion) {
	decoded := d.decode()
	if d.checkAPIVersion(b) != nil || decoded.tooLarge != nil || decoded.crd == nil {
		return nil
	}
	_, lost := d.lateKeyFindings(b)
	whole := prepare(decoded.crd, nil)
	stored := d.without(whole, lost)
	faults := d.validateOn(b, whole, stored, nil, lost)

	priced := map[*schema.Props]*PricedSchema{}
	estimated := d.Schemas(d.asEstimated(b, stored))
	for i, s := range d.Schemas(stored) {
		if d.isStructural(s, faults) {
			priced[s.Root] = d.price(b, s.Root, estimated[i], faults)
		}
	}
	for i, version := range stored.Spec.Versions {
		versions = append(versions, PricedVersion{
			Name:   version.Name,
			Path:   diag.Keys("spec", "versions").Index(i).Key("schema", "openAPIV3Schema"),
			Schema: priced[d.SchemaOf(stored, version.Name).Root],
		})
	}
	return versions
}

// isStructural reports whether a schema has no faults but in its defaults and rules.
func (d *Definition) isStructural(s Schema, faults []fault) bool {
	inSchema := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !isAtOrBelow(f.err.Field, s.Server) })
	for _, node := range d.faultsByNode(inSchema) {
		if node.inStructure {
			return false
		}
	}
	return true
}

// price takes a schema as it is written, and as the release's estimator sees it.
func (d *Definition) price(b *release.Behavior, written *schema.Props, estimated Schema, faults []fault) *PricedSchema {
	refused := map[string]bool{}
	for _, f := range faults {
		if f.Cause == servererr.RuleDoesNotCompile {
			refused[f.err.Field] = true
		}
	}
	priced := &PricedSchema{}
	celrules.Walk(estimated.Root, func(n *schema.Node, context *validation.CELSchemaContext) {
		costs := map[celrules.Slot]celrules.Cost{}
		types, err := context.TypeInfo()
		if err == nil && types != nil {
			for _, cost := range d.compiler().Estimate(b, n.XValidations, types.DeclType, context.MaxCardinality) {
				costs[celrules.Slot{Index: cost.Index, Key: cost.Key}] = cost
			}
		}
		texts := expressionsOf(n)
		for _, e := range slices.SortedFunc(maps.Keys(texts), ruleFirst) {
			p := &Price{Path: n.Path().Key(schema.Validations).Index(e.Index).Key(e.Key), Text: texts[e], repeats: 1}
			priced.Prices = append(priced.Prices, p)
			cost := costs[e]
			if cost.Expression == nil || refused[schema.ServerPath(estimated.Server, p.Path).String()] {
				continue
			}
			p.Compiles, p.Estimate = true, cost.Max
			p.formula = cost.Expression.Formula(b, types.DeclType)
			for _, input := range p.formula.Inputs {
				p.Read = append(p.Read, boundOfInput(b, written, n, input))
			}
			// The server charges a messageExpression only once.
			if e.Key == "rule" {
				p.Around, p.repeats = boundsAround(n), celrules.MostInRequest(types.DeclType)
			}
		}
	})
	return priced
}

// ruleFirst orders slots by their entry, with each rule before its messageExpression.
func ruleFirst(a, b celrules.Slot) int {
	return cmp.Or(cmp.Compare(a.Index, b.Index), cmp.Compare(b.Key, a.Key))
}

// Changes gives bounds other values than the schema's, by their ID.
type Changes map[string]int64

// With returns what the estimate would be after the changes.
func (p *Price) With(changes Changes) uint64 {
	if !p.Compiles {
		return 0
	}
	return celrules.Product(p.formula.At(p.sizes(changes)), p.Runs(changes))
}

func (p *Price) sizes(changes Changes) []int64 {
	sizes := make([]int64, len(p.Read))
	for i := range p.Read {
		bound := &p.Read[i]
		sizes[i] = p.formula.Inputs[i].Type.MaxElements
		if value, isChanged := changes[bound.ID]; isChanged && !bound.IsIgnored {
			sizes[i] = min(value, bound.ceiling) * bound.unit
		}
	}
	return sizes
}

// Runs returns how often the expression would be charged after the changes.
func (p *Price) Runs(changes Changes) uint64 {
	runs := uint64(1)
	for i := range p.Around {
		bound := &p.Around[i]
		value, isChanged := changes[bound.ID]
		if !isChanged {
			if bound.Value == nil {
				return p.repeats
			}
			value = *bound.Value
		}
		runs = celrules.Product(runs, uint64(max(value, 0)))
	}
	return runs
}

// Factors returns the bounds that multiply the estimate. That leaves out a
// string which is only compared with a literal, and what is read at no cost.
func (p *Price) Factors() []Bound {
	// Both sizes are longer than a usual literal, and so small that their products do not overflow.
	const small, large = 128, 256
	factors := slices.Clone(p.Around)
	sizes := slices.Repeat([]int64{large}, len(p.Read))
	for i, bound := range p.Read {
		lowered := slices.Clone(sizes)
		lowered[i] = small
		if p.formula.At(lowered) != p.formula.At(sizes) {
			factors = append(factors, bound)
		}
	}
	return factors
}
