package crd

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// patternToken matches what has another meaning than its characters: quoted
// text, an escape, and the start of a named group. A bracket expression is
// matched only where it has no Unicode class.
var patternToken = regexp.MustCompile(`\\Q.*?(?:\\E|$)|\\[pP]\{\^?([^}]*)\}|\\.|\[(?:[^\]\\]|\\[^pP])*\]|(\(\?<)`)

// patternsTooNew refuses patterns whose syntax the release's version of Go lacks.
func (d *Definition) patternsTooNew(b *release.Behavior, crd *internalCRD) (faults []fault) {
	if crd.Spec.PreserveUnknownFields != nil && *crd.Spec.PreserveUnknownFields {
		return nil // the schema need not be structural, so no pattern is compiled
	}
	for _, s := range d.Schemas(crd) {
		schema.Scan(s.Root, func(n *schema.Node) {
			if complaint, feature := lateSyntaxIn(b, n.Pattern); complaint != nil {
				path := schema.ServerPath(s.Server, n.Path()).Child("pattern")
				f := newFault(field.Invalid(path, n.Pattern, servererr.InvalidPatternText(complaint)))
				f.acceptedFrom = feature.Since()
				faults = append(faults, f)
			}
		})
	}
	return faults
}

func lateSyntaxIn(b *release.Behavior, pattern string) (*syntax.Error, release.Feature) {
	if !strings.Contains(pattern, "{") && !strings.Contains(pattern, "(?<") {
		return nil, 0
	}
	for _, token := range patternToken.FindAllStringSubmatch(pattern, -1) {
		class, namesGroup := token[1], token[2] != ""
		if !namesGroup && (class == "" || isOldUnicodeClass(class)) {
			continue
		}
		if _, err := regexp.Compile(pattern); err != nil {
			break // upstream reports it
		}
		switch {
		case namesGroup && !b.Has(release.ShortNamedGroups):
			return &syntax.Error{Code: syntax.ErrInvalidPerlOp, Expr: token[0]}, release.ShortNamedGroups
		case !namesGroup && !b.Has(release.UnicodeClassNames):
			return &syntax.Error{Code: syntax.ErrInvalidCharRange, Expr: token[0]}, release.UnicodeClassNames
		}
	}
	return nil, 0
}

func isOldUnicodeClass(name string) bool {
	isOldCategory := unicode.Categories[name] != nil && name != "Cn" && name != "LC"
	return name == "Any" || isOldCategory || unicode.Scripts[name] != nil
}
