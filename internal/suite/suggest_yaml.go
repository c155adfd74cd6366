package suite

import (
	"fmt"
	"strings"

	yaml3 "go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/input/testsuite"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/prose"
	"github.com/crdsmith/crdsmith/internal/solver/rulesearch"
)

// longestQuote bounds a rule or a message in a name or a comment.
const longestQuote = 100

// encodeSuite writes nodes, since keys in the order of the alphabet would put a test's name last.
func encodeSuite(version *crd.Version, tests []*suggestion) ([]byte, error) {
	lists := map[string][]*yaml3.Node{}
	uses := map[string]int{}
	for _, test := range tests {
		name := test.name()
		if uses[name]++; uses[name] > 1 {
			name += fmt.Sprintf(" (%d)", uses[name])
		}
		list := testsuite.OnCreate
		if test.Old != nil {
			list = testsuite.OnUpdate
		}
		lists[list] = append(lists[list], test.node(name))
	}
	all := &yaml3.Node{Kind: yaml3.MappingNode}
	for _, list := range []string{testsuite.OnCreate, testsuite.OnUpdate} {
		if lists[list] != nil {
			addEntry(all, list, &yaml3.Node{Kind: yaml3.SequenceNode, Content: lists[list]})
		}
	}
	suite := &yaml3.Node{Kind: yaml3.MappingNode}
	addEntry(suite, testsuite.CRDNameKey, source.ToNode(version.Definition.Doc.Name()))
	addEntry(suite, testsuite.VersionKey, source.ToNode(version.Name))
	addEntry(suite, testsuite.TestsKey, all)
	return source.EncodeNode(suite)
}

func addEntry(mapping *yaml3.Node, key string, value *yaml3.Node) {
	mapping.Content = append(mapping.Content, source.ToNode(key), value)
}

func (s *suggestion) name() string {
	r := s.rules[0]
	return fmt.Sprintf("%s %s: %s", prose.Printable(r.subject), goalVerbs[s.goal], oneLine(r.label))
}

func (s *suggestion) node(name string) *yaml3.Node {
	var comments []string
	for _, r := range s.rules[1:] {
		comments = append(comments, "# Also the test that "+oneLine(r.subject)+" passes: "+oneLine(r.label))
	}
	for _, f := range s.OtherErrors {
		comments = append(comments, "# Also refused: "+oneLine(f.Message))
	}
	test := &yaml3.Node{Kind: yaml3.MappingNode, HeadComment: strings.Join(comments, "\n")}
	addEntry(test, testsuite.NameKey, source.ToNode(name))
	if s.Old == nil {
		addEntry(test, testsuite.InitialKey, source.ToNode(s.Object))
	} else {
		addEntry(test, testsuite.InitialKey, source.ToNode(s.Old))
		addEntry(test, testsuite.UpdatedKey, source.ToNode(s.Object))
	}
	switch {
	case s.goal == rulesearch.Hold:
	case s.IsStatusWrite:
		addEntry(test, testsuite.ExpectedStatusErrorKey, source.ToNode(s.Refusal))
	default:
		addEntry(test, testsuite.ExpectedErrorKey, source.ToNode(s.Refusal))
	}
	return test
}

func oneLine(text string) string {
	return prose.Printable(prose.Shorten(strings.Join(strings.Fields(text), " "), longestQuote))
}
