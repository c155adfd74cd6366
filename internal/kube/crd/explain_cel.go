package crd

import (
	"fmt"
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/release"

	"github.com/crdsmith/crdsmith/internal/prose"

	"k8s.io/apimachinery/pkg/util/validation/field"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

func explainRule(f *diag.Finding, s *schemaFault) {
	key := s.Rest.Last()
	subject := fmt.Sprintf("the %s on %s", key, s.Subject)
	switch {
	case s.Cause == servererr.RuleUncorrelatable:
		f.Rule = diag.CELTransition
		f.Message = subject + " reads oldSelf inside a list whose old and new items cannot be paired"
		f.Repair = "move the rule up to the list, or give the list " + schema.ListType + ": map"
	case s.err.Type == field.ErrorTypeInternal:
		f.Rule, f.Anchor = diag.CELCompile, diag.AtKey
		f.Message, f.Repair = s.Subject+" has rules, but no type that CEL could check them against", "give it a type, or move the rules to its parent"
	case s.Cause == servererr.RuleDoesNotCompile:
		complaint := servererr.ReadComplaint(s.Argument)
		f.Rule, f.Message = diag.CELCompile, subject+" does not compile: "+complaint.Reason
		f.Repair, f.Fixable = compileRepair(s, complaint.UndefinedField), s.acceptedFrom != ""
	case s.Cause == servererr.RuleResultType:
		f.Rule, f.Message = diag.CELCompile, subject+" must evaluate to "+s.Argument
	case s.Cause == servererr.RuleNotInstantiated:
		f.Rule, f.Message = diag.CELCompile, subject+" does not compile: "+s.err.Detail
	default:
		f.Rule = diag.CELOptions
		f.Message = fmt.Sprintf("%s in a rule on %s %s", key, s.Subject, servererr.Predicate(s.err))
		if key == "fieldPath" {
			f.Repair = "name a declared field below " + s.Subject + ", as in .a.b, without list indexes"
		}
	}
}

func compileRepair(s *schemaFault, undefinedField string) string {
	if s.acceptedFrom != "" {
		return "this expression needs Kubernetes " + s.acceptedFrom
	}
	if undefinedField == "" {
		return ""
	}
	declared := map[string]bool{}
	schema.Walk(s.owner, func(n *schema.Node) {
		if escaped, ok := apiservercel.Escape(n.Name); ok && n.Name != undefinedField {
			declared[escaped] = true
		}
	})
	if len(s.Owner) == 0 && slices.Contains([]string{"labels", "annotations", "namespace"}, undefinedField) {
		return "of metadata, a rule sees only name and generateName"
	}
	if similar, found := prose.Closest(undefinedField, slices.Collect(maps.Keys(declared))); found {
		return fmt.Sprintf("did you mean %q?", similar)
	}
	return "a rule sees only fields that are declared with a type"
}

func (e *explainer) explainCost(f *diag.Finding, s *schemaFault) {
	f.Rule = diag.CELCost
	factor := s.Argument
	total := "total " + s.in.Path.String()
	if len(s.Rest) < 3 {
		f.Message = fmt.Sprintf("together, the rules of this schema are estimated to cost %s times their budget", factor)
		f.Repair = "add maxItems, maxProperties and maxLength to what the rules read, or remove rules"
		e.fold(f, total)
		return
	}
	key := s.Rest.Last()
	f.Message = fmt.Sprintf("the %s on %s is estimated to cost %s times its budget", key, s.Subject, factor)
	if s.Cause == servererr.AmongCostliest {
		f.Message = fmt.Sprintf("the %s on %s is among the costliest of a schema whose rules together are over budget", key, s.Subject)
		// A rule that is over its own budget is the likely cause of the total too.
		f.Folded = e.causes[total]
	} else {
		e.causes[total] = true
	}
	e.fold(f, "cost "+f.Path.String())
	e.adviseOnCost(f, s)
}

func (e *explainer) adviseOnCost(f *diag.Finding, s *schemaFault) {
	expression := f.Path.Text(e.Doc.Object)
	if formatted, found := celrules.WithFormat(expression); found {
		f.Message += ", because the result of string() has no bound in estimates"
		f.Repair = "in place of the concatenation, write " + formatted
		if !e.behavior.Has(release.CELSets) {
			f.Repair += ", which needs Kubernetes " + release.CELSets.Since()
		}
		return
	}
	read := celrules.FieldsRead(expression)
	var repairs []string
	for _, open := range unboundedFor(e.behavior, s, read) {
		subject := schema.Split(open.path).Subject
		repairs = append(repairs, open.bound+" to "+subject)
		f.Related = append(f.Related, e.Doc.Relate(s.in.Path.Join(open.path), diag.AtKey, subject+" has no "+open.bound))
		f.Fixable = f.Fixable || open.hasEnum && s.isLifted
	}
	readsName := len(s.Owner) == 0 && read["metadata"] && (read["name"] || read["generateName"])
	switch {
	case readsName && s.isLifted && !declaresNames(s.owner) && !e.behavior.Has(release.NameBoundsCost):
		f.Repair = "declare apiVersion and kind, and metadata.name and metadata.generateName with maxLength; before Kubernetes " +
			release.NameBoundsCost.Since() + " a name is bounded only if all four are declared"
	case len(repairs) > 0:
		f.Repair = "add " + prose.List(repairs, "and")
	case s.isLifted:
		f.Repair = "simplify it, or lower the limits of what it reads; Kubernetes " + release.Newest.String() + " estimates it within budget"
	default:
		f.Repair = "lower the limits of the lists and strings that it reads, or simplify it"
	}
}

// An unbounded node is one that the estimator assumes to fill a whole request.
type unbounded struct {
	path    diag.Path
	bound   string
	hasEnum bool
}

// unboundedFor finds the nodes without a bound that a rule runs inside or reads.
func unboundedFor(b *release.Behavior, s *schemaFault, selected map[string]bool) []unbounded {
	var found []unbounded
	note := func(node *schema.Props, path diag.Path) {
		if bound := missingBound(b, node); bound != "" {
			found = append(found, unbounded{path, bound, isBoundByEnum(node)})
		}
	}
	for end := range s.Owner {
		if above := s.Owner[:end]; len(schema.Split(above).Rest) == 0 && s.Owner[end].Key != schema.Properties {
			note(schema.At(s.in.Root, above), above)
		}
	}
	var visit func(node *schema.Props, path diag.Path)
	visit = func(node *schema.Props, path diag.Path) {
		if node == nil {
			return
		}
		note(node, path)
		visit(schema.ItemsOf(node), path.Key(schema.Items))
		visit(schema.ValuesOf(node), path.Key(schema.AdditionalProperties))
		for _, name := range slices.Sorted(maps.Keys(node.Properties)) {
			if escaped, _ := apiservercel.Escape(name); selected[escaped] || selected[name] {
				visit(new(node.Properties[name]), path.Key(schema.Properties, name))
			}
		}
	}
	visit(s.owner, s.Owner)
	return found
}

func missingBound(b *release.Behavior, node *schema.Props) string {
	switch {
	case node == nil:
		return ""
	case node.Type == "array" && node.MaxItems == nil:
		return "maxItems"
	case schema.ValuesOf(node) != nil && node.MaxProperties == nil:
		return "maxProperties"
	case isBoundByEnum(node) && !b.Has(release.EnumsBoundCost):
		return "maxLength"
	case (node.Type == "string" || node.XIntOrString) && node.MaxLength == nil && len(node.Enum) == 0 &&
		!slices.Contains([]string{"date", "date-time", "duration"}, node.Format):
		return "maxLength"
	}
	return ""
}
