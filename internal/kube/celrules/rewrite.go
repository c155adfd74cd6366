package celrules

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	apicel "k8s.io/apiserver/pkg/cel"

	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// UnjoinableLists is the key that a rewritten rule fails to find where an older
// release cannot join two lists.
const UnjoinableLists = "crdsmith: unjoinable lists"

// RewriteFor changes the rules of a resource's schema in place, so that the
// newest evaluator gives the answers of the release. Upstream's validator takes
// only the text of rules, and no other environment.
func (c *Compiler) RewriteFor(b *release.Behavior, root *structural.Structural) {
	if b.Has(release.CELListsRepaired) {
		return
	}
	(&structural.Visitor{Structural: func(s *structural.Structural) bool { return c.RewriteOwn(b, s, s == root) }}).Visit(root)
}

// RewriteOwn is RewriteFor on the rules of one node. It changes nothing that the node shares.
func (c *Compiler) RewriteOwn(b *release.Behavior, s *structural.Structural, isRoot bool) (changed bool) {
	if b.Has(release.CELListsRepaired) {
		return false
	}
	s.XValidations = slices.Clone(s.XValidations)
	for i := range s.XValidations {
		rule := &s.XValidations[i]
		r := rewriter{behavior: b}
		if strings.Contains(rule.Rule, "duration") {
			r.usesDurationOfInt = c.usesDurationOfInt(s, isRoot, rule.Rule, rule.OptionalOldSelf)
		}
		if text, differs := r.rewrite(rule.Rule, s); differs {
			rule.Message = servererr.FailureText(apiextensions.ValidationRule{Rule: rule.Rule, Message: rule.Message})
			rule.Rule, changed = text, true
		}
	}
	return changed
}

func (c *Compiler) usesDurationOfInt(s *structural.Structural, isRoot bool, text string, optionalOldSelf *bool) bool {
	self := model.SchemaDeclType(s, isRoot || s.XEmbeddedResource)
	if self == nil {
		return false
	}
	e := c.Scope(self).Compile(text, optionalOldSelf)
	return e != nil && e.UsesDurationOfInt
}

// variables gives the schema of each variable in scope, or nil where it is not known.
type variables map[string]*structural.Structural

type rewriter struct {
	behavior          *release.Behavior
	usesDurationOfInt bool
	changed           bool
}

func (r *rewriter) rewrite(text string, self *structural.Structural) (string, bool) {
	parsed := parse(text)
	if parsed == nil {
		return text, false
	}
	r.visit(parsed, variables{cel.ScopedVarName: self, cel.OldScopedVarName: self})
	if !r.changed {
		return text, false
	}
	return unparse(parsed), true
}

var iterations = []string{"all", "exists", "exists_one", "existsOne", "filter", "map"}

func (r *rewriter) visit(e ast.Expr, in variables) {
	switch e.Kind() {
	case ast.SelectKind:
		r.visit(e.AsSelect().Operand(), in)
	case ast.ListKind:
		for _, item := range e.AsList().Elements() {
			r.visit(item, in)
		}
	case ast.CallKind:
		r.visitCall(e, in)
	default:
	}
}

func (r *rewriter) visitCall(e ast.Expr, in variables) {
	call := e.AsCall()
	operands := call.Args()
	if call.IsMemberFunction() {
		operands = append([]ast.Expr{call.Target()}, operands...)
	}
	// A replacement repeats its operands, so those stay as they are, or nesting would multiply them.
	if template := r.replacement(call.FunctionName(), operands, in); template != "" {
		var pairs []string
		for i, operand := range operands {
			pairs = append(pairs, "$"+strconv.Itoa(i), "("+unparse(operand)+")")
		}
		e.SetKindCase(parse(strings.NewReplacer(pairs...).Replace(template)))
		r.changed = true
		return
	}
	for i, operand := range operands {
		// The length of joined lists is right on every release.
		if call.FunctionName() != "size" || !isCall(operand, operators.Add) {
			r.visit(operand, in)
		}
		if i == 0 && call.IsMemberFunction() && slices.Contains(iterations, call.FunctionName()) {
			in = maps.Clone(in)
			in[operands[1].AsIdent()] = itemsOf(in.schemaOf(operand))
		}
	}
}

// replacement returns what an older release computes for a call, with $0 and $1
// for its operands, or "" if that is what the newest computes.
func (r *rewriter) replacement(function string, operands []ast.Expr, in variables) string {
	template := ""
	switch function {
	case "duration":
		if r.usesDurationOfInt {
			template = "duration(dyn($0))"
		}
	case "containsCIDR":
		if !r.behavior.Has(release.CELContainsCIDR) {
			template = "$0.containsCIDR($1) && $0.masked().ip() == cidr(string($1)).ip()"
		}
	case operators.Add:
		if hasConvertedItems(in.schemaOf(operands[0])) {
			template = "size($1) == 0 ? $0 : {'': $0}['" + UnjoinableLists + "']"
		}
	case operators.Equals:
		template = equality(in.schemaOf(operands[0]), in.schemaOf(operands[1]))
	case operators.NotEquals:
		if equal := equality(in.schemaOf(operands[0]), in.schemaOf(operands[1])); equal != "" {
			template = "!(" + equal + ")"
		}
	}
	return template
}

func equality(left, right *structural.Structural) string {
	switch {
	case listType(left) == "set" && hasConvertedItems(left):
		return "size($0) == 0 && size($1) == 0" // a converted item is never found among the stored ones
	case listType(left) == "set" && left.Items.Type == "number":
		return "$0 == $1 && $1.all(_item, _item > 9e18 || _item < -9e18 || _item != double(int(_item)))" // a whole number is stored as an integer
	case listType(left) != "atomic" && listType(right) == "atomic":
		return "size($0) == size($1) && $1.all(_item, _item in $0)"
	}
	return ""
}

func listType(s *structural.Structural) string {
	if s == nil || s.XListType == nil {
		return "atomic"
	}
	return *s.XListType
}

func itemsOf(s *structural.Structural) *structural.Structural {
	if s == nil {
		return nil
	}
	return s.Items
}

// hasConvertedItems reports whether a list holds strings that rules see as another type.
func hasConvertedItems(s *structural.Structural) bool {
	items := itemsOf(s)
	return items != nil && items.Type == "string" && items.ValueValidation != nil &&
		slices.Contains([]string{"byte", "date", "date-time", "duration"}, items.ValueValidation.Format)
}

// schemaOf follows fields and indexes from a variable. It returns nil for anything else.
func (in variables) schemaOf(e ast.Expr) *structural.Structural {
	switch {
	case e.Kind() == ast.IdentKind:
		return in[e.AsIdent()]
	case e.Kind() == ast.SelectKind:
		name, _ := apicel.Unescape(e.AsSelect().FieldName())
		return childOf(in.schemaOf(e.AsSelect().Operand()), name)
	case isCall(e, operators.Index):
		return childOf(in.schemaOf(e.AsCall().Args()[0]), "")
	}
	return nil
}

func childOf(s *structural.Structural, name string) *structural.Structural {
	if s == nil {
		return nil
	}
	if property, declared := s.Properties[name]; declared {
		return &property
	}
	if s.AdditionalProperties != nil {
		return s.AdditionalProperties.Structural
	}
	return s.Items
}
