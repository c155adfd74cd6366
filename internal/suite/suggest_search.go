package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/input/testsuite"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/prose"
	"github.com/crdsmith/crdsmith/internal/solver/rulesearch"
)

// maxVersionSteps bounds the search for all rules of a version.
const maxVersionSteps = 3_000_000

// A draft collects the suggested tests of one version.
type draft struct {
	set     *Set
	version *crd.Version
	// before is what the suites see, and seen what the suggested tests do.
	before, seen sightings

	tests   []*suggestion
	remarks []diag.Related
	crash   error
}

// A suggestion is one test.
type suggestion struct {
	rulesearch.Example
	goal rulesearch.Goal
	// rules has more than one if the same object is the smallest that passes each.
	rules []labelledRule
}

// A labelledRule has the words for a test's name: its message or, without one, its text.
type labelledRule struct {
	rule
	label string
}

var goalVerbs = map[rulesearch.Goal]string{rulesearch.Hold: "passes", rulesearch.Fail: "breaks"}

func (d *draft) fill(ctx context.Context) {
	defer func() {
		if cause := recover(); cause != nil {
			d.crash = fmt.Errorf("%v", cause)
		}
	}()
	byPath := map[string]rule{}
	for _, r := range rulesOf(d.version) {
		byPath[r.inSchema.String()] = r
	}
	search := rulesearch.New(d.set.newest(), d.version, maxVersionSteps)
	for _, searched := range search.Rules() {
		r := labelledRule{byPath[searched.At.String()], cmp.Or(searched.Message, searched.Rule)}
		id := idOf(r.doc, r.entry)
		if !d.before.held[id] {
			d.add(ctx, r, rulesearch.Hold, search.Find(ctx, searched, rulesearch.Hold))
		}
		if !d.before.failed[id] {
			d.add(ctx, r, rulesearch.Fail, search.Find(ctx, searched, rulesearch.Fail))
		}
	}
}

func (d *draft) add(ctx context.Context, r labelledRule, goal rulesearch.Goal, answer rulesearch.Answer) {
	if remark := remarkOn(goal, answer); remark != "" {
		d.remarks = append(d.remarks, r.relate(remark))
	}
	if answer.Example == nil {
		return
	}
	test := &suggestion{Example: *answer.Example, goal: goal, rules: []labelledRule{r}}
	test.Old, test.Object = d.shortened(test.Old), d.shortened(test.Object)
	if err := d.confirm(ctx, test); err != nil {
		d.remarks = append(d.remarks, r.relate(fmt.Sprintf("the test that %s this rule is left out: %v", goalVerbs[goal], err)))
		return
	}
	i := slices.IndexFunc(d.tests, func(other *suggestion) bool {
		return goal == rulesearch.Hold && reflect.DeepEqual(other.Example, test.Example)
	})
	if i < 0 {
		d.tests = append(d.tests, test)
	} else {
		d.tests[i].rules = append(d.tests[i].rules, r)
	}
}

// remarkOn says what keeps an answer from being an object with that outcome alone, or returns "".
func remarkOn(goal rulesearch.Goal, answer rulesearch.Answer) string {
	toHold := goal == rulesearch.Hold
	switch {
	case answer.Proof == rulesearch.Never && toHold:
		return "this rule can never hold"
	case answer.Proof == rulesearch.Never:
		return "this rule can never fail"
	case answer.Proof == rulesearch.NeverInValidObject && toHold:
		return "this rule can never hold in an object that passes the other checks"
	case answer.Proof == rulesearch.NeverInValidObject:
		return "this rule can never fail alone: another check refuses all that it refuses"
	case answer.IsCutShort:
		return "the search ran out of steps before it found an object that " + goalVerbs[goal] + " this rule; run it again with the new tests among the paths"
	case answer.Example == nil:
		return "found no object that " + goalVerbs[goal] + " this rule, and no proof that there is none"
	case len(answer.Example.OtherErrors) > 0:
		return "found no object that breaks this rule alone, so its test fails other checks too"
	}
	return ""
}

// shortened leaves out what the runner fills in. The name stays wherever a check may
// read it, because a server would generate another one each time.
func (d *draft) shortened(object map[string]any) map[string]any {
	object = maps.Clone(object)
	delete(object, "apiVersion")
	delete(object, "kind")
	root := d.version.Schema.Root
	metadata, _ := object["metadata"].(map[string]any)
	declared := root.Properties["metadata"]
	if len(metadata) == 1 && len(root.XValidations)+len(declared.Properties)+len(declared.XValidations) == 0 {
		delete(object, "metadata")
	}
	return object
}

// confirm runs a test from its text, as the user will: on all releases of the target, and with the policies.
func (d *draft) confirm(ctx context.Context, test *suggestion) error {
	text, err := encodeSuite(d.version, []*suggestion{test})
	if err != nil {
		return err
	}
	read := onlyTestIn(text)
	if read == nil {
		return errors.New("its text cannot be read back")
	}
	t := &trial{set: d.set, Test: read, subject: subject{definition: d.version.Definition, version: d.version.Name}}
	t.run(ctx)
	if len(t.failures) > 0 {
		return errorOf(t.failures[0])
	}
	seen, r := t.seen.held, test.rules[0]
	if test.goal == rulesearch.Fail {
		seen = t.seen.failed
	}
	if !seen[idOf(r.doc, r.entry)] {
		return errors.New("in this cluster it does not give the rule that outcome")
	}
	d.seen.add(t.seen)
	return nil
}

// onlyTestIn returns nil if the text is not a suite of one test.
func onlyTestIn(text []byte) *testsuite.Test {
	for chunk, err := range source.Bytes("suggested tests", text).Chunks() {
		if err != nil {
			break
		}
		if docs := chunk.Decode(); len(docs) == 1 && testsuite.Is(docs[0]) {
			if tests := testsuite.Read(docs[0]).Tests; len(tests) == 1 {
				return tests[0]
			}
		}
	}
	return nil
}

func errorOf(failure diag.TestFailure) error {
	const longestAnswer = 300
	text := failure.Message
	if failure.Releases != nil {
		text = "on " + release.Span(failure.Releases) + ", " + text
	}
	if failure.Server != "" {
		text += ": " + prose.Shorten(failure.Server, longestAnswer)
	}
	return errors.New(text)
}
