package rulesearch

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/resource"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

const enoughSteps = 3_000_000

// compile returns nil if the server would refuse the CRD.
func compile(t *testing.T, definition map[string]any) *crd.Version {
	t.Helper()
	file := source.Bytes("crd.json", testutil.Must(json.Marshal(definition)))
	accepted, _, err := check.Definitions(t.Context(), []*source.File{file})
	if err != nil || len(accepted) == 0 {
		return nil
	}
	return accepted[0].Version(release.Newest.Behavior(), "v1")
}

// searchOf takes the schema of spec, in which "rules" is short for x-kubernetes-validations.
func searchOf(t *testing.T, text string) *Search {
	t.Helper()
	var spec map[string]any
	if err := yaml.Unmarshal([]byte("{"+text+"}"), &spec); err != nil {
		t.Fatal(err)
	}
	for _, node := range random.Nodes(spec) {
		if rules, isShort := node["rules"].([]any); isShort {
			for i, rule := range rules {
				if _, isText := rule.(string); isText {
					rules[i] = map[string]any{"rule": rule}
				}
			}
			node["x-kubernetes-validations"] = rules
			delete(node, "rules")
		}
	}
	v := compile(t, random.CRD(spec))
	if v == nil {
		t.Fatalf("the server refuses %s", text)
	}
	return New(release.Newest, v, enoughSteps)
}

func describe(a Answer) string {
	text := map[Proof]string{NeverInValidObject: "never if valid: ", Never: "never: "}[a.Proof]
	e := a.Example
	if e == nil {
		return text + "none"
	}
	if e.Old != nil {
		text += encode.JSONText(e.Old["spec"]) + " to "
	}
	text += encode.JSONText(e.Object["spec"])
	if len(e.OtherErrors) > 0 {
		text += fmt.Sprintf(" and %d more", len(e.OtherErrors))
	}
	return text
}

func TestAnswersForTheFirstRule(t *testing.T) {
	const (
		word   = "{type: string, maxLength: 9}"
		ab     = "type: object, properties: {a: " + word + ", b: " + word + "}, "
		byName = "type: array, maxItems: 9, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], "
		named  = "type: object, required: [name], properties: {name: " + word + ", size: {type: integer}}"
	)
	for _, c := range []struct{ spec, holds, fails string }{
		{`type: integer, rules: [self > 3]`, `4`, `1`},
		{ab + `rules: ["has(self.a) == has(self.b)"]`, `{}`, `{"a":"example"}`},
		{ab + `rules: ["self.a != 'x'"]`, `{"a":"example"}`, `{"a":"x"}`},
		{ab + `rules: ["self.a.size() >= 0"]`, `{"a":"example"}`, `{}`},
		{`type: integer, rules: [self < 5, self > 6 || self < 5]`, `1`, `7`},
		{`type: object, maxProperties: 9, additionalProperties: ` + word + `, rules: ["self.all(k, k != 'a/b')"]`, `{}`, `{"a/b":"example"}`},
		{`type: array, maxItems: 9, items: ` + word + `, rules: ["self.filter(x, x == 'a').size() <= 2"]`, `[]`, `["a","a","a"]`},
		{`type: string, maxLength: 99, rules: ["url(self).getScheme() != 'oci'"]`, `"https://example.com/"`, `"oci://example.com/"`},

		{`type: string, enum: [a, b], rules: ["self != 'c'"]`, `"a"`, `never: none`},
		{`type: string, maxLength: 3, rules: ["size(self) > 3"]`, `never: none`, `"exa"`},
		{`type: integer, minimum: 5, rules: [self > 3]`, `5`, `never if valid: 1 and 1 more`},
		{`type: integer, rules: [self > 3, self > 5, self != 1]`, `6`, `never if valid: 2 and 1 more`},
		{`type: integer, maximum: 2, rules: [self > 3]`, `never if valid: none`, `1`},
		{`type: integer, rules: [self - self == 0]`, `1`, `none`},
		{byName + `items: {` + named + `}, rules: ["self.all(x, self.exists_one(y, x.name == y.name))"]`,
			`[]`, `never if valid: [{"name":"example"},{"name":"example"}] and 1 more`},

		{`type: boolean, rules: [self == oldSelf]`, `false to false`, `false to true`},
		{`type: string, enum: [a], rules: ["self == 'a' || oldSelf == 'b'"]`, `"a" to "a"`, `never: none`},
		{byName + `items: {` + named + `, rules: ["!has(oldSelf.size) || has(self.size)"]}`,
			`[{"name":"example"}] to [{"name":"example"}]`, `[{"name":"example","size":1}] to [{"name":"example"}]`},
		{`type: integer, rules: [{rule: "oldSelf.hasValue() || self < 5", optionalOldSelf: true}]`, `1`, `5`},
		{ab + `rules: ["has(self.a) == has(oldSelf.a)", self == oldSelf]`, `{} to {}`, `never if valid: {} to {"a":"example"} and 1 more`},
	} {
		s := searchOf(t, c.spec)
		for goal, want := range []string{Hold: c.holds, Fail: c.fails} {
			answer := s.Find(t.Context(), s.Rules()[0], Goal(goal))
			if got := describe(answer); got != want {
				t.Errorf("%s\n  goal %d: got %s, want %s", c.spec, goal, got, want)
			}
			if proof := s.Prove(t.Context(), s.Rules()[0], Goal(goal)); proof != answer.Proof {
				t.Errorf("%s\n  goal %d: Prove gives %d, and Find %d", c.spec, goal, proof, answer.Proof)
			}
		}
	}
}

func TestRefusalIsTheRulesOwnText(t *testing.T) {
	for rule, want := range map[string]string{
		`{rule: self.a > 3}`: "failed rule: self.a > 3",
		`{rule: self.a > 3, message: too small, fieldPath: .a}`:        "too small",
		`{rule: self.a > 3, messageExpression: "'too' + ' small'"}`:    "too small",
		`{rule: self.a > 3, message: x, reason: FieldValueDuplicate}`:  "Duplicate value",
		`{rule: self.a > 3 || self.a <= 3, message: a must be a size}`: "no such key: a evaluating rule: a must be a size",
	} {
		s := searchOf(t, "type: object, properties: {a: {type: integer}}, rules: ["+rule+"]")
		if got := s.Find(t.Context(), s.Rules()[0], Fail).Example.Refusal; got != want {
			t.Errorf("%s: got %q, want %q", rule, got, want)
		}
	}
}

func TestSearchEnds(t *testing.T) {
	s := searchOf(t, "type: integer, rules: [self > 3]")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if a := s.Find(cancelled, s.Rules()[0], Hold); !a.IsCutShort || a.Example != nil {
		t.Errorf("after a cancellation: %+v", a)
	}
	s.stepsOfWrites = enoughSteps
	if a := s.Find(t.Context(), s.Rules()[0], Hold); !a.IsCutShort || a.Example != nil {
		t.Errorf("without steps: %+v", a)
	}
}

// contradicts reports whether a write shows the outcome that a proof rules out.
func contradicts(outcome resource.Outcome, rule Rule, goal Goal, proof Proof) bool {
	count := 0
	for _, o := range outcome.Rules {
		if slices.Equal(o.Rule, rule.At) && (goal == Hold && o.Result == celrules.Held || goal == Fail && o.Result.Refuses()) {
			count++
		}
	}
	errors := len(errorsOf(outcome))
	if goal == Fail {
		errors -= count
	}
	return count > 0 && (proof == Never || proof == NeverInValidObject && errors == 0)
}

// hasListForString finds the one kind of value that proofs leave out by design.
func hasListForString(n *encode.Node, value any) bool {
	switch value := value.(type) {
	case []any:
		return n != nil && (n.Type == "string" || slices.ContainsFunc(value, func(item any) bool { return hasListForString(n.Items(), item) }))
	case map[string]any:
		for name, child := range value {
			if hasListForString(n.Field(name), child) {
				return true
			}
		}
	}
	return false
}

func TestNoObjectContradictsAProof(t *testing.T) {
	answers, proofs, open := 0, 0, 0
	for seed := range uint64(testutil.Rounds(300)) {
		r := random.New(seed)
		spec := r.Object(1 + int(seed%2))
		r.AddConditions(spec, 3)
		v := compile(t, random.CRD(spec))
		if v == nil {
			continue
		}
		s, again := New(release.Newest, v, enoughSteps), New(release.Newest, v, enoughSteps)
		var outcomes []resource.Outcome
		var stored map[string]any
		for range 60 {
			object := random.Widget(r.Value(spec))
			if hasListForString(s.root.node, object) {
				continue
			}
			for _, old := range []map[string]any{stored, nil} {
				request := s.request(object, old)
				request.Strictness = diag.Ignore
				outcome := resource.Write(t.Context(), s.behavior, request)
				outcome.Findings = errorsOf(outcome)
				outcomes = append(outcomes, outcome)
				if outcome.Stored != nil {
					stored = outcome.Stored
				}
			}
		}
		for i, rule := range s.Rules() {
			for _, goal := range []Goal{Hold, Fail} {
				a := s.Find(t.Context(), rule, goal)
				answers++
				if a.Proof != NoProof {
					proofs++
				} else if a.Example == nil {
					open++
				}
				if slices.ContainsFunc(outcomes, func(o resource.Outcome) bool { return contradicts(o, rule, goal, a.Proof) }) {
					t.Fatalf("seed %d: proof %d for goal %d of %s is wrong\n%s", seed, a.Proof, goal, rule.Rule, encode.JSONText(spec))
				}
				if seed%4 == 0 && describe(a) != describe(again.Find(t.Context(), again.Rules()[i], goal)) {
					t.Fatalf("seed %d: a second search gives another answer for %s", seed, rule.Rule)
				}
			}
		}
	}
	t.Logf("%d answers, %d with a proof, %d with neither a proof nor an example", answers, proofs, open)
	if proofs == 0 || open > answers/8 {
		t.Error("too few answers are decided")
	}
}
