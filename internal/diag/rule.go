package diag

import (
	"slices"
	"strings"
)

// A Rule is the stable name of a kind of finding.
type Rule string

// MatchesAny reports whether a name is the rule's, or ends in * and starts it.
func (r Rule) MatchesAny(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		prefix, isPrefix := strings.CutSuffix(name, "*")
		return name == string(r) || isPrefix && strings.HasPrefix(string(r), prefix)
	})
}

// A Topic groups rules in the catalogue.
type Topic string

// The topics, in the catalogue's order.
const (
	OnInput        Topic = "Reading the input"
	OnRepositories Topic = "Repositories"
	OnResources    Topic = "Resources"
	OnBuiltIn      Topic = "Built-in kinds"
	OnAdmission    Topic = "Admission"
	OnDefinitions  Topic = "CustomResourceDefinitions"
	OnSchemas      Topic = "Schemas"
	OnMishandling  Topic = "Accepted, but mishandled"
	OnMistakes     Topic = "Mistakes in an API"
	OnGo           Topic = "Go types"
	OnPublishing   Topic = "Publishing"
)

// Topics lists the topics in the catalogue's order.
var Topics = []Topic{OnInput, OnRepositories, OnResources, OnBuiltIn, OnAdmission, OnDefinitions, OnSchemas, OnMishandling, OnMistakes, OnGo, OnPublishing}

// An Entry explains a rule. Its texts may use Markdown code spans.
type Entry struct {
	Rule    Rule
	Topic   Topic
	Summary string
	Detail  string
	// Fixable says that the fix command repairs every finding of the rule.
	// For some other rules it depends on the finding.
	Fixable bool
}

var catalogue []Entry

// define is the only way to make a rule, so none can lack an explanation.
func define(topic Topic, rule Rule, summary, detail string) Rule {
	catalogue = append(catalogue, Entry{Rule: rule, Topic: topic, Summary: summary, Detail: detail})
	return rule
}

func defineFixable(topic Topic, rule Rule, summary, detail string) Rule {
	catalogue = append(catalogue, Entry{rule, topic, summary, detail, true})
	return rule
}

// Catalogue returns every rule's entry, by topic.
func Catalogue() []Entry {
	return slices.SortedStableFunc(slices.Values(catalogue), func(a, b Entry) int {
		return slices.Index(Topics, a.Topic) - slices.Index(Topics, b.Topic)
	})
}

// Lookup returns the entry of the named rule.
func Lookup(rule Rule) (Entry, bool) {
	i := slices.IndexFunc(catalogue, func(e Entry) bool { return e.Rule == rule })
	if i < 0 {
		return Entry{}, false
	}
	return catalogue[i], true
}
