package encode

import (
	"encoding/json"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func parseYAML(t *testing.T, text string) any {
	t.Helper()
	var wrapper map[string]any
	if err := yaml.Unmarshal([]byte("value: "+text), &wrapper); err != nil {
		t.Fatal(err)
	}
	return wrapper["value"]
}

// versionWith returns a version whose spec has the keywords.
func versionWith(t *testing.T, keywords string) *crd.Version {
	t.Helper()
	spec := parseYAML(t, "{"+keywords+"}").(map[string]any)
	file := source.Bytes("crd.json", testutil.Must(json.Marshal(random.CRD(spec))))
	accepted, _, err := check.Definitions(t.Context(), []*source.File{file})
	if err != nil || len(accepted) == 0 {
		t.Fatalf("the server refuses %s: %v", keywords, err)
	}
	return accepted[0].Version(release.Newest.Behavior(), "v1")
}

func TestFormulaHoldsForStoredValues(t *testing.T) {
	const fields = "type: object, properties: {a: {type: integer}, b: {type: integer}}, "
	rule := func(text string) string { return `x-kubernetes-validations: [{rule: "` + text + `"}]` }
	for _, c := range []struct{ keywords, stored, notStored string }{
		{"type: integer, minimum: 1", "1", "0"},
		{"type: integer, minimum: 1, exclusiveMinimum: true", "2", "1"},
		{"type: number, maximum: 1.5", "1.5", "1.75"},
		{"type: number, maximum: 1.5, exclusiveMaximum: true", "1.25", "1.5"},
		{"type: integer, format: int32", "2147483647", "2147483648"},
		{"type: string, maxLength: 1", "é", "ab"},
		{"type: string, format: ipv4", "192.0.2.1", "192.0.2.256"},
		{"type: string, nullable: true", "null", "1"},
		{"x-kubernetes-int-or-string: true", "50%", "1.5"},
		{"type: array, x-kubernetes-list-type: set, items: {type: integer}", "[1, 2]", "[1, 1]"},
		{"type: object, properties: {a: {type: integer, default: 1}}", "{a: 2}", "{}"},
		{fields + "required: [a]", "{a: 1}", "{a: 1, pruned: 1}"},
		{fields + "oneOf: [{required: [a]}, {required: [b]}]", "{b: 1}", "{a: 1, b: 1}"},
		{fields + rule("self.a < self.b"), "{a: 1, b: 2}", "{a: 1}"},
		{fields + rule("self.a > 0 || has(self.b)"), "{b: 1}", "{a: 0}"},
		{fields + rule("self.?a.orValue(3) == 3"), "{}", "{a: 1}"},
		{fields + rule("[has(self.a), has(self.b)].exists_one(x, x)"), "{a: 1}", "{a: 1, b: 1}"},
		{"type: array, maxItems: 5, items: {type: integer}, " + rule("self.all(x, x % 2 == 0)"), "[2, 4]", "[2, 3]"},
		{"type: string, maxLength: 5, " + rule("self.lowerAscii() == 'ab'"), "AB", "AC"},
	} {
		formula := Of(versionWith(t, c.keywords)).Field("spec").Formula(Created)
		if !formula.Holds(parseYAML(t, c.stored)) {
			t.Errorf("%s: fails for %s", c.keywords, c.stored)
		}
		if formula.Holds(parseYAML(t, c.notStored)) {
			t.Errorf("%s: holds for %s", c.keywords, c.notStored)
		}
	}
}

func TestOnNull(t *testing.T) {
	for keywords, want := range map[string]NullHandling{
		"type: string":                            NullDropped,
		"type: string, default: a":                NullDefaulted,
		"type: string, nullable: true":            NullKept,
		"type: string, nullable: true, enum: [a]": NullRefused,
	} {
		if got := Of(versionWith(t, keywords)).Field("spec").OnNull(); got != want {
			t.Errorf("%s: got %v, want %v", keywords, got, want)
		}
	}
}

func TestInputChanged(t *testing.T) {
	old := Of(versionWith(t, "type: object, properties: {a: {type: string}}"))
	for properties, want := range map[string]bool{
		"a: {type: string, maxLength: 1}":                  false,
		"a: {x-kubernetes-int-or-string: true}":            false,
		"a: {type: string}, b: {type: string}":             false,
		"a: {type: string}, b: {type: string, default: b}": true,
		"a: {type: string, format: duration}":              true,
	} {
		upgraded := After(old, release.Newest, versionWith(t, "type: object, properties: {"+properties+"}"))
		if got := upgraded.Field("spec").InputChanged(); got != want {
			t.Errorf("%s: got %v, want %v", properties, got, want)
		}
	}
}

func TestRuleTextIgnoresSpelling(t *testing.T) {
	for rule, same := range map[string]string{
		`self.size()>0`:         `size(self) > 0`,
		`self.all(a, a == 'x')`: `self.all(b, (b == "x"))`,
	} {
		rules := &tree{expressions: map[string]*expression{}}
		if a, b := rules.parse(rule).text, rules.parse(same).text; a != b {
			t.Errorf("got %s and %s", a, b)
		}
	}
}
