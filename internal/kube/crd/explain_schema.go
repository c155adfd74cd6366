package crd

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/crdsmith/crdsmith/internal/input/source"

	"github.com/crdsmith/crdsmith/internal/prose"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// A schemaFault is an error of the server inside a schema.
type schemaFault struct {
	schema.Place
	fault
	doc   *source.Document
	in    Schema
	owner *schema.Props // the node at Owner; empty if the fault is that it is missing
}

func (e *explainer) explainInSchema(in Schema, path diag.Path, said fault) diag.Finding {
	err := said.err
	fault := &schemaFault{Place: schema.Split(path[len(in.Path):]), fault: said, doc: e.Doc, in: in}
	fault.owner = cmp.Or(schema.At(in.Root, fault.Owner), &schema.Props{})
	if fault.Cause == servererr.DefaultFailsRule {
		failing, _ := schema.Describing(fault.owner, fault.Rest[1:])
		err = servererr.RuleErrorOn(e.behavior, err, cmp.Or(failing, fault.owner).Type)
	}
	f := explain.FromServer(e.behavior, diag.CRDInvalid, path, err)
	f.Message = nameIn(fault.Place) + " " + servererr.Predicate(err)
	owner := in.Path.Join(fault.Owner).String()
	switch keyword := fault.Keyword(); {
	case fault.IsCost():
		e.explainCost(&f, fault)
	case keyword == schema.Validations && fault.Junctor == "":
		explainRule(&f, fault)
	case keyword == "type" && isIntOrStringAttempt(fault.owner):
		explainIntOrString(&f, fault)
		e.fold(&f, "int-or-string "+owner)
	case fault.Junctor != "" && keyword != "pattern" && fault.Cause != servererr.UnsupportedKeyword && keyword != "uniqueItems":
		explainJunctor(&f, fault)
		if keyword != "type" || err.Type != field.ErrorTypeForbidden {
			e.fold(&f, "junctor "+in.Path.Join(fault.Node).String())
		}
	case keyword == "default" && fault.Cause != servererr.ListKeyOptional:
		explainDefault(&f, fault)
	default:
		explainStructure(&f, fault)
		if keyword == "type" {
			e.fold(&f, "type "+owner)
		}
	}
	return f
}

// isIntOrStringAttempt recognises the ways of writing "integer or string"
// with typed alternatives.
func isIntOrStringAttempt(s *schema.Props) bool {
	offersBoth := func(branches []schema.Props) bool {
		return len(branches) == 2 && slices.Equal(slices.Sorted(slices.Values([]string{branches[0].Type, branches[1].Type})), []string{"integer", "string"})
	}
	return offersBoth(s.AnyOf) || offersBoth(s.OneOf) || slices.ContainsFunc(s.AllOf, func(part schema.Props) bool { return offersBoth(part.AnyOf) })
}

func explainIntOrString(f *diag.Finding, s *schemaFault) {
	f.Rule = diag.StructuralIntOrString
	if !s.owner.XIntOrString {
		f.Message = fmt.Sprintf("%s is an integer or a string, which a CRD can say only with %s", s.Subject, schema.IntOrString)
		f.Repair = "replace the typed alternatives with " + schema.IntOrString + ": true"
		return
	}
	f.Message = fmt.Sprintf("the typed alternatives of %s are not exactly anyOf: [{type: integer}, {type: string}], the one form that the server allows", s.Subject)
	f.Repair = "remove them, since " + schema.IntOrString + " says it all, and put any pattern or bound beside it"
}

func explainJunctor(f *diag.Finding, s *schemaFault) {
	f.Rule, f.Anchor = diag.StructuralJunctor, diag.AtKey
	keyword := s.Keyword()
	switch s.Cause {
	case servererr.MetadataInJunctor:
		f.Message = fmt.Sprintf("the %s of %s mentions metadata, which no junctor may", s.Junctor, s.Subject)
		f.Repair = "put limits on name and generateName under properties.metadata, or use a CEL rule"
	case servererr.KeywordInJunctor:
		if keyword == "" {
			keyword = s.Node.Last()
		}
		f.Message = fmt.Sprintf("the %s of %s sets %s, but a junctor may only check values", s.Junctor, s.Subject, keyword)
		f.Repair = fmt.Sprintf("move %s out of %s", keyword, s.Junctor)
		if keyword == "type" && s.Junctor != schema.AllOf {
			f.Repair += "; for a value of several types, use " + schema.PreserveUnknown + ": true and no type"
		}
	}
}

func explainDefault(f *diag.Finding, s *schemaFault) {
	f.Rule = diag.SchemaDefault
	subject := "the default of " + s.Subject
	if len(s.Rest) > 1 {
		subject = s.Rest[1:].String() + " in " + subject
	}
	switch s.Cause {
	case servererr.DefaultInV1beta1:
		f.Message, f.Repair = s.Subject+" has a default, which a v1beta1 CRD cannot have", "remove it, or migrate the CRD to v1"
	case servererr.DefaultForbidden:
		f.Message, f.Repair = subject+" "+s.err.Detail, "remove it"
	case servererr.DefaultWithUnknownFields:
		f.Message, f.Repair = subject+" holds fields that its schema does not declare", "declare them, or take them out of the default"
	case servererr.DefaultFailsRule:
		f.Message = subject + " fails a rule: " + cmp.Or(s.err.Detail, "its items must differ")
		f.Repair = "change the default or the rule"
	case servererr.DefaultFailsKeyword:
		f.Message = subject + " " + s.Argument
		if s.owner.Type == "string" && !isText(s.owner.Default) {
			f.Repair = "quote it"
			f.Replacement, _ = s.doc.Unquoted(f.Path, diag.AtValue)
		}
	default:
		f.Message = subject + " " + servererr.Predicate(s.err)
	}
}

func isText(value *apiextensions.JSON) bool {
	if value == nil {
		return false
	}
	_, isString := (*value).(string)
	return isString
}

// keywordRepairs say what to write in place of a keyword that CRDs lack.
var keywordRepairs = map[string]string{
	"$ref":              "write the referenced schema out in its place",
	"definitions":       "write each definition out where it is used",
	"dependencies":      "say it with a CEL rule, such as !has(self.a) || has(self.b)",
	"patternProperties": "use additionalProperties, and check the keys with a CEL rule",
	"additionalItems":   "remove it",
	"id":                "remove it",
	"uniqueItems":       "use " + schema.ListType + ": set",
}

var lookaround = regexp.MustCompile(`\(\?<?[=!]`)

func explainStructure(f *diag.Finding, s *schemaFault) {
	set := func(rule diag.Rule, message, repair string) {
		f.Rule, f.Repair = rule, repair
		if message != "" {
			f.Message = message
		}
	}
	last := s.Node.Last()
	switch keyword := s.Keyword(); {
	case keywordRepairs[keyword] != "":
		set(diag.SchemaKeyword, fmt.Sprintf("%s uses %s, which CRDs do not support", s.Subject, keyword), keywordRepairs[keyword])
		f.Anchor = diag.AtKey
	case s.Cause == servererr.NotConvertible:
		explainUnconvertible(f, s)
	case keyword == "pattern":
		set(diag.SchemaPattern, fmt.Sprintf("the pattern of %s is not a Go regular expression: %s", s.Subject, s.Argument), "")
		if s.acceptedFrom != "" {
			f.Repair = "this syntax needs Kubernetes " + s.acceptedFrom
		} else if lookaround.MatchString(fmt.Sprint(s.err.BadValue)) {
			f.Repair = "RE2 has no lookahead or lookbehind; use not: {pattern: ...} or a CEL rule"
		}
	case s.Cause == servererr.OnlyInJunctor:
		set(diag.StructuralUndeclared, s.Subject+" appears inside a junctor, but is not declared outside it", "declare it, with its type, beside the junctor")
	case s.Cause == servererr.RootWithStatus:
		set(diag.CRDSubresources, "with the status subresource, the root must be a plain object: no junctor, enum, default or limit on its properties",
			"move such checks below spec, or say them with a CEL rule")
	case s.Cause == servererr.MetadataConstrained:
		set(diag.StructuralMetadata, "the schema of metadata says more than the server allows, which is limits on name and generateName",
			"reduce it to {type: object}, with at most those two properties and no description")
	case s.Cause == servererr.MetadataType:
		set(diag.StructuralMetadata, "", "write type: "+s.Argument)
	case s.Cause == servererr.EmbeddedWithoutFields:
		set(diag.StructuralEmbedded, s.Subject+" is an embedded resource that declares no fields", "add properties, or "+schema.PreserveUnknown+": true")
	case s.Cause == servererr.EmbeddedWithAdditional:
		set(diag.StructuralEmbedded, schema.Split(s.Node.Parent()).Subject+" is an embedded resource, which cannot have additionalProperties", "use "+schema.PreserveUnknown+": true")
	case keyword == "nullable" && len(s.Owner) > 0:
		set(diag.SchemaListType, s.Subject+" identifies an item of a set or map list, so it cannot be nullable", "remove nullable")
	case s.Cause == servererr.EmbeddedNotObject || keyword == schema.Embedded:
		set(diag.StructuralEmbedded, "", "")
	case s.Cause == servererr.IntOrStringWithExtension:
		set(diag.StructuralIntOrString, "", "remove "+keyword)
	case s.Cause == servererr.ListKeyOptional:
		set(diag.SchemaListType, s.Subject+" is a key of its list, so it must be required or have a default",
			fmt.Sprintf("add %q to required in the schema of the items", last))
	case s.Cause == servererr.TypeForListType, s.Cause == servererr.MapListShape, keyword == schema.ListType, keyword == schema.ListMapKeys, keyword == schema.MapType:
		set(diag.SchemaListType, "", "")
	case keyword == "" && last == schema.AdditionalProperties:
		explainAdditional(f, s)
	case keyword == "" && last == schema.Items:
		list := schema.Split(s.Node.Parent()).Subject
		set(diag.StructuralItems, list+` is an array without "items"`, "add an items schema, such as {type: string}")
		if s.Cause == servererr.ItemsIsList {
			set(diag.SchemaKeyword, list+" has a list of item schemas, which CRDs do not support", `give items one schema, without the "- "`)
		}
	case keyword == "type":
		explainType(f, s)
	case keyword == schema.PreserveUnknown:
		set(diag.SchemaKeyword, "", "remove it, since pruning is the default")
	case keyword == "nullable":
		set(diag.SchemaKeyword, "the root cannot be nullable", "remove nullable")
	}
}

func explainAdditional(f *diag.Finding, s *schemaFault) {
	f.Rule, f.Anchor = diag.StructuralAdditional, diag.AtKey
	holder := s.Node.Parent()
	f.Message = schema.Split(holder).Subject + " has both properties and additionalProperties"
	if len(holder) == 0 {
		f.Message = "the root cannot have additionalProperties"
	}
	f.Repair = "remove additionalProperties; to keep undeclared fields, use " + schema.PreserveUnknown + ": true"
	if node := schema.At(s.in.Root, holder); node != nil && node.AdditionalProperties != nil && !node.AdditionalProperties.Allows {
		f.Repair = "remove additionalProperties: false, since the server prunes undeclared fields anyway"
	}
}

func explainType(f *diag.Finding, s *schemaFault) {
	f.Rule = diag.StructuralType
	switch written := s.owner.Type; {
	case len(s.Owner) == 0 && written == "":
		f.Message, f.Repair = "the root of the schema has no type", "add type: object"
	case len(s.Owner) == 0:
		f.Message, f.Repair = "the root of the schema must be an object", "write type: object"
	case written == "":
		f.Message = s.Subject + " has no type"
		f.Repair = "add one, or " + schema.PreserveUnknown + ": true to allow any value"
		if implied := schema.ImpliedType(s.owner); implied != "" {
			f.Repair = "add type: " + implied
		}
	case written == "null":
		f.Rule, f.Message, f.Repair = diag.SchemaKeyword, s.Subject+" has the type null, which CRDs do not support", "give it another type, and nullable: true"
	default:
		f.Message = fmt.Sprintf("%s has the unknown type %q", s.Subject, written)
		f.Repair = "use " + prose.List(schema.Types, "or")
		if meant := schema.TypeMeantBy(written); meant != "" {
			f.Repair = fmt.Sprintf("did you mean %q?", meant)
		} else if similar, found := prose.Closest(written, schema.Types); found {
			f.Repair = fmt.Sprintf("did you mean %q?", similar)
		}
	}
}

// explainUnconvertible finds the keyword that the server names without a place.
func explainUnconvertible(f *diag.Finding, s *schemaFault) {
	f.Rule = diag.SchemaKeyword
	var places []string
	paths := map[string]diag.Path{}
	schema.Walk(s.in.Root, func(n *schema.Node) {
		if n.Schema != "" {
			places = append(places, n.Path().String())
			paths[n.Path().String()] = n.Path()
		}
	})
	if len(places) > 0 {
		path := paths[slices.Min(places)]
		f.Path, f.Anchor = s.in.Path.Join(path).Key("$schema"), diag.AtKey
		f.Message, f.Repair = schema.Split(path).Subject+" uses $schema, which CRDs do not support", "remove it"
	}
}
