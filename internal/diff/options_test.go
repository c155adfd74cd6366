package diff

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

// defineIn is define for the schema of x, below any top-level field.
func defineIn(t *testing.T, top string, x any) *crd.Definition {
	t.Helper()
	text := string(testutil.Must(json.Marshal(random.CRD(specOf(x)))))
	text = strings.Replace(text, `"properties":{"spec":`, `"properties":{"`+top+`":`, 1)
	definitions, _, err := load.Inherited(t.Context(), []*source.File{source.Bytes("crd.json", []byte(text))}, diag.Strict)
	if err != nil {
		t.Fatal(err)
	}
	return definitions[0]
}

func defineYAML(t *testing.T, x string) *crd.Definition {
	t.Helper()
	return defineIn(t, "spec", testutil.Must(source.DecodeValue([]byte(x), source.YAML)))
}

func changesWith(t *testing.T, options Options, before, after *crd.Definition) []diag.Change {
	t.Helper()
	return testutil.Must(Compare(t.Context(), []*crd.Definition{before}, []*crd.Definition{after}, options)).Changes
}

func marked(changes []diag.Change) string {
	var rules []string
	for _, c := range changes {
		mark := map[diag.Impact]string{diag.Breaking: "!!", diag.Undecided: "??"}[c.Impact]
		if c.HurtsClients {
			mark = mark[1:]
		}
		rules = append(rules, mark+c.Rule)
	}
	return strings.Join(rules, " ")
}

// clientWitnessFault is witnessFault for a change that may break only clients.
func clientWitnessFault(t *testing.T, before, after *crd.Definition, c *diag.Change) string {
	if c.HurtsClients {
		before, after = after, before
	}
	return witnessFault(t, before, after, c)
}

func TestClients(t *testing.T) {
	var pairs []any
	if err := yaml.Unmarshal(testutil.Must(os.ReadFile("testdata/clients.yaml")), &pairs); err != nil {
		t.Fatal(err)
	}
	for _, entry := range pairs {
		pair := entry.(map[string]any)
		name, top := string(testutil.Must(json.Marshal(pair))), "spec"
		if pair["in"] != nil {
			top = pair["in"].(string)
		}
		before, after := defineIn(t, top, pair["old"]), defineIn(t, top, pair["new"])
		changes := changesWith(t, Options{Clients: true}, before, after)
		if got := marked(changes); got != pair["want"] {
			t.Errorf("%s\n  got %q", name, got)
		}
		for _, c := range changes {
			if fault := clientWitnessFault(t, before, after, &c); fault != "" {
				t.Errorf("%s\n  %s", name, fault)
			}
		}
	}
}

func TestNamedReleases(t *testing.T) {
	const (
		plain    = `{type: integer}`
		narrow   = `{type: integer, format: int32}`
		bounded  = `{type: integer, format: int32, maximum: 2147483647}`
		positive = `{type: integer, rules: [self > 0]}`
		minimum  = `{type: integer, minimum: 1}`
		text     = `{type: string, maxLength: 20}`
		address  = `{type: string, maxLength: 20, rules: [isIP(self)]}`
	)
	for _, c := range []struct{ releases, old, new, want, upTo string }{
		{"1.35", plain, narrow, "format-added", ""},
		{"1.34..1.36", plain, narrow, "!!format-added", ""},
		{"1.36..1.37", narrow, bounded, "maximum-added", ""},
		{"1.34..1.37", narrow, bounded, "!!maximum-added", "1.35"},
		{"1.34", narrow, bounded, "!!maximum-added", ""},
		{"1.25..1.37", positive, minimum, "minimum-added rule-removed", ""},
		{"1.22..1.37", positive, minimum, "!!minimum-added rule-removed", "1.24"},
		{"1.24", plain, positive, "", ""},
		{"1.30..1.37", text, address, "!!crd-refused", ""},
		{"1.30", address, text, "??crd-refused", ""},
		{"1.30..1.37", address, text, "crd-refused rule-removed", ""},
	} {
		options := Options{Target: testutil.Must(release.Parse(c.releases))}
		changes := changesWith(t, options, defineYAML(t, c.old), defineYAML(t, c.new))
		if got := marked(changes); got != c.want || len(changes) > 0 && changes[0].Kubernetes != c.upTo {
			t.Errorf("%+v: got %q: %+v", c, got, changes)
		}
	}
}

func TestVerdictsHoldOnNamedReleases(t *testing.T) {
	releases, counts := testutil.Must(release.Parse("1.20..1.37")), map[diag.Impact]int{}
	clientBreaks := 0
	for seed := range *seeds / 5 {
		r := random.New(seed)
		old := r.Object(1 + int(seed%2))
		changed := runtime.DeepCopyJSON(old)
		r.Mutate(changed)
		before, after, on := define(t, old), define(t, changed), random.Pick(r, releases...)
		if before == nil || after == nil || !takes(on, before) || !takes(on, after) {
			continue
		}
		fail := func(fault string) {
			t.Fatalf("seed %d on %s: %s\nold %s\nnew %s", seed, on, fault, testutil.Must(json.Marshal(old)), testutil.Must(json.Marshal(changed)))
		}
		isSafe := true
		for _, c := range changesWith(t, Options{Target: release.Target{on}, Clients: true}, before, after) {
			c.Kubernetes = on.String()
			if fault := clientWitnessFault(t, before, after, &c); fault != "" {
				fail(fault)
			}
			counts[c.Impact]++
			isSafe = isSafe && c.Impact == diag.Compatible
			if c.HurtsClients && c.Impact == diag.Breaking {
				clientBreaks++
			}
		}
		for i := 0; isSafe && i < 50; i++ {
			object := random.Widget(r.Value(old))
			if breaks(t, on, before, after, object, nil) && !hasListForString(before.Version(newest(), "v1").Schema.Root, object) {
				fail("compatible, but this breaks: " + string(testutil.Must(json.Marshal(object))))
			}
		}
	}
	t.Logf("changes: %v, of which %d break clients", counts, clientBreaks)
	if counts[diag.Compatible] == 0 || counts[diag.Breaking] == 0 || clientBreaks == 0 {
		t.Errorf("the verdicts are %v, and %d break clients", counts, clientBreaks)
	}
}

// Users' files of accepted changes hold these texts, so none of them may change.
func TestValuesThatIdentifyAChange(t *testing.T) {
	long := strings.Repeat("a", 2*longestText)
	for _, c := range []struct{ old, new, from, to string }{
		{`{type: integer, maximum: 10}`, `{type: integer, maximum: 5, exclusiveMaximum: true}`, "10", "5 (exclusive)"},
		{`{type: string}`, `{type: string, pattern: ` + long + `}`, "", long},
		{`{type: string}`, `{type: integer}`, "string", "integer"},
		{`{type: string, enum: [c, b, a]}`, `{type: string, enum: [a, d]}`, `"b", "c"`, `"d"`},
		{`{type: string}`, `{type: string, enum: [b, a]}`, "", `["a", "b"]`},
		{`{type: string, default: a}`, `{type: string, default: b}`, `"a"`, `"b"`},
		{`{type: string, nullable: true}`, `{type: string}`, "kept", "dropped"},
		{`{type: integer, rules: [self>0]}`, `{type: integer, rules: [self > 1]}`, "self>0", "self > 1"},
		{`{type: array, items: {type: string}}`, `{type: array, items: {type: string}, x-kubernetes-list-type: set}`, "", "set"},
		{
			`{type: array, items: {type: object, required: [a], properties: {a: {type: string}}}}`,
			`{type: array, items: {type: object, required: [a], properties: {a: {type: string}}}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}`,
			"", "map by a",
		},
		{`{type: string}`, `{type: string, not: {enum: [a]}}`, "", "sha256:8865ac7297257b25d9bcdc7e"},
		{
			`{type: object, x-kubernetes-preserve-unknown-fields: true}`,
			`{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string, enum: [a, b]}}}`,
			"", "sha256:2451e4ccd157b4a46e1eef60",
		},
		{
			`{type: object, x-kubernetes-preserve-unknown-fields: true}`,
			`{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string, enum: [b, a], description: new}}}`,
			"", "sha256:2451e4ccd157b4a46e1eef60",
		},
	} {
		got := changesOf(t, defineYAML(t, c.old), defineYAML(t, c.new))[0]
		if got.From != c.from || got.To != c.to {
			t.Errorf("%s: %s is from %q to %q", c.new, got.Rule, got.From, got.To)
		}
	}
}
