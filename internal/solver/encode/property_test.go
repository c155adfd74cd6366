package encode

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/resource"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func TestRuleFormulasAgreeWithCEL(t *testing.T) {
	counts := map[celrules.Result]int{}
	for seed := range uint64(testutil.Rounds(600)) {
		r := random.New(seed)
		// Collections of scalars and of objects have the most forms of rules.
		element := random.Pick(r, r.Schema(0), r.Object(1))
		spec := random.Pick(r,
			r.Object(1),
			map[string]any{"type": "array", "items": element},
			map[string]any{"type": "array", "items": element},
			map[string]any{"type": "object", "additionalProperties": element})
		r.AddConditions(spec, 3)
		text := testutil.Must(json.Marshal(random.CRD(spec)))
		accepted, _, _ := check.Definitions(t.Context(), []*source.File{source.Bytes("crd.json", text)})
		if len(accepted) == 0 {
			continue
		}
		v := accepted[0].Version(release.Newest.Behavior(), "v1")
		root := Of(v)
		for range 40 {
			object := random.Widget(r.Value(spec))
			// The rules see the object as it is stored, and the formulas are on such objects.
			if !root.FormulaWithout(Created, rulesWithin(root)...).Holds(object) {
				continue
			}
			request := resource.Request{Version: v, Doc: source.FromObject("object", object), WantRules: true, VerdictOnly: true}
			for _, outcome := range resource.Write(t.Context(), release.Newest.Behavior(), request).Rules {
				n := root
				for _, step := range outcome.Value {
					if step.IsIndex {
						n = n.Items()
					} else {
						n = n.Field(step.Key)
					}
				}
				rule := n.Rules()[outcome.Rule[len(outcome.Rule)-1].Index]
				value, _ := outcome.Value.In(object)
				counts[outcome.Result]++
				isTrue, isFalse := rule.OnCreate().Holds(value), rule.FalseOnCreate().Holds(value)
				if isTrue != (outcome.Result == celrules.Held) || isFalse != (outcome.Result == celrules.Failed) {
					t.Fatalf("seed %d: %s on %s has result %d, but true is %t and false is %t\n%s", seed, rule.Text, JSONText(value), outcome.Result, isTrue, isFalse, JSONText(spec))
				}
			}
		}
	}
	if counts[celrules.Held] == 0 || counts[celrules.Failed] == 0 {
		t.Errorf("the results are %v", counts)
	}
}

func rulesWithin(n *Node) (constraints []Constraint) {
	if n == nil || !n.IsDeclared {
		return nil
	}
	for _, c := range n.Waivable() {
		if c.Keyword == schema.Validations {
			constraints = append(constraints, c)
		}
	}
	for _, name := range n.Names() {
		constraints = append(constraints, rulesWithin(n.Field(name))...)
	}
	return append(append(constraints, rulesWithin(n.Items())...), rulesWithin(n.Others())...)
}

// The proofs about URLs rest on these facts of the parser that CEL uses.
func TestWhatIsAssumedOfURLs(t *testing.T) {
	parse := func(text string) (scheme, port string, isValid bool) {
		_, requestErr := url.ParseRequestURI(text)
		parsed, err := url.Parse(text)
		if requestErr != nil || err != nil {
			return "", "", false
		}
		return parsed.Scheme, parsed.Port(), true
	}
	valid := 0
	for seed := range uint64(testutil.Rounds(50_000)) {
		r := random.New(seed)
		text := random.Pick(r, "", "/", "hTTp://", "A+b.1://", "x:")
		for range r.IntN(5) {
			text += random.Pick(r, "a", "B", "É", ":", ":80", "/", "//", "@", "?", "#", "*", " ", "%2F", "%c3%A9", "%zZ", "[::aB]", "[fe80::1%25En0]", "[v1.A]")
		}
		scheme, port, isValid := parse(text)
		if !logic.Matches(textFunctions["getScheme"].results).Holds(scheme) || !logic.Matches(textFunctions["getPort"].results).Holds(port) {
			t.Fatalf("%q has the scheme %q and the port %q", text, scheme, port)
		}
		for _, change := range []func(string) string{strings.ToLower, strings.ToUpper} {
			if other, _, isOtherValid := parse(change(text)); other != scheme || isOtherValid != isValid {
				t.Fatalf("%q and %q differ", text, change(text))
			}
		}
		if isValid {
			valid++
		}
	}
	if valid == 0 {
		t.Error("no URL was valid")
	}
}
