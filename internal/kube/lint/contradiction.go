package lint

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/crdsmith/crdsmith/internal/prose"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// contradictions finds keywords that cannot mean what they say.
func contradictions(stored *apiextensions.CustomResourceDefinition, s crd.Schema) (findings []diag.Finding) {
	schema.Walk(s.Root, func(n *schema.Node) {
		found := slices.Concat(
			crossedBounds(n, "minimum", n.Minimum, "maximum", n.Maximum),
			crossedBounds(n, "minLength", n.MinLength, "maxLength", n.MaxLength),
			crossedBounds(n, "minItems", n.MinItems, "maxItems", n.MaxItems),
			crossedBounds(n, "minProperties", n.MinProperties, "maxProperties", n.MaxProperties),
			unknownType(n), mistypedEnum(n), undeclaredRequired(n, prunes(stored)),
			emptyRange(n), impossibleCount(n, prunes(stored)),
		)
		for _, finding := range found {
			findings = append(findings, s.Finding(finding))
		}
	})
	return findings
}

func crossedBounds[N int64 | float64](n *schema.Node, lowName string, low *N, highName string, high *N) []diag.Finding {
	// Inside a junctor, crossed bounds are a way to test for a type.
	if n.InJunctor || low == nil || high == nil {
		return nil
	}
	exclusive := lowName == "minimum" && (n.ExclusiveMinimum || n.ExclusiveMaximum)
	if *low < *high || *low == *high && !exclusive {
		return nil
	}
	return []diag.Finding{diag.Warningf(diag.CrossedBounds, n.Path().Key(lowName),
		"%s has the %s %v and the %s %v, so no value is accepted%s", n.Subject(), lowName, *low, highName, *high, consequence(n)).WithRepair("correct one of the two")}
}

// unknownType finds something only in v1beta1, since v1 refuses an unknown type.
func unknownType(n *schema.Node) []diag.Finding {
	if n.Type == "" || slices.Contains(schema.Types, n.Type) {
		return nil
	}
	return []diag.Finding{diag.Warningf(diag.SchemaKeyword, n.Path().Key("type"), "%s has the unknown type %q, so no value is accepted", n.Subject(), n.Type).
		WithRepair("use %s", cmp.Or(schema.TypeMeantBy(n.Type), prose.List(schema.Types, "or")))}
}

func mistypedEnum(n *schema.Node) []diag.Finding {
	types := []string{n.Type}
	if n.XIntOrString {
		types = []string{"integer", "string"}
	}
	for i, value := range n.Enum {
		if value == nil || !slices.Contains(schema.Types, types[0]) || slices.ContainsFunc(types, func(t string) bool { return hasType(value, t) }) {
			continue
		}
		finding := diag.Warningf(diag.EnumType, n.Path().Key("enum").Index(i),
			"%s has the type %s, so %s in its enum can never be used", n.Subject(), prose.List(types, "or"), prose.Describe(value))
		switch _, isList := value.([]any); {
		case n.Type == "array":
			finding.Repair = "to limit the items, move the enum under items"
		case n.Type == "string" && !isList:
			finding.Repair = "quote it"
		default:
			finding.Repair = "correct the value or the type"
		}
		return []diag.Finding{finding}
	}
	return nil
}

func hasType(value any, schemaType string) bool {
	switch value := value.(type) {
	case string:
		return schemaType == "string"
	case bool:
		return schemaType == "boolean"
	case int64:
		return schemaType == "integer" || schemaType == "number"
	case float64:
		return schemaType == "number" || schemaType == "integer" && value == math.Trunc(value)
	case []any:
		return schemaType == "array"
	}
	return schemaType == "object"
}

func undeclaredRequired(n *schema.Node, prunes bool) (findings []diag.Finding) {
	// Without pruning, or where unknown fields stay, requiring one is sound.
	if len(n.Required) == 0 || !prunes || n.InJunctor || n.Type != "object" || n.AdditionalProperties != nil || keepsUnknown(n) {
		return nil
	}
	for i, name := range n.Required {
		implicit := (n.Parent == nil || n.XEmbeddedResource) && slices.Contains(standardFields, name)
		if _, declared := n.Properties[name]; declared || implicit {
			continue
		}
		finding := diag.Warningf(diag.UndeclaredRequired, n.Path().Key("required").Index(i),
			"%s requires %q, which it does not declare, so the server prunes that field and then refuses the object for lacking it", n.Subject(), name)
		if similar, found := prose.Closest(name, slices.Collect(maps.Keys(n.Properties))); found {
			findings = append(findings, finding.WithRepair("did you mean %q?", similar))
		} else {
			findings = append(findings, finding.WithRepair("declare it under properties, or take it out of required"))
		}
	}
	return findings
}
