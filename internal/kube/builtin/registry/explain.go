package registry

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/gates"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// maxErrors bounds the errors of one object that are explained.
const maxErrors = 1000

// explain turns the errors and warnings of an attempt into findings.
func (w *writer) explain(ctx context.Context, view *gates.View, a *attempt) (findings []diag.Finding) {
	ofErrors, ofDropped := w.remedies(ctx, view, a)
	l := &locator{attempt: a, scalars: map[string]map[string][]place{}}
	// Upstream walks maps in no order, and an update checks some things twice.
	texts := map[*field.Error]string{}
	for _, err := range a.errs {
		texts[err] = err.Error()
	}
	errs := slices.SortedStableFunc(slices.Values(a.errs), func(x, y *field.Error) int { return strings.Compare(texts[x], texts[y]) })
	seen := map[string]bool{}
	for _, err := range errs[:min(len(errs), maxErrors)] {
		finding := l.explainError(err)
		if remedy, exists := ofErrors[err.Field]; exists {
			finding = remedy.advise(finding)
		}
		if id := finding.Path.String() + texts[err]; !seen[id] {
			seen[id], findings = true, append(findings, finding)
		}
	}
	l.fold(findings)
	var dropped []diag.Path
	if len(ofDropped) > 0 {
		dropped = a.dropped()
	}
	for _, path := range dropped {
		if remedy, exists := ofDropped[path.String()]; exists {
			finding := diag.Warningf(diag.DroppedByGate, path, "the server drops %s, because a feature gate is off", path)
			findings = append(findings, remedy.advise(finding.At(diag.AtKey)))
		}
	}
	for _, text := range a.warnings {
		if since, isLater := servererr.WarnedSince(text); !isLater || w.behavior.Has(since) {
			findings = append(findings, l.explainWarning(text))
		}
	}
	if w.kind.Kind == "Service" && !a.isRefused() {
		findings = append(findings, warnOfNodePorts(w.Doc.Object)...)
	}
	return findings
}

var ruleOfType = map[field.ErrorType]diag.Rule{
	field.ErrorTypeRequired:     diag.Required,
	field.ErrorTypeNotSupported: diag.Enum,
	field.ErrorTypeDuplicate:    diag.DuplicateItem,
	field.ErrorTypeNotFound:     diag.NotFound,
	field.ErrorTypeForbidden:    diag.Forbidden,
	field.ErrorTypeTooLong:      diag.Length,
	field.ErrorTypeTooShort:     diag.Length,
	field.ErrorTypeTooMany:      diag.Length,
}

func (l *locator) explainError(err *field.Error) diag.Finding {
	cause := servererr.ReadBuiltIn(err)
	at := l.locate(err, cause)
	rule, isTyped := ruleOfType[err.Type]
	if !isTyped {
		rule = diag.InvalidValue
	}
	finding := explain.FromServer(l.behavior, rule, at.path, servererr.BuiltInOn(l.behavior, l.kind.Kind, err)).At(at.anchor)
	// Unless its words say otherwise, any other value may be the cause.
	finding.Reads = []diag.Path{nil}
	l.word(&finding, err, cause)
	l.orMissing(&finding, err)
	if finding.Path.HasPrefix(diag.Keys("metadata")) && finding.Rule != diag.Immutable {
		finding.Rule = diag.Metadata
	}
	return finding
}

// fold marks the errors that a repair of another finding removes too.
func (l *locator) fold(findings []diag.Finding) {
	isShown := map[string]bool{}
	isGenerated := l.Doc.Name() == "" && diag.Keys("metadata", "generateName").Text(l.Doc.Object) != ""
	for i := range findings {
		f := &findings[i]
		isMisspelt := slices.ContainsFunc(l.sent.Meant, func(meant diag.Path) bool {
			return f.Path.HasPrefix(meant) || f.Rule == diag.Required && meant.HasPrefix(f.Path) ||
				slices.ContainsFunc(f.Reads, func(read diag.Path) bool { return read != nil && (meant.HasPrefix(read) || read.HasPrefix(meant)) })
		})
		isOfPrefix := isGenerated && f.Field == "metadata.name" && slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Field == "metadata.generateName" })
		// A selector that does not parse has another error, on the part that is wrong.
		isOfPart := f.Field == "spec.selector" && f.Rule == diag.InvalidValue &&
			slices.ContainsFunc(findings, func(f diag.Finding) bool { return strings.HasPrefix(f.Field, "spec.selector.") })
		place := f.Path.String()
		f.Folded = f.Folded || isMisspelt || isOfPrefix || isOfPart || isShown[place] && len(f.Path) > 0
		isShown[place] = isShown[place] || !f.Folded
	}
}

func (l *locator) explainWarning(text string) diag.Finding {
	finding := diag.Warningf(diag.ServerWarning, diag.Keys("apiVersion"), "%s", prose.Shorten(text, 1000))
	if name, hasField := servererr.WarningField(text); hasField {
		finding.Path, finding.Field = l.resolve(name), name
		if value, _ := finding.Path.In(l.Doc.Object); !isScalar(value) {
			finding.Anchor = diag.AtKey
		}
	}
	finding.Server = text
	return finding
}

func isScalar(value any) bool {
	_, isScalar := scalarText(value)
	return isScalar
}
