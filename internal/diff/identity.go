package diff

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
)

// The functions below spell the From and To of changes. Users' files of
// accepted changes hold these texts, so another spelling makes entries stale.

// between records the values that changed.
func (c *change) between(from, to string) *change {
	c.From, c.To = from, to
	return c
}

// placeAt records the field that changed.
func (c *change) placeAt(s *location) {
	c.location, c.Field, c.FieldName = s, s.String(), s.lastName()
}

// lastName spells the location from its last named field on.
func (s *location) lastName() string {
	switch {
	case s.parent == nil:
		return ""
	case s.step == toItems:
		return s.parent.lastName() + "[*]"
	case s.step == toOthers:
		return s.parent.lastName() + ".*"
	}
	return diag.Keys(s.name).String()
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("sha256:%x", sum[:12])
}

// checkValue spells a check, which may be nil.
func checkValue(check *encode.Check) string {
	switch {
	case check == nil:
		return ""
	case schema.IsJunctor(check.Keyword):
		return digest(check.Text)
	}
	return check.Text
}

// setValue spells JSON texts whose order does not matter.
func setValue(texts []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(texts))), ", ")
}

// ruleValue spells a rule as its author did, since a parser's form of it can change with the parser.
func ruleValue(n *encode.Node, rule encode.Rule) string {
	text := strings.TrimSpace(n.XValidations[rule.Index].Rule)
	if rule.OptionalOld {
		return text + " (optionalOldSelf)"
	}
	return text
}

func defaultValue(n *encode.Node) string { return encode.JSONText(*n.Default) }

// nullValue spells what becomes of a null.
func nullValue(n *encode.Node) string {
	if n.OnNull() == encode.NullDefaulted {
		return defaultValue(n)
	}
	return [...]string{encode.NullRefused: "refused", encode.NullKept: "kept", encode.NullDropped: "dropped"}[n.OnNull()]
}

func scalePaths(scale *apiextensions.CustomResourceSubresourceScale) string {
	paths := scale.SpecReplicasPath + ", " + scale.StatusReplicasPath
	if scale.LabelSelectorPath != nil {
		paths += ", " + *scale.LabelSelectorPath
	}
	return paths
}

func conversionOf(c *internalCRD) string {
	if hasWebhook(c) {
		return string(apiextensions.WebhookConverter)
	}
	return string(apiextensions.NoneConverter)
}

// schemaDigest identifies a schema, which may be nil, whatever its documentation and the order of its lists.
func schemaDigest(root *schema.Props) string {
	if root == nil {
		return digest("")
	}
	root = root.DeepCopy()
	schema.Edit(root, func(n *schema.Node) {
		s := n.Props
		s.Description, s.Title = "", ""
		s.Example, s.ExternalDocs = nil, nil
		s.Required = slices.Sorted(slices.Values(s.Required))
		s.Enum = slices.SortedFunc(slices.Values(s.Enum), func(a, b apiextensions.JSON) int {
			return strings.Compare(encode.JSONText(a), encode.JSONText(b))
		})
		var rules apiextensions.ValidationRules
		for _, rule := range s.XValidations {
			rules = append(rules, apiextensions.ValidationRule{Rule: rule.Rule, OptionalOldSelf: rule.OptionalOldSelf})
		}
		s.XValidations = rules
	})
	// The v1 form leaves out empty keys, so a key that Kubernetes adds later changes no digest.
	var external extv1.JSONSchemaProps
	_ = extv1.Convert_apiextensions_JSONSchemaProps_To_v1_JSONSchemaProps(root, &external, nil) // JSON values always convert
	text, _ := json.Marshal(external)
	return digest(string(text))
}
