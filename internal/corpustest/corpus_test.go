package corpustest

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

const crdKind = "CustomResourceDefinition"

// An object is a JSON object.
type object = map[string]any

// corpus returns a path in the corpus, or skips the test if there is none.
func corpus(t *testing.T, path string) string {
	t.Helper()
	shared := os.Getenv("CRDSMITH_SHARED")
	if shared == "" {
		t.Skip("CRDSMITH_SHARED is not set")
	}
	return filepath.Join(shared, "corpus", path)
}

// glob fails if nothing matches, so that no test passes on an empty corpus.
func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	must(t, err)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return paths
}

// forEachProject runs a subtest for each folder in parent that has crds/.
func forEachProject(t *testing.T, parent string, test func(t *testing.T, project string)) {
	t.Helper()
	for _, crds := range glob(t, filepath.Join(parent, "*", "crds")) {
		project := filepath.Dir(crds)
		t.Run(filepath.Base(project), func(t *testing.T) { test(t, project) })
	}
}

// A record is a real server's answer for one document.
type record struct {
	File     string
	Document int
	Kind     string
	Verdict  string
	Stored   object
	Causes   []struct{ Field, Reason, Message string }
}

// resourceRecords returns the answers of a 1.34 server for all but the CRDs.
func resourceRecords(t *testing.T, project string) []record {
	t.Helper()
	var records []record
	for line := range bytes.Lines(readFile(t, filepath.Join(project, "expected-1.34.jsonl"))) {
		if r := decode[record](t, line); r.Kind != crdKind {
			records = append(records, r)
		}
	}
	return records
}

// A document keeps its text, so that the program under test does its own parsing.
type document struct {
	text string
	root *yaml.Node // its lines count from the start of text
	// linesBefore is the number of lines in the file before text.
	linesBefore int
}

var separator = regexp.MustCompile(`^---(\s|$)`)

// readDocuments returns the objects of a file, numbered as the records number them.
func readDocuments(t *testing.T, path string) []document {
	t.Helper()
	parts := []document{{}}
	lineNumber := 0
	var text strings.Builder
	for line := range strings.Lines(string(readFile(t, path))) {
		lineNumber++
		if separator.MatchString(line) {
			text.Reset()
			parts = append(parts, document{linesBefore: lineNumber})
			continue
		}
		// kubectl ends every line with a break.
		text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		parts[len(parts)-1].text = text.String()
	}
	var documents []document
	for _, part := range parts {
		var tree yaml.Node
		must(t, yaml.Unmarshal([]byte(part.text), &tree))
		if len(tree.Content) > 0 && tree.Content[0].Kind == yaml.MappingNode {
			part.root = tree.Content[0]
			documents = append(documents, part)
		}
	}
	return documents
}

// A documentCache reads each file once.
type documentCache map[string][]document

func (c documentCache) get(t *testing.T, path string, index int) document {
	t.Helper()
	if c[path] == nil {
		c[path] = readDocuments(t, path)
	}
	return c[path][index]
}

// projectCRDs returns the documents in a project's crds/.
func projectCRDs(t *testing.T, project string) []document {
	t.Helper()
	var crds []document
	for _, path := range glob(t, filepath.Join(project, "crds", "*")) {
		crds = append(crds, readDocuments(t, path)...)
	}
	return crds
}

// at returns the node at a path of keys, or an empty node.
func at(node *yaml.Node, keys ...string) *yaml.Node {
	if len(keys) == 0 {
		return node
	}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == keys[0] {
			return at(node.Content[i+1], keys[1:]...)
		}
	}
	return &yaml.Node{}
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return text
}

func writeTemp(t *testing.T, name string, text []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, text, 0o600))
	return path
}

func decode[T any](t *testing.T, text []byte) T {
	t.Helper()
	var value T
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("%v in %.300s", err, text)
	}
	return value
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
