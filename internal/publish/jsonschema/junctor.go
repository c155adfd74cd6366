package jsonschema

import (
	"maps"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// junctors translates allOf, anyOf, oneOf and not. A loosened branch would
// tighten the last two, so then oneOf becomes anyOf, and not is left out.
func (t *translator) junctors(n *node, s *schema.Node, shape *schema.Props) {
	branches := func(keyword string, list []schema.Props) (nodes []*node, exact bool) {
		before := t.loosened
		for i := range list {
			nodes = append(nodes, t.branch(&schema.Node{Props: &list[i], Parent: s, Keyword: keyword, Index: i}, shape))
		}
		return nodes, t.loosened == before
	}
	all, _ := branches(schema.AllOf, s.AllOf)
	n.AllOf = append(n.AllOf, all...)
	if !s.XIntOrString || !onlyRepeatsIntOrString(s.AnyOf) {
		n.AnyOf, _ = branches(schema.AnyOf, s.AnyOf)
	}
	if one, exact := branches(schema.OneOf, s.OneOf); exact || exclusive(s.OneOf, shape) {
		n.OneOf = one
	} else {
		n.AllOf = append(n.AllOf, &node{AnyOf: one})
		t.losses = append(t.losses, diag.Warningf(diag.EditorLoss, s.Path().Key(schema.OneOf),
			"editors will check the oneOf of %s as an anyOf, because a check in it has no exact translation", s.Subject()))
	}
	if s.Not == nil {
		return
	}
	if not, exact := branches(schema.Not, []schema.Props{*s.Not}); exact {
		n.Not = not[0]
	} else {
		t.leaveOut(s, schema.Not, "a check in it has no exact translation")
	}
}

// exclusive reports whether an enum on a field that is always there keeps every
// two branches apart, so that loosening the rest of them makes none overlap.
func exclusive(branches []schema.Props, shape *schema.Props) bool {
	excludes := func(a, b *schema.Props) bool {
		for name, tag := range a.Properties {
			field := shape.Properties[name]
			other := b.Properties[name]
			present := !field.Nullable && (field.Default != nil || slices.Contains(shape.Required, name))
			byEnum := len(other.Enum) > 0 || other.Not != nil && len(other.Not.Enum) > 0
			if !present || !byEnum || len(tag.Enum) == 0 {
				continue
			}
			var probe translator
			probe.branch(&schema.Node{Props: &schema.Props{AllOf: []schema.Props{tag, other}}}, &field)
			if probe.loosened == 0 && !slices.ContainsFunc(tag.Enum, func(option apiextensions.JSON) bool { return passes(&other, option) }) {
				return true
			}
		}
		return false
	}
	for i := range branches {
		for j := range i {
			if !excludes(&branches[i], &branches[j]) && !excludes(&branches[j], &branches[i]) {
				return false
			}
		}
	}
	return true
}

// Only the int-or-string idiom may name types in a junctor.
func onlyRepeatsIntOrString(anyOf []schema.Props) bool {
	return len(anyOf) == 2 && anyOf[0].Type == "integer" && anyOf[1].Type == "string"
}

// branch translates a schema in a junctor, for all values but null.
func (t *translator) branch(s *schema.Node, shape *schema.Props) *node {
	n := t.checks(s, shape)
	if items := schema.ItemsOf(s.Props); items != nil {
		itemShape := schema.ItemsOf(shape)
		if itemShape == nil {
			itemShape = undeclared
		}
		n.Items = t.branch(child(s, items, schema.Items, ""), itemShape)
		if nullIsDefaulted(itemShape) {
			n.Items.admitNull(passesDefault(items, itemShape))
		} else {
			n.Items.admitNull(passesNull(items))
		}
	}
	n.Properties = map[string]*node{}
	names := slices.Concat(slices.Collect(maps.Keys(s.Properties)), s.Required)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		t.branchField(n, property(s, name), shape, slices.Contains(s.Required, name))
	}
	return n
}

// undeclared is the shape of a value that is neither dropped nor defaulted.
var undeclared = &schema.Props{Nullable: true}

func (t *translator) branchField(n *node, f *schema.Node, parentShape *schema.Props, required bool) {
	shape, _ := schema.Child(parentShape, diag.Step{Key: f.Name})
	if shape == nil {
		shape = undeclared
	}
	value := t.branch(f, shape)
	switch {
	case shape.Nullable:
		value.admitNull(passesNull(f.Props))
	case nullIsDropped(shape):
		value.admitNull(!required)
	default:
		value.admitNull(passesDefault(f.Props, shape))
	}
	if parentShape.Properties[f.Name].Default != nil {
		// The field is always there. It must be written only if its default fails.
		required = !passesDefault(f.Props, shape)
	}
	if required {
		n.require(f.Name)
	}
	n.Properties[f.Name] = value
}

// passesDefault reports whether the shape's default, with the defaults below
// it, meets the checks.
func passesDefault(checks, shape *schema.Props) bool {
	value := runtime.DeepCopyJSONValue(*shape.Default)
	if s, err := structural.NewStructural(shape); err == nil {
		defaulting.Default(value, s)
	}
	return passes(checks, value)
}

func passes(checks *schema.Props, value any) bool {
	validator, _, err := validation.NewSchemaValidator(checks)
	return err != nil || validator.Validate(value).IsValid()
}
