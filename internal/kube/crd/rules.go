package crd

import (
	"encoding/json"
	"slices"

	"github.com/crdsmith/crdsmith/internal/kube/servererr"

	"github.com/crdsmith/crdsmith/internal/kube/celrules"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath/definition"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// compileAt compiles a node's rules with the libraries of a compatibility
// version. Upstream's own validation takes that version from a global, which
// a server in this process reads too, so it is never changed.
func compileAt(context *validation.CELSchemaContext, compatibility *version.Version) []cel.CompilationResult {
	types, err := context.TypeInfo()
	if err != nil || types == nil {
		return nil
	}
	results, _ := cel.Compile(types.Schema, types.DeclType, celconfig.PerCallLimit, environment.MustBaseEnvSet(compatibility), cel.NewExpressionsEnvLoader())
	return results
}

// failures returns the compiler's complaint for each expression that has one.
func failures(results []cel.CompilationResult) celrules.Failures {
	failed := celrules.Failures{}
	for i, result := range results {
		if result.Error != nil {
			failed[celrules.Slot{Index: i, Key: "rule"}] = result.Error.Detail
		}
		if result.MessageExpressionError != nil {
			failed[celrules.Slot{Index: i, Key: "messageExpression"}] = result.MessageExpressionError.Detail
		}
	}
	return failed
}

// expressionsOf returns the text in each slot of a node that has one.
func expressionsOf(n *schema.Node) map[celrules.Slot]string {
	texts := map[celrules.Slot]string{}
	for i, rule := range n.XValidations {
		texts[celrules.Slot{Index: i, Key: "rule"}] = rule.Rule
		if rule.MessageExpression != "" {
			texts[celrules.Slot{Index: i, Key: "messageExpression"}] = rule.MessageExpression
		}
	}
	return texts
}

// A need is the CEL library that an expression cannot do without.
type need struct {
	field, key, expression string
	feature                release.Feature
	complaint              string // of the compiler that lacks it
}

// libraryNeeds finds the expressions that the newest release compiles and
// some older one does not. Libraries only grow, so the search ends at the
// first that compiles all expressions of a node.
func (d *Definition) libraryNeeds(crd *internalCRD, libraries []release.Feature) []need {
	var needs []need
	for _, s := range d.Schemas(crd) {
		celrules.Walk(s.Root, func(n *schema.Node, context *validation.CELSchemaContext) {
			texts := expressionsOf(n)
			add := func(slot celrules.Slot, feature release.Feature, complaint string) {
				path := schema.ServerPath(s.Server, n.Path()).Child(schema.Validations).Index(slot.Index).Child(slot.Key)
				needs = append(needs, need{path.String(), slot.Key, texts[slot], feature, complaint})
			}
			for slot, text := range texts {
				for _, late := range celrules.LateSyntaxIn(text) {
					add(slot, late.Feature, servererr.CompileErrorText(slot.Key, late.Complaint))
				}
			}
			types, err := context.TypeInfo()
			if err != nil || types == nil {
				return
			}
			scope := d.compiler().Scope(types.DeclType)
			if definition.NeedsNoLibrary(scope, n.XValidations) {
				return
			}
			rules, _ := json.Marshal(n.XValidations) // strings and booleans always encode
			failuresAt := func(compatibility *version.Version) celrules.Failures {
				return scope.Failures(string(rules), compatibility.String(), func() celrules.Failures { return failures(compileAt(context, compatibility)) })
			}
			failed := failuresAt(libraries[0].CompatibilityBefore())
			for _, library := range libraries {
				if len(failed) == 0 {
					return
				}
				stillFailed := failuresAt(library.Compatibility())
				for slot, complaint := range failed {
					if _, fails := stillFailed[slot]; !fails {
						add(slot, library, complaint)
					}
				}
				failed = stillFailed
			}
		})
	}
	return needs
}

// rulesTooNew refuses expressions whose library the release lacks, unless the
// old CRD already has them.
func (d *Definition) rulesTooNew(b *release.Behavior, crd, old *internalCRD, lost dropped) []fault {
	if b.Has(release.CELEscapedNames) {
		return nil
	}
	d.needsOnce.Do(func() { d.needs = d.libraryNeeds(crd, release.CELLibraries) })
	existing := map[string]bool{}
	if old != nil {
		for _, s := range d.Old.Schemas(old) {
			schema.Walk(s.Root, func(n *schema.Node) {
				for _, rule := range n.XValidations {
					existing[rule.Rule], existing[rule.MessageExpression] = true, true
				}
			})
		}
	}
	var faults []fault
	for _, n := range d.needs {
		if !existing[n.expression] && !lost[n.key] && !b.Has(n.feature) {
			f := newFault(&field.Error{Type: field.ErrorTypeInvalid, Field: n.field, BadValue: n.expression, Detail: n.complaint})
			f.acceptedFrom = n.feature.Since()
			faults = append(faults, f)
		}
	}
	return faults
}

func hasRules(n *schema.Node) bool { return len(n.XValidations) > 0 }

// uses reports whether any node of any of the CRD's schemas passes the test.
func (d *Definition) uses(crd *internalCRD, test func(*schema.Node) bool) bool {
	return slices.ContainsFunc(d.Schemas(crd), func(s Schema) bool { return schema.Has(s.Root, test) })
}
