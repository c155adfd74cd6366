package suite

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/input/testsuite"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// A rule is a CEL rule of a CRD, or a validation of a policy.
type rule struct {
	doc *source.Document
	// entry leads to the rule's item in its list, and textKey from there to its text.
	entry   diag.Path
	textKey string
	// inSchema is the same from the root schema, and subject the field that the rule is written on.
	inSchema diag.Path
	subject  string

	text, message string
}

// A ruleID is the same on every release.
type ruleID struct {
	doc   source.ChunkID
	owner string
	entry string
}

func idOf(doc *source.Document, entry diag.Path) ruleID {
	return ruleID{doc.Chunk.ID(), doc.Name(), entry.String()}
}

func (r rule) relate(message string) diag.Related {
	return r.doc.Relate(r.entry.Key(r.textKey), diag.AtValue, message)
}

// rulesOf returns the rules of a version, in the order of their paths.
func rulesOf(version *crd.Version) (rules []rule) {
	schema.Walk(version.Schema.Root, func(n *schema.Node) {
		for i, r := range n.XValidations {
			inSchema := n.Path().Key(schema.Validations).Index(i)
			rules = append(rules, rule{
				doc: version.Definition.Doc, entry: version.Schema.Path.Join(inSchema), textKey: "rule",
				inSchema: inSchema, subject: n.Subject(), text: r.Rule, message: servererr.FailureText(r),
			})
		}
	})
	slices.SortFunc(rules, func(a, b rule) int { return strings.Compare(a.inSchema.String(), b.inSchema.String()) })
	return rules
}

var validationsPath = diag.Keys("spec", "validations")

func validationsOf(policy *source.Document) (rules []rule) {
	const textKey = "expression"
	value, _ := validationsPath.In(policy.Object)
	items, _ := value.([]any)
	for i, item := range items {
		rules = append(rules, rule{doc: policy, entry: validationsPath.Index(i), textKey: textKey, text: diag.Keys(textKey).Text(item)})
	}
	return rules
}

// sightings say how the rules ended in one test.
type sightings struct {
	held, failed map[ruleID]bool
	// versions has the versions that the test wrote to.
	versions map[*crd.Version]bool
}

func newSightings() sightings {
	return sightings{map[ruleID]bool{}, map[ruleID]bool{}, map[*crd.Version]bool{}}
}

func (s sightings) add(other sightings) {
	maps.Copy(s.held, other.held)
	maps.Copy(s.failed, other.failed)
	maps.Copy(s.versions, other.versions)
}

// noteValidations passes over a failure that only warns, unless the test expects a warning.
func (s sightings) noteValidations(a *check.Answer, test *testsuite.Test) {
	for _, v := range a.Validations {
		id := idOf(v.Policy, validationsPath.Index(v.Index))
		switch {
		case v.Held:
			s.held[id] = true
		case a.Refusal != nil || test.ExpectedWarning != "":
			s.failed[id] = true
		}
	}
}

// noteRules passes over a failure that ratcheting forgives, since the test would pass without that rule.
func (s sightings) noteRules(a *check.Answer) {
	if a.Version == nil {
		return
	}
	s.versions[a.Version] = true
	for _, outcome := range a.Rules {
		id := idOf(a.Version.Definition.Doc, a.Version.Schema.Path.Join(outcome.Rule))
		switch {
		case outcome.Result == celrules.Held:
			s.held[id] = true
		case outcome.Result.Refuses():
			s.failed[id] = true
		}
	}
}

// counts holds, for each rule, the number of tests in which it held and failed.
type counts struct {
	sightings
	passed, refused map[ruleID]int
}

func count(trials []*trial) counts {
	c := counts{newSightings(), map[ruleID]int{}, map[ruleID]int{}}
	for _, t := range trials {
		c.add(t.seen)
		for id := range t.seen.held {
			c.passed[id]++
		}
		for id := range t.seen.failed {
			c.refused[id]++
		}
	}
	return c
}

// coverage counts the rules of the versions that suites name or write to, and of the policies that tests reach.
func (s *Set) coverage(ctx context.Context, subjects []subject, c counts) (covered []diag.RuleCoverage, remarks []diag.Remark) {
	versions := maps.Clone(c.versions)
	definitions, _ := s.definitions(ctx)
	definitions = slices.DeleteFunc(definitions, func(d *crd.Definition) bool { return !d.HasRules() })
	if s.CountsUntested {
		for _, d := range definitions {
			for _, name := range d.Judge(s.newest().Behavior()).ServedVersions() {
				versions[s.served(d, name)] = true
			}
		}
	}
	for _, subject := range subjects {
		if version := s.served(subject.definition, subject.version); version != nil {
			versions[version] = true
		}
	}
	rules := map[ruleID]rule{}
	for version := range versions {
		for _, r := range rulesOf(version) {
			rules[idOf(r.doc, r.entry)] = r
		}
	}
	untested := slices.Concat(s.untestedVersions(versions, rules), untestedCRDs(definitions, versions))
	for _, policy := range s.Cluster.Policies() {
		validations := validationsOf(policy)
		isReached := slices.ContainsFunc(validations, func(r rule) bool { return c.held[idOf(r.doc, r.entry)] || c.failed[idOf(r.doc, r.entry)] })
		if !isReached && !s.CountsUntested {
			if len(validations) > 0 {
				untested = append(untested, "the policy "+policy.Name())
			}
			continue
		}
		for _, r := range validations {
			rules[idOf(r.doc, r.entry)] = r
		}
	}
	for id, r := range rules {
		place := r.relate("")
		covered = append(covered, diag.RuleCoverage{
			File: place.File, Position: place.Position, Owner: id.owner, Field: r.subject, Rule: r.text, Passed: c.passed[id], Failed: c.refused[id],
		})
	}
	slices.SortFunc(covered, func(a, b diag.RuleCoverage) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Field, b.Field))
	})
	if len(untested) > 0 {
		slices.Sort(untested)
		const maxNames = 10
		if untested = slices.Compact(untested); len(untested) > maxNames {
			untested = append(untested[:maxNames], prose.Count(len(untested)-maxNames, "other"))
		}
		message := fmt.Sprintf("no test reaches %s, so the coverage leaves out those rules", prose.List(untested, "or"))
		remarks = append(remarks, diag.Remark{Severity: diag.Warning, Name: "untested", Message: message})
	}
	return covered, remarks
}

// served returns a version as the newest release of the target serves it, or nil.
func (s *Set) served(definition *crd.Definition, name string) *crd.Version {
	if definition == nil {
		return nil
	}
	return definition.Served(s.newest().Behavior(), name)
}

// untestedVersions names the other versions of the tested CRDs that have rules of their own.
func (s *Set) untestedVersions(tested map[*crd.Version]bool, counted map[ruleID]rule) (names []string) {
	for version := range tested {
		for _, name := range versionNames(version.Definition) {
			if name == version.Name {
				continue
			}
			other := s.served(version.Definition, name)
			if other != nil && slices.ContainsFunc(rulesOf(other), func(r rule) bool { return counted[idOf(r.doc, r.entry)].doc == nil }) {
				names = append(names, version.Definition.Doc.Name()+" "+name)
			}
		}
	}
	return names
}

// untestedCRDs names the CRDs of which no version is tested.
func untestedCRDs(definitions []*crd.Definition, tested map[*crd.Version]bool) (names []string) {
	isTested := map[string]bool{}
	for version := range tested {
		isTested[version.Definition.Doc.Name()] = true
	}
	for _, d := range definitions {
		if !isTested[d.Doc.Name()] {
			names = append(names, d.Doc.Name())
		}
	}
	return names
}
