package resource

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/internal/prose"

	"k8s.io/apimachinery/pkg/util/validation/field"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/validator"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// explainSchemaErrors words the validator's errors. The server's form of each
// stands at the same index in errs.
func (a *attempt) explainSchemaErrors(faults []validator.Fault, errs field.ErrorList) []diag.Finding {
	findings := make([]diag.Finding, len(errs))
	for i, fault := range faults {
		if keyword, isKeyword := errors.AsType[*openapierrors.Validation](fault.Err); isKeyword {
			findings[i] = a.explainKeyword(a.locateKeyword(fault, keyword), keyword, errs[i])
		} else {
			findings[i] = a.explainPathless(fault, errs[i])
		}
	}
	// A junctor can repeat a check of the node itself.
	slices.SortStableFunc(findings, func(a, b diag.Finding) int {
		return cmp.Or(cmp.Compare(len(b.Message), len(a.Message)), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Server, b.Server))
	})
	findings = slices.CompactFunc(findings, func(a, b diag.Finding) bool { return a.Message == b.Message && a.Server == b.Server })
	for i := range findings {
		findings[i].Field = explain.SchemaField(a.behavior, findings[i].Field)
		findings[i].Cause = explain.SchemaField(a.behavior, findings[i].Cause)
	}
	a.foldConsequences(findings)
	return findings
}

// foldConsequences leaves one finding for each cause. A value of the wrong
// type fails all its other checks too, and a failed anyOf or oneOf comes with
// the faults against one arbitrary alternative.
func (a *attempt) foldConsequences(findings []diag.Finding) {
	lead := map[string]*diag.Finding{}
	for _, rule := range []diag.Rule{diag.WrongType, diag.Enum} {
		for i := range findings {
			if f := &findings[i]; f.Rule == rule && lead[f.Path.String()] == nil {
				lead[f.Path.String()] = f
			}
		}
	}
	failedJunctor := map[string]bool{}
	for _, f := range findings {
		if f.Rule == diag.Junctor && !f.Folded {
			failedJunctor[f.Path.String()] = true
		}
	}
	for i := range findings {
		f := &findings[i]
		if first := lead[f.Path.String()]; first != nil && first != f {
			f.Folded = true
		}
		if f.Rule == diag.Required && failedJunctor[f.Path.Parent().String()] {
			f.Folded = f.Folded || !slices.Contains(a.schemaAt(f.Path.Parent()).Required, f.Path.Last())
		}
	}
}

// locate finds a field that upstream names at or below the place of a fault.
func (a *attempt) locate(fault validator.Fault, name string, fits func(diag.Path) bool) diag.Path {
	value, _ := fault.Path.In(a.object)
	return fault.Path.Join(diag.Resolve(value, strings.TrimPrefix(name, fault.Name), func(below diag.Path) bool {
		return fits != nil && fits(fault.Path.Join(below))
	}))
}

// schemaAt returns the schema of a value, which is empty if it has none.
func (a *attempt) schemaAt(path diag.Path) *schema.Props {
	if node, _ := schema.Describing(a.Version.Schema.Root, path); node != nil {
		return node
	}
	return &schema.Props{}
}

// locateKeyword tells a missing a.b from a missing b in a.
func (a *attempt) locateKeyword(fault validator.Fault, err *openapierrors.Validation) diag.Path {
	return a.locate(fault, err.Name, func(path diag.Path) bool {
		if err.Code() != openapierrors.RequiredFailCode {
			return false
		}
		_, found := path.In(a.object)
		return !found && slices.Contains(a.schemaAt(path.Parent()).Required, path.Last())
	})
}

func (a *attempt) explainKeyword(path diag.Path, raw *openapierrors.Validation, err *field.Error) diag.Finding {
	value, _ := path.In(a.object)
	f := explain.FromServer(a.behavior, diag.Range, path, err)
	subject := prose.Subject(path)
	keyword := servererr.ReadKeyword(raw)

	switch raw.Code() {
	case openapierrors.RequiredFailCode:
		f.Rule, f.Folded = diag.Required, a.meant[path.String()]
		if _, written := path.In(a.Doc.Object); written {
			f.Message, f.Repair = subject+" is required, and null counts as missing", "give it a value"
		} else if node := a.schemaAt(path); len(node.Enum) > 0 {
			f.Repair = "set it to " + prose.List(spellAll(node.Enum), "or")
		}
	case openapierrors.InvalidTypeCode:
		a.explainType(&f, value, keyword.Types)
	case openapierrors.EnumFailCode:
		f.Rule = diag.Enum
		f.Message = fmt.Sprintf("%s is %s, but must be %s", subject, prose.Value(value), prose.List(spellAll(raw.Values), "or"))
		suggestEnumValue(&f, value, raw.Values)
		if value == nil {
			f.Message, f.Repair = subject+" is null, which the server refuses under any enum, even one that lists it", "give it a value, or remove it"
		}
	case openapierrors.PatternFailCode:
		f.Rule = diag.Pattern
		f.Message = fmt.Sprintf("%s is %s, which does not match the pattern %s", subject, prose.Value(value), prose.Shorten(keyword.Pattern, 200))
		if text, isText := value.(string); isText {
			a.adviseOnPattern(&f, text, keyword.Pattern)
		}
	case openapierrors.TooLongFailCode, openapierrors.TooShortFailCode:
		text, _ := value.(string)
		f.Rule, f.Message = diag.Length, lengthMessage(subject, utf8.RuneCountInString(text), "character", keyword)
	case openapierrors.MaxItemsFailCode, openapierrors.MinItemsFailCode:
		items, _ := value.([]any)
		f.Rule, f.Message = diag.Length, lengthMessage(subject, len(items), "item", keyword)
	case openapierrors.TooManyPropertiesCode, openapierrors.TooFewPropertiesCode:
		object, _ := value.(map[string]any)
		f.Rule, f.Message = diag.Length, lengthMessage(subject, len(object), "field", keyword)
	case openapierrors.MinFailCode, openapierrors.MaxFailCode, openapierrors.MultipleOfFailCode:
		f.Message = fmt.Sprintf("%s is %s, but %s", subject, prose.Value(value), keyword.Demand)
		if typed, unquoted := a.Doc.Unquoted(path, diag.AtValue); unquoted && len(typed) > 1 && typed[0] == '0' && typed[1] != '.' {
			f.Repair = fmt.Sprintf("YAML reads %s as %s, because of its leading zero", typed, prose.Value(value))
		}
	case openapierrors.UnallowedPropertyCode:
		key, _ := raw.Value.(string)
		f.Rule, f.Path, f.Anchor = diag.UnknownField, path.Key(key), diag.AtKey
		f.Message = fmt.Sprintf("%s is not allowed, because %s has additionalProperties: false", f.Path, subject)
	case openapierrors.MultipleOfMustBePositiveCode:
		f.Message = fmt.Sprintf("%s is %s, and the server cannot compare that with its multipleOf", subject, prose.Value(value))
		f.Repair = "in the CRD, make multipleOf at least 1: for a whole value the server rounds it down"
	default:
		f.Message = subject + " " + keyword.Demand
	}
	a.noteDefault(&f)
	return f
}

func lengthMessage(subject string, length int, unit string, keyword servererr.Keyword) string {
	return fmt.Sprintf("%s has %s, but must have %s", subject, prose.Count(length, unit), keyword.Limit)
}

// noteDefault says so when the value at fault is not the user's.
func (a *attempt) noteDefault(f *diag.Finding) {
	if _, written := f.Path.In(a.Doc.Object); written || f.Rule == diag.Required {
		return
	}
	if f.Path.Dotted() == "metadata.name" {
		f.Repair = "the server makes the name from generateName and five random characters"
	} else if node, at := schema.Describing(a.Version.Schema.Root, f.Path); node != nil && node.Default != nil {
		f.Related = append(f.Related, a.relateToSchema(at.Key("default"), "the value is this default"))
	}
}

func (a *attempt) relateToSchema(path diag.Path, message string) diag.Related {
	return a.Version.Definition.Doc.Relate(a.Version.Schema.Path.Join(path), diag.AtValue, message)
}

var formatExamples = map[string]string{
	"date": "2026-01-31", "date-time": "2026-01-31T09:30:00Z", "datetime": "2026-01-31T09:30:00Z", "duration": "1h30m",
	"ipv4": "192.0.2.1", "ipv6": "2001:db8::1", "cidr": "192.0.2.0/24", "mac": "00:00:5e:00:53:01",
	"uri": "https://example.com/path", "email": "name@example.com", "hostname": "host.example.com",
	"uuid": "123e4567-e89b-42d3-a456-426614174000", "byte": "aGVsbG8=",
}

// explainType sorts out the validator's one error for types and formats.
func (a *attempt) explainType(f *diag.Finding, value any, types []string) {
	if wanted := strings.Join(types, ","); len(types) == 0 || !slices.Contains(schema.Types, types[0]) {
		declared := a.schemaAt(f.Path).Type
		if _, isText := value.(string); isText || declared == "" {
			f.Rule, f.Message = diag.Format, fmt.Sprintf("%s is %s, which does not have the format %s", f.Path, prose.Value(value), wanted)
			if example := formatExamples[wanted]; example != "" {
				f.Repair = "write it like " + example
			}
			if wanted == "duration" {
				text, _ := value.(string)
				if respellings := explain.Duration.Respellings(text, explain.Duration.Parses); len(respellings) > 0 {
					f.Repair = "write " + prose.List(respellings, "or")
				}
			}
			return
		}
		types = []string{declared}
	}
	wrong := explain.WrongType(a.Doc, f.Path, value, types...)
	f.Rule, f.Message, f.Repair, f.Replacement = wrong.Rule, wrong.Message, wrong.Repair, wrong.Replacement
}

func spellAll[T any](values []T) []string {
	spelt := make([]string, len(values))
	for i, value := range values {
		spelt[i] = prose.Value(value)
	}
	return spelt
}

func suggestEnumValue(f *diag.Finding, value any, allowed []any) {
	text, isText := value.(string)
	var words []string
	for _, option := range allowed {
		if word, isWord := option.(string); isWord {
			words = append(words, word)
		}
	}
	if similar, found := prose.Closest(text, words); isText && found {
		f.Repair = fmt.Sprintf("did you mean %q?", similar)
		if only, isOnly := prose.OnlyClosest(text, words); isOnly {
			f.Replacement = only
		}
	}
}

// explainPathless finds the place of an error that the server gives without one.
func (a *attempt) explainPathless(fault validator.Fault, err *field.Error) diag.Finding {
	if junctor, isJunctor := servererr.ReadJunctor(fault.Err); isJunctor {
		path := a.locate(fault, junctor.Name, nil)
		f := explain.FromServer(a.behavior, diag.Junctor, path, err)
		f.Message = prose.Subject(path) + " " + a.junctorDemand(path, junctor)
		f.Folded = junctor.Keyword == schema.AllOf // the failing parts have errors of their own
		_, at := schema.Describing(a.Version.Schema.Root, path)
		f.Related = []diag.Related{a.relateToSchema(at.Key(junctor.Keyword), "the "+junctor.Keyword+" is here")}
		return f
	}
	if number, isRange := servererr.ReadRange(fault.Err); isRange {
		path := a.locate(fault, number.Name, nil)
		f := explain.FromServer(a.behavior, diag.Format, path, err)
		value, _ := path.In(a.object)
		format := cmp.Or(number.Format, "int64")
		f.Message = fmt.Sprintf("%s is %s, which does not fit the format %s", path, prose.Value(value), format)
		if number.InSchema {
			f.Message = fmt.Sprintf("no value of %s is accepted, because a bound in its schema does not fit the format %s", path, format)
			f.Repair = "correct the CRD's minimum, maximum or multipleOf"
		}
		return f
	}
	return explain.FromServer(a.behavior, diag.Junctor, fault.Path, err)
}

func (a *attempt) junctorDemand(path diag.Path, failed servererr.Junctor) string {
	junctor, several := failed.Keyword, failed.Several
	node := a.schemaAt(path)
	fields := prose.List(requiredChoices(map[string][]schema.Props{schema.OneOf: node.OneOf, schema.AnyOf: node.AnyOf}[junctor]), "or")
	switch {
	case junctor == schema.Not:
		return "matches what its schema forbids with not"
	case junctor == schema.AllOf:
		return "does not match all parts of its allOf"
	case several && fields != "":
		return "may have only one of " + fields
	case several:
		return "matches several alternatives of its oneOf, but must match exactly one"
	case fields != "":
		return "needs one of " + fields
	}
	return "matches no alternative of its " + junctor
}

// requiredChoices names the alternatives, if they differ in which fields they need.
func requiredChoices(branches []schema.Props) []string {
	var choices []string
	for _, branch := range branches {
		if len(branch.Required) == 0 && branch.Not == nil {
			return nil
		}
		if choice := strings.Join(branch.Required, "+"); choice != "" && !slices.Contains(choices, choice) {
			choices = append(choices, choice)
		}
	}
	if len(choices) < 2 {
		return nil
	}
	return choices
}
