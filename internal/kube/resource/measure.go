package resource

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// adviseOnPattern rewords the failure of a pattern that stands for a quantity or a duration.
func (a *attempt) adviseOnPattern(f *diag.Finding, text, pattern string) {
	compiled := a.compilePattern(pattern)
	if compiled == nil {
		return
	}
	accepts := compiled.MatchString
	measure := explain.MeasureOf(accepts)
	if measure == nil {
		return
	}
	fault := "is not a " + measure.Name
	if measure.Parses(text) {
		if len(measure.Respellings(text, accepts)) == 0 {
			return // the pattern is narrower than the measure, so the user needs to see it
		}
		fault = "is not a form of " + measure.Name + " that this field takes"
	}
	f.Message = fmt.Sprintf("%s is %s, which %s", prose.Subject(f.Path), prose.Value(text), fault)
	f.Repair = measure.Advice(text, accepts)
}

// compilePattern returns nil for an invalid pattern.
func (a *attempt) compilePattern(pattern string) *regexp.Regexp {
	if a.patterns == nil {
		a.patterns = map[string]*regexp.Regexp{}
	}
	if _, known := a.patterns[pattern]; !known {
		a.patterns[pattern], _ = regexp.Compile(pattern)
	}
	return a.patterns[pattern]
}

// adviseOnRule rewords the failure of a rule that met a malformed quantity or duration.
func (a *attempt) adviseOnRule(f *diag.Finding, err *field.Error, said servererr.Rule, rules []apiextensions.ValidationRule) {
	var sources strings.Builder
	for _, rule := range rules {
		if servererr.MayBeFrom(err, rule) {
			sources.WriteString(rule.Rule + "\n")
		}
	}
	value, _ := f.Path.In(a.object)
	measure := explain.Quantity
	switch {
	case said.IsBadDuration():
		measure = explain.Duration
	case said.IsBadQuantity():
	default:
		text, isText := value.(string)
		if isText && strings.Contains(sources.String(), "isQuantity(self)") && len(measure.Respellings(text, measure.Parses)) > 0 && !measure.Parses(text) {
			f.Repair = measure.Advice(text, measure.Parses)
		}
		return
	}
	suspects := slices.DeleteFunc(stringsRead(f.Path, value, a.schemaAt(f.Path), sources.String()), func(path diag.Path) bool {
		return measure.Parses(path.Text(a.object))
	})
	if len(suspects) > 1 {
		suspects = slices.DeleteFunc(suspects, func(path diag.Path) bool {
			return len(measure.Respellings(path.Text(a.object), measure.Parses)) == 0
		})
	}
	start := "a rule on " + prose.Subject(f.Path) + " cannot be evaluated: "
	if len(suspects) == 0 {
		f.Message, f.Repair = start+"it reads a string that is not a "+measure.Name, measure.Advice("", measure.Parses)
		return
	}
	culprit := slices.MinFunc(suspects, func(a, b diag.Path) int { return strings.Compare(a.String(), b.String()) })
	text := culprit.Text(a.object)
	f.Message = start + fmt.Sprintf("%s is %s, which is not a %s", culprit, prose.Value(text), measure.Name)
	f.Repair = measure.Advice(text, measure.Parses)
}

// stringsRead returns the strings in a value that a rule may read: it must name each declared field on the way.
func stringsRead(path diag.Path, value any, node *schema.Props, rule string) (paths []diag.Path) {
	if node == nil {
		return nil
	}
	switch value := value.(type) {
	case string:
		return []diag.Path{path}
	case []any:
		for i, item := range value {
			paths = append(paths, stringsRead(path.Index(i), item, schema.ItemsOf(node), rule)...)
		}
	case map[string]any:
		for key, child := range value {
			if _, declared := node.Properties[key]; !declared || strings.Contains(rule, key) {
				childNode, _ := schema.Child(node, diag.Step{Key: key})
				paths = append(paths, stringsRead(path.Key(key), child, childNode, rule)...)
			}
		}
	}
	return paths
}
