package diff

import (
	"testing"

	"github.com/crdsmith/crdsmith/internal/diag"
)

func TestLocationString(t *testing.T) {
	spec := (&location{}).field("spec")
	for want, at := range map[string]*location{
		"":                   {},
		"spec":               spec,
		"spec.ports[*].name": spec.field("ports").items().field("name"),
		"spec.labels.*":      spec.field("labels").others(),
		"spec[*][*]":         spec.items().items(),
	} {
		if got := at.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEffectNamesTheNearestDifference(t *testing.T) {
	e := effect{differences: []difference{
		{path: diag.Keys("spec", "a"), was: int64(1), existed: true},
		{path: diag.Keys("spec", "b"), is: int64(2), exists: true},
		{path: diag.Keys("spec", "c"), was: int64(1), is: int64(2), existed: true, exists: true},
	}}
	for field, want := range map[string]string{
		"a": "spec.a is not stored, where it was 1",
		"b": "spec.b is stored as 2, where it was absent",
		"c": "spec.c is stored as 2, where it was 1",
	} {
		if got := e.near(diag.Keys("spec", field)).String(); got != want {
			t.Errorf("near %s: got %q, want %q", field, got, want)
		}
	}
}

func TestRuleNamesOfKeywords(t *testing.T) {
	for keyword, want := range map[string]string{
		"enum":                   "enum",
		"maxLength":              "max-length",
		"x-kubernetes-list-type": "list-type",
	} {
		if got := kebab(keyword); got != want {
			t.Errorf("%s: got %q, want %q", keyword, got, want)
		}
	}
}
