package site

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/publish/facts"
	"github.com/crdsmith/crdsmith/internal/solver/example"
)

// A frame is what every page has around its content.
type frame struct {
	Title string
	Root  string // leads from the page to the top of the site
}

type indexPage struct {
	frame
	Groups []*group
}

type kindPage struct {
	frame
	Group   *group
	Nearby  []*entry // the kinds that the page links to
	Entry   *entry
	Version version

	Names    facts.List
	About    about
	Checks   facts.Checks // on the whole object
	Fields   []field
	Example  string
	Accepted bool
}

// maxNearby keeps the size of a page from growing with its group. The index lists every kind.
const maxNearby = 40

func newKindPage(g *group, index int, v version) (kindPage, error) {
	e := g.Kinds[index]
	first := max(0, min(index-maxNearby/2, len(g.Kinds)-maxNearby))
	nearby := g.Kinds[first:min(first+maxNearby, len(g.Kinds))]
	object, refusal := example.Minimal(v.Version)
	text, err := source.EncodeYAML(object)
	root := withStandardFields(v)
	written, _ := v.Schema.Path.In(v.Definition.Doc.Object)
	var prose about
	prose.note(&root)
	return kindPage{
		frame: frame{Title: e.Name + " · " + v.APIVersion(), Root: strings.Repeat("../", strings.Count(v.Path, "/"))},
		Group: g, Nearby: nearby, Entry: e, Version: v,
		Names: namesOf(v), About: prose, Checks: facts.Of(&root, written, ""), Fields: fieldsOf(&root, written, ""),
		Example: string(text), Accepted: refusal == nil,
	}, err
}

func namesOf(v version) (names facts.List) {
	spec := v.V1.Spec
	names.Add("Scope", string(spec.Scope))
	names.Add("Plural", spec.Names.Plural)
	names.Add("Short names", spec.Names.ShortNames...)
	for _, stored := range spec.Versions {
		if stored.Storage && !stored.Served {
			names.Add("Stored as a version that is not served:", stored.Name)
		}
	}
	names.Add("Categories", spec.Names.Categories...)
	var subresources, selectable []string
	if v.Subresources.Status != nil {
		subresources = append(subresources, "status")
	}
	if v.Subresources.Scale != nil {
		subresources = append(subresources, "scale")
	}
	names.Add("Subresources", subresources...)
	for _, f := range v.Spec.SelectableFields {
		selectable = append(selectable, f.JSONPath)
	}
	names.Add("Field selectors", selectable...)
	return names
}

// withStandardFields returns the root schema with the fields that every
// object has, whether the CRD declares them or not.
func withStandardFields(v version) schema.Props {
	var root schema.Props
	if v.Schema.Root != nil {
		root = *v.Schema.Root
	}
	properties := map[string]schema.Props{"apiVersion": {}, "kind": {}, "metadata": {}}
	maps.Copy(properties, root.Properties)
	for name, value := range map[string]string{"apiVersion": v.APIVersion(), "kind": v.Kind.Kind} {
		// Their generated descriptions are the same on every page, and say less than the value.
		fixed := properties[name]
		fixed.Type = "string"
		fixed.Description = ""
		fixed.Enum = []apiextensions.JSON{value}
		properties[name] = fixed
	}
	metadata := properties["metadata"]
	metadata.Type = "object"
	metadata.Description = cmp.Or(metadata.Description, "Standard object metadata: name, labels, annotations and so on.")
	properties["metadata"] = metadata
	root.Properties = properties
	root.Required = slices.Concat(root.Required, []string{"apiVersion", "kind", "metadata"})
	return root
}
