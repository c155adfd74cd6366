package cost_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/cost"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

type object = map[string]any

// Each rule compiles on all releases from 1.27 on.
var rules = []string{
	"self.text.matches('^[a-z]+$')",
	"self.text == 'a literal that is rather long'",
	"self.text.contains(self.choice)",
	"self.text.split(',').size() < 5",
	"self.words.all(w, w.contains(self.text))",
	"self.words.all(a, self.words.exists_one(b, a == b))",
	"self.words.map(w, w.size()).size() > 0",
	"self.text in self.words",
	"self.words[0].lowerAscii() != self.text",
	"self.labels.all(k, self.labels[k].matches('^a+$'))",
	"self.data == self.data",
	"self.port.matches('^[0-9]+%$')",
	"self.dotted__dot__name.contains('ab')",
	"self.inner.metadata.name.matches('^[a-z]+$')",
	"self.inner.kind.contains('ab')",
	"has(self.text)",
}

// bounded gives most schemas a bound.
func bounded(r random.Rand, keyword string, schema object) object {
	if !r.OneIn(4) {
		schema[keyword] = random.Pick[int64](r, 3, 10, 64, 300, 5000)
	}
	return schema
}

func randomCRD(r random.Rand) object {
	text := func() object { return bounded(r, "maxLength", object{"type": "string"}) }
	inner := object{"type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true}
	names := object{"type": "object", "properties": object{"name": text(), "generateName": text()}}
	inner["properties"] = object{"metadata": names}
	if r.OneIn(2) {
		inner["properties"] = object{"metadata": names, "apiVersion": text(), "kind": text()}
	}
	var validations []any
	// Many copies of a rule reach the total before any reaches its own limit.
	copies := random.Pick(r, 1, 1, 12)
	for range 1 + r.IntN(2) {
		rule := object{"rule": random.Pick(r, rules...)}
		if r.OneIn(4) {
			rule["messageExpression"] = "self.words.exists(w, w.contains('ab')) ? 'a' : 'b'"
		}
		validations = append(validations, slices.Repeat([]any{rule}, copies)...)
	}
	node := object{"type": "object", "x-kubernetes-validations": validations, "properties": object{
		"text":        text(),
		"dotted.name": text(),
		"choice":      object{"type": "string", "enum": []any{"one", "three"}},
		"data":        bounded(r, "maxLength", object{"type": "string", "format": "byte"}),
		"port":        bounded(r, "maxLength", object{"x-kubernetes-int-or-string": true}),
		"words":       bounded(r, "maxItems", object{"type": "array", "items": text()}),
		"labels":      bounded(r, "maxProperties", object{"type": "object", "additionalProperties": text()}),
		"inner":       inner,
	}}
	for range r.IntN(3) {
		if r.OneIn(3) {
			node = bounded(r, "maxProperties", object{"type": "object", "additionalProperties": node})
		} else {
			node = bounded(r, "maxItems", object{"type": "array", "items": node})
		}
	}
	return random.CRD(node)
}

func fileOf(definition object) *source.File {
	return source.Bytes("crd.json", testutil.Must(json.Marshal(definition)))
}

// isAccepted asks the write path of CRDs on each release.
func isAccepted(definition object, target release.Target) bool {
	for chunk := range fileOf(definition).Chunks() {
		d := &crd.Definition{Doc: chunk.Decode()[0]}
		return !slices.ContainsFunc(target, func(r release.Release) bool { return d.Judge(r.Behavior()).Refusal() != nil })
	}
	return false
}

// with returns a copy of a CRD in which a bound has the value, or nil if its field is not declared.
func with(definition object, bound *diag.CostBound, value int64) object {
	changed := runtime.DeepCopyJSON(definition)
	node, isDeclared := bound.Path.In(changed)
	if !isDeclared {
		return nil
	}
	node.(object)[bound.Keyword] = value
	return changed
}

// isOnlyCause reports whether the bound multiplies each expression that is over its limit.
func isOnlyCause(v *diag.VersionCost, bound *diag.CostBound) bool {
	return !slices.ContainsFunc(v.Expressions, func(e diag.ExpressionCost) bool {
		return e.IsOver() && !slices.ContainsFunc(e.Factors, func(f diag.CostFactor) bool { return f.CostBound == bound })
	})
}

func TestWritePathAgrees(t *testing.T) {
	seen := map[string]int{}
	for seed := range testutil.Rounds(60) {
		r := random.New(uint64(seed))
		definition := randomCRD(r)
		target := testutil.Must(release.Parse(random.Pick(r, "1.27", "1.29", "1.30", "1.32", "1.33", "1.34", "1.37", "1.28..1.30", "1.36..1.37")))
		costs := testutil.Must(cost.Estimate(t.Context(), []*source.File{fileOf(definition)}, target))
		if len(costs.Faults) > 0 || len(costs.Versions) != 1 {
			t.Fatalf("seed %d: not priced: %+v", seed, costs)
		}
		expect := func(what string, changed object, want diag.Verdict) {
			if changed != nil && isAccepted(changed, target) != (want == diag.Accepted) {
				t.Errorf("seed %d on %s: with %s, the CRD must be %s:\n%s", seed, target, what, want, testutil.Must(json.Marshal(changed)))
			}
		}
		v := &costs.Versions[0]
		expect("no change", definition, map[bool]diag.Verdict{false: diag.Accepted, true: diag.Rejected}[v.IsOverLimit()])

		for i := range v.Bounds {
			bound := &v.Bounds[i]
			try := func(value int64, want diag.Verdict) {
				expect(fmt.Sprint(bound.Field, " at ", value), with(definition, bound, value), want)
			}
			switch {
			case !isOnlyCause(v, bound):
			case bound.Largest == diag.NoneFits:
				seen["no value"]++
				try(0, diag.Rejected)
			case bound.Largest == diag.AnyFits:
				seen["any value"]++
				try(1<<40, diag.Accepted)
			default:
				seen[bound.Keyword]++
				if bound.LimitedBy == nil {
					seen["the total"]++
				}
				try(int64(bound.Largest), diag.Accepted)
				try(int64(bound.Largest)+1, diag.Rejected)
			}
		}

		needsRewriting := slices.ContainsFunc(v.Expressions, func(e diag.ExpressionCost) bool { return e.Repair != "" })
		if v.IsOverLimit() && !needsRewriting {
			seen["a proposal"]++
			for _, p := range v.Proposal {
				definition = with(definition, p.CostBound, p.Proposed)
			}
			expect("the proposal", definition, diag.Accepted)
		}
	}
	t.Log(seen)
	for _, outcome := range []string{"no value", "any value", "the total", "a proposal", crd.MaxItems, crd.MaxProperties, crd.MaxLength} {
		if seen[outcome] == 0 && !testing.Short() {
			t.Errorf("no round had %s", outcome)
		}
	}
}
