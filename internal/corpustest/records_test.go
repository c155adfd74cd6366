package corpustest

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// A place is a document's file, relative to the corpus, and its number there.
type place struct {
	file     string
	document int
}

// These end in a block scalar with no final line break. They were recorded by posting their
// text, but kubectl ends every line with a break before it parses, and so does crdsmith.
var recordedWithoutKubectl = []place{
	{"karpenter/resources/v1-al2-kubelet-log-query.yaml", 1},
	{"karpenter/resources/v1-windows-custom-userdata.yaml", 1},
}

// TestRecords checks that --stored gives the object that a real server stored,
// and that each field that the server calls unknown is reported at its own key.
func TestRecords(t *testing.T) {
	storedObjects, unknownFields := 0, 0
	forEachProject(t, corpus(t, "."), func(t *testing.T, project string) {
		results := map[place]result{}
		for _, r := range check(t, "--kubernetes", "1.34", "--stored", "--crds", filepath.Join(project, "crds"),
			filepath.Join(project, "mutants.yaml"), filepath.Join(project, "resources")) {
			results[place{r.File, r.Document}] = r
		}
		documents := documentCache{}
		for _, want := range resourceRecords(t, project) {
			path := filepath.Join(project, want.File)
			got := results[place{path, want.Document}]
			where := place{filepath.Base(project) + "/" + want.File, want.Document}
			if want.Stored != nil && !slices.Contains(recordedWithoutKubectl, where) {
				storedObjects++
				delete(got.Stored, "metadata")
				delete(want.Stored, "metadata")
				if !reflect.DeepEqual(got.Stored, want.Stored) {
					t.Errorf("%v is stored as\n%s\nwant\n%s", where, encode(t, got.Stored), encode(t, want.Stored))
				}
			}
			for _, cause := range want.Causes {
				if cause.Reason != "UnknownField" {
					continue
				}
				unknownFields++
				if !reportsAtKey(got, cause.Field, documents.get(t, path, want.Document)) {
					t.Errorf("%v: %s is not reported at its key: %v", where, cause.Field, got.Findings)
				}
			}
		}
	})
	t.Logf("compared %d stored objects and %d unknown fields", storedObjects, unknownFields)
	if storedObjects == 0 || unknownFields == 0 {
		t.Error("the records hold nothing to compare")
	}
}

func reportsAtKey(r result, field string, doc document) bool {
	keys := keyPositions(doc.root, "")
	for _, finding := range r.Findings {
		inDocument := fieldPosition{field, finding.Line - doc.linesBefore, finding.Column}
		if finding.Rule == "unknown-field" && finding.Field == field && slices.Contains(keys, inDocument) {
			return true
		}
	}
	return false
}

// keyPositions lists the keys below node, spelt as the server spells them.
func keyPositions(node *yaml.Node, prefix string) []fieldPosition {
	var keys []fieldPosition
	switch node.Kind {
	case yaml.AliasNode:
		return keyPositions(node.Alias, prefix)
	case yaml.SequenceNode:
		for i, item := range node.Content {
			keys = append(keys, keyPositions(item, fmt.Sprintf("%s[%d]", prefix, i))...)
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			key, value := pair[0], pair[1]
			field := strings.TrimPrefix(prefix+"."+key.Value, ".")
			keys = append(keys, fieldPosition{field, key.Line, key.Column})
			keys = append(keys, keyPositions(value, field)...)
		}
	}
	return keys
}
