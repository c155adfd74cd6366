package jsonschema

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/generated/openapi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/publish"
)

const objectMetaName = "ObjectMeta"

// root translates the schema of a whole object.
func (t *translator) root(kind publish.Kind) *node {
	props := *kind.Schema.Root
	props.Type = "object" // it may be unsaid where unknown fields are preserved
	status, declared := props.Properties["status"]
	discardsStatus := declared && kind.Subresources.Status != nil
	if discardsStatus {
		props.Properties = maps.Clone(props.Properties)
		delete(props.Properties, "status")
		props.Required = slices.DeleteFunc(slices.Clone(props.Required), func(name string) bool { return name == "status" })
	}
	s := &schema.Node{Props: &props}
	n := t.value(s, scope{})
	if discardsStatus {
		n.Properties["status"] = t.value(child(s, &status, schema.Properties, "status"), scope{discarded: true})
	}
	n.Title = cmp.Or(n.Title, kind.Kind)
	for name, value := range map[string]string{"apiVersion": kind.APIVersion(), "kind": kind.Kind} {
		n.Properties[name] = &node{Description: typeMetaDescription(name), Type: types{"string"}, Enum: []any{value}}
	}
	meta := addMetadata(n)
	meta.Type = types{"object"}
	meta.AllOf = append(meta.AllOf, identity(kind.Namespaced))
	for _, name := range []string{"apiVersion", "kind", "metadata"} {
		n.require(name)
	}
	return n
}

// identity is what the server asks of the names of an object that it stores.
func identity(namespaced bool) *node {
	name := func(pattern string, length int64, what string) *node {
		return &node{Pattern: "^(" + pattern + ")?$", MaxLength: &length, PatternError: "String is not " + what}
	}
	given := func(field string) *node {
		return &node{Required: []string{field}, Properties: map[string]*node{field: {Type: types{"string"}, MinLength: new(int64(1))}}}
	}
	n := &node{If: given("generateName"), Else: given("name"), Properties: map[string]*node{
		"name":         name(subdomainPattern, 253, "a lower-case DNS name"),
		"generateName": name(subdomainPattern+`[-.]*`, 254, "the start of a lower-case DNS name"),
	}}
	if namespaced { // otherwise the server clears it
		n.Properties["namespace"] = name(labelPattern, 63, "a lower-case DNS label")
	}
	return n
}

// embed gives an embedded resource the fields that every object has.
func embed(n *node, s *schema.Props, in scope) {
	for _, name := range []string{"apiVersion", "kind"} {
		if n.Properties[name] == nil {
			n.Properties[name] = &node{Type: types{"string"}}
		}
		field := n.Properties[name]
		field.Description = cmp.Or(field.Description, typeMetaDescription(name))
		if !in.discarded && s.Properties[name].Default == nil {
			n.require(name)
			field.Type = types{"string"}
			field.MinLength = cmp.Or(field.MinLength, new(int64(1)))
		}
	}
	addMetadata(n)
}

// addMetadata joins ObjectMeta to whatever the CRD says about metadata.
func addMetadata(n *node) *node {
	meta := cmp.Or(n.Properties["metadata"], &node{})
	meta.Description = cmp.Or(meta.Description, objectMeta().Description)
	meta.AllOf = append(meta.AllOf, ref(objectMetaName))
	n.Properties["metadata"] = meta
	return meta
}

func typeMetaDescription(field string) string { return metav1.TypeMeta{}.SwaggerDoc()[field] }

// objectMeta is shared, and must not be changed.
var objectMeta = sync.OnceValue(func() *node {
	definitions := openapi.GetOpenAPIDefinitions(spec.MustCreateRef)
	n := fromGoType(definitions[metav1.ObjectMeta{}.OpenAPIModelName()].Schema, definitions)
	const word = `[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?`
	key := func(prefix string) *node {
		return &node{Pattern: "^(" + prefix + "/)?" + word + "$", PatternError: "Key is not a name of up to 63 characters, with an optional DNS prefix and /"}
	}
	const anyCaseLabel = `[A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?`
	n.Properties["annotations"].PropertyNames = key(anyCaseLabel + `(\.` + anyCaseLabel + `)*`)
	labels := n.Properties["labels"]
	labels.PropertyNames = key(subdomainPattern)
	labels.Others.values.Pattern = "^(" + word + ")?$"
	labels.Others.values.PatternError = "String is not a label value: up to 63 letters, digits, -, _ and ., with a letter or digit at each end"
	return n
})

// fromGoType translates the schema of a Go type, which reads null as absence.
func fromGoType(s spec.Schema, definitions map[string]common.OpenAPIDefinition) *node {
	if name := s.Ref.String(); name != "" {
		n := fromGoType(definitions[name].Schema, definitions)
		n.Description = cmp.Or(s.Description, n.Description)
		return n
	}
	n := &node{Description: s.Description, Type: slices.Clone(types(s.Type)), Required: s.Required, Properties: map[string]*node{}}
	if n.Type != nil {
		n.Type = append(n.Type, "null")
	}
	for name, field := range s.Properties {
		n.Properties[name] = fromGoType(field, definitions)
		n.Others = &others{}
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		n.Others = &others{fromGoType(*s.AdditionalProperties.Schema, definitions)}
	}
	if s.Items != nil {
		n.Items = fromGoType(*s.Items.Schema, definitions)
	}
	return n
}
