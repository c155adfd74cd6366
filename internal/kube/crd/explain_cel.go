package crd

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	celgo "github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"k8s.io/apimachinery/pkg/util/validation/field"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

var (
	compilerError  = regexp.MustCompile(`ERROR: <input>:-?\d+:-?\d+: (.*)`)
	undefinedField = regexp.MustCompile(`undefined field '(.*?)'`)
	// Upstream names the type of self after the clock.
	selfType   = regexp.MustCompile(`selfType\d+`)
	costFactor = regexp.MustCompile(`by factor of (more than )?(\d+(?:\.\d{1,2})?)\d*x`)
)

func explainRule(f *diag.Finding, s *schemaFault) {
	key := s.Rest.Last()
	subject := fmt.Sprintf("the %s on %s", key, s.Subject)
	switch complaint := compilerError.FindStringSubmatch(s.err.Detail); {
	case s.says("uncorrelatable"):
		f.Rule = diag.CELTransition
		f.Message = subject + " reads oldSelf inside a list whose old and new items cannot be paired"
		f.Repair = "move the rule up to the list, or give the list " + schema.ListType + ": map"
	case s.err.Type == field.ErrorTypeInternal:
		f.Rule, f.Anchor = diag.CELCompile, diag.AtKey
		f.Message, f.Repair = s.Subject+" has rules, but no type that CEL could check them against", "give it a type, or move the rules to its parent"
	case complaint != nil:
		f.Rule = diag.CELCompile
		reason, _, _ := strings.Cut(strings.TrimSuffix(complaint[1], " (in container '')"), " expecting {")
		f.Message = subject + " does not compile: " + reason
		f.Repair = compileRepair(s, complaint[1])
	case s.says("must evaluate to"):
		f.Rule = diag.CELCompile
		_, wanted, _ := strings.Cut(s.err.Detail, "must evaluate to")
		f.Message = subject + " must evaluate to" + wanted
	case s.says(" failed: "):
		f.Rule, f.Message = diag.CELCompile, subject+" does not compile: "+s.err.Detail
	default:
		f.Rule = diag.CELOptions
		f.Message = fmt.Sprintf("%s in a rule on %s %s", key, s.Subject, explain.Predicate(s.err))
		if key == "fieldPath" {
			f.Repair = "name a declared field below " + s.Subject + ", as in .a.b, without list indexes"
		}
	}
}

func compileRepair(s *schemaFault, complaint string) string {
	if strings.HasPrefix(s.err.Origin, needsRelease) {
		return "this expression " + s.err.Origin
	}
	missing := undefinedField.FindStringSubmatch(complaint)
	if missing == nil {
		return ""
	}
	declared := map[string]bool{}
	schema.Walk(s.owner, func(n *schema.Node) {
		if escaped, ok := apiservercel.Escape(n.Name); ok && n.Name != missing[1] {
			declared[escaped] = true
		}
	})
	if len(s.Owner) == 0 && slices.Contains([]string{"labels", "annotations", "namespace"}, missing[1]) {
		return "of metadata, a rule sees only name and generateName"
	}
	if similar, found := prose.Closest(missing[1], slices.Collect(maps.Keys(declared))); found {
		return fmt.Sprintf("did you mean %q?", similar)
	}
	return "a rule sees only fields that are declared with a type"
}

func isCostError(err *field.Error) bool {
	return strings.Contains(err.Detail, "exceeds budget") || strings.Contains(err.Detail, "contributed to estimated")
}

func (e *explainer) explainCost(f *diag.Finding, s *schemaFault) {
	f.Rule = diag.CELCost
	factor := ""
	if match := costFactor.FindStringSubmatch(s.err.Detail); match != nil {
		factor = match[1] + match[2]
	}
	total := "total " + s.in.Path.String()
	if len(s.Rest) < 3 {
		f.Message = fmt.Sprintf("together, the rules of this schema are estimated to cost %s times their budget", factor)
		f.Repair = "add maxItems, maxProperties and maxLength to what the rules read, or remove rules"
		e.fold(f, total)
		return
	}
	key := s.Rest.Last()
	f.Message = fmt.Sprintf("the %s on %s is estimated to cost %s times its budget", key, s.Subject, factor)
	if factor == "" {
		f.Message = fmt.Sprintf("the %s on %s is among the costliest of a schema whose rules together are over budget", key, s.Subject)
	} else {
		e.causes[total] = true
	}
	e.fold(f, "cost "+f.Path.String())

	var repairs []string
	for _, open := range unboundedFor(s, f.Path.Text(e.Doc.Object)) {
		subject := schema.Split(open.path).Subject
		repairs = append(repairs, open.bound+" to "+subject)
		f.Related = append(f.Related, e.Doc.Relate(s.in.Path.Join(open.path), diag.AtKey, subject+" has no "+open.bound))
	}
	f.Repair = "lower the limits of the lists and strings that it reads, or simplify it"
	if len(repairs) > 0 {
		f.Repair = "add " + prose.List(repairs, "and")
	}
	if strings.HasPrefix(s.err.Origin, needsRelease) {
		f.Repair = "add maxLength beside each enum that it reads; to be bounded by the enum alone, it " + s.err.Origin
	}
}

// An unbounded node is one that the estimator assumes to fill a whole request.
type unbounded struct {
	path  diag.Path
	bound string
}

// unboundedFor finds the nodes without a bound that a rule runs inside or reads.
func unboundedFor(s *schemaFault, expression string) []unbounded {
	var found []unbounded
	note := func(node *schema.Props, path diag.Path) {
		if bound := missingBound(node); bound != "" {
			found = append(found, unbounded{path, bound})
		}
	}
	for end := range s.Owner {
		if above := s.Owner[:end]; len(schema.Split(above).Rest) == 0 && s.Owner[end].Key != schema.Properties {
			note(schema.At(s.in.Root, above), above)
		}
	}
	selected := selectedNames(expression)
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

func missingBound(node *schema.Props) string {
	switch {
	case node == nil:
		return ""
	case node.Type == "array" && node.MaxItems == nil:
		return "maxItems"
	case schema.ValuesOf(node) != nil && node.MaxProperties == nil:
		return "maxProperties"
	case (node.Type == "string" || node.XIntOrString) && node.MaxLength == nil && len(node.Enum) == 0 &&
		!slices.Contains([]string{"date", "date-time", "duration"}, node.Format):
		return "maxLength"
	}
	return ""
}

// selectedNames returns the fields whose values an expression reads. A field
// that it only tests with has() costs nothing.
func selectedNames(expression string) map[string]bool {
	names := map[string]bool{}
	parser, err := celgo.NewEnv(celgo.OptionalTypes())
	if err != nil {
		return names
	}
	parsed, issues := parser.Parse(expression)
	if issues.Err() != nil {
		return names
	}
	ast.PreOrderVisit(parsed.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.SelectKind && !e.AsSelect().IsTestOnly() {
			names[e.AsSelect().FieldName()] = true
		}
		if e.Kind() == ast.LiteralKind { // as in self.?name and self['name']
			names[fmt.Sprint(e.AsLiteral().Value())] = true
		}
	}))
	return names
}
