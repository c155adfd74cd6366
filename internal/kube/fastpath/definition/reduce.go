package definition

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/rules"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// defaultsBudget is far below upstream's limit, so a default that fits here fits there.
const defaultsBudget = 10_000

// A reducer removes the simple fields and rules of one CRD.
type reducer struct {
	compiler *celrules.Compiler
	memo     *Memo
	prepared *rules.Memo
	// kept holds the fields that upstream gets to see once.
	kept     map[*fieldsState]bool
	budget   int64           // what rules may still cost on defaults
	patterns map[string]bool // whether each compiles
	// defaultInDoubt says that a default may fail a rule that was removed.
	defaultInDoubt bool
}

// A scope is what a node inherits from those above it.
type scope struct {
	isRoot bool
	// keepFields says that something above may refer to the node's fields.
	keepFields bool
}

// reduce returns a node without its simple rules and fields, and whether the
// node is then simple itself.
func (r *reducer) reduce(s *schema.Props, in scope) (reduced schema.Props, isSimple bool) {
	reduced = *s
	if s.Default != nil && r.memo.hasRules(s) && (in.isRoot || !r.defaultPasses(s)) {
		r.defaultInDoubt = true
	}
	if len(s.XValidations) > 0 {
		reduced.XValidations = slices.DeleteFunc(slices.Clone(s.XValidations), isSimpleRule)
	}
	refersToFields := len(reduced.XValidations) > 0 || s.Default != nil && !hasSimpleDefault(s) || hasJunctors(s) || s.XEmbeddedResource
	below := scope{keepFields: in.keepFields || refersToFields}
	isSimple = !below.keepFields && r.hasSimpleKeywords(s)

	if items := schema.ItemsOf(s); items != nil {
		reducedItems, areSimple := r.reduce(items, below)
		for _, key := range s.XListMapKeys {
			if property, declared := items.Properties[key]; declared {
				reducedItems.Properties[key] = property
			}
		}
		reduced.Items = &apiextensions.JSONSchemaPropsOrArray{Schema: &reducedItems, JSONSchemas: s.Items.JSONSchemas}
		isSimple = isSimple && areSimple
	}
	if values := schema.ValuesOf(s); values != nil {
		reducedValues, areSimple := r.reduce(values, below)
		reduced.AdditionalProperties = &apiextensions.JSONSchemaPropsOrBool{Allows: true, Schema: &reducedValues}
		isSimple = isSimple && areSimple
	}
	if len(s.Properties) > 0 {
		reduced.Properties = r.reduceProperties(s, in, below)
	}
	return reduced, isSimple && len(reduced.Properties) == 0
}

func (r *reducer) reduceProperties(s *schema.Props, in, below scope) map[string]schema.Props {
	isResource := in.isRoot || s.XEmbeddedResource
	isStruct := s.Type == "object" && s.AdditionalProperties == nil
	kept := map[string]schema.Props{}
	if state := r.memo.stateOf(s.Properties); isStruct && !isResource && !below.keepFields && !state.hasRules {
		if state.isValid.Load() || r.kept[state] {
			return kept
		}
		r.kept[state] = true
	}
	var property schema.Props
	for name := range s.Properties {
		property = s.Properties[name]
		if isResource && (name == "metadata" || name == "apiVersion" || name == "kind") {
			kept[name] = property
		} else if reduced, isSimple := r.reduce(&property, below); !isSimple || !isStruct {
			kept[name] = reduced
		}
	}
	return kept
}

func (r *reducer) defaultPasses(s *schema.Props) bool {
	errs, sure := r.prepared.PrepareField(r.compiler, s).Run(context.Background(), *s.Default, &r.budget)
	return sure && len(errs) == 0
}

// isSimpleRule reports whether a rule that compiles can have no other fault.
func isSimpleRule(rule apiextensions.ValidationRule) bool {
	shown := rule.Message
	if shown == "" {
		shown = rule.Rule
	}
	shown = strings.TrimSpace(shown)
	hasOptions := rule != apiextensions.ValidationRule{Rule: rule.Rule, Message: rule.Message}
	showsOneLine := shown != "" && !strings.ContainsAny(shown, "\n\r")
	return !hasOptions && showsOneLine && !strings.Contains(rule.Rule, "oldSelf")
}

// hasSimpleDefault reports whether a node's default is a scalar that plainly passes its keywords.
func hasSimpleDefault(s *schema.Props) bool {
	isListed := len(s.Enum) == 0
	switch value := (*s.Default).(type) {
	case bool:
		return s.Type == "boolean" && s.Format == "" && isListed
	case string:
		isListed = isListed || slices.ContainsFunc(s.Enum, func(option apiextensions.JSON) bool { text, isText := option.(string); return isText && text == value })
		length := int64(utf8.RuneCountInString(value))
		return s.Type == "string" && s.Format+s.Pattern == "" && isListed && (s.MinLength == nil || length >= *s.MinLength) && (s.MaxLength == nil || length <= *s.MaxLength)
	}
	return false
}

func hasJunctors(s *schema.Props) bool {
	return len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) > 0 || s.Not != nil
}

// hasSimpleKeywords reports whether a node's own keywords are valid wherever it stands.
func (r *reducer) hasSimpleKeywords(s *schema.Props) bool {
	isList, isObject := s.Type == "array", s.Type == "object"
	hasUnsupported := s.ID != "" || s.Schema != "" || s.Ref != nil || s.UniqueItems || s.AdditionalItems != nil ||
		s.PatternProperties != nil || s.Dependencies != nil || s.Definitions != nil
	itemsFit := isList && schema.ItemsOf(s) != nil || !isList && s.Items == nil
	valuesFit := s.AdditionalProperties == nil || isObject && s.AdditionalProperties.Schema != nil && s.Properties == nil
	preservingFits := s.XPreserveUnknownFields == nil || *s.XPreserveUnknownFields
	listTypeFits := s.XListMapKeys == nil && (s.XListType == nil || isList && *s.XListType == "atomic")
	mapTypeFits := s.XMapType == nil || isObject && (*s.XMapType == "atomic" || *s.XMapType == "granular")
	return slices.Contains(schema.Types, s.Type) && !s.XIntOrString && !hasUnsupported &&
		itemsFit && valuesFit && preservingFits && listTypeFits && mapTypeFits && r.compiles(s.Pattern)
}

func (r *reducer) compiles(pattern string) bool {
	valid, known := r.patterns[pattern]
	if !known {
		_, err := regexp.Compile(pattern)
		valid = err == nil
		r.patterns[pattern] = valid
	}
	return valid
}
