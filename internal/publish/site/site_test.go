package site

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/publish"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

const (
	markup     = `</script><img src=x> "é' &amp;`
	widgetPage = "kinds/example.com/widget_v1.html"
)

func object(properties map[string]any) map[string]any {
	return map[string]any{"type": "object", "properties": properties}
}

// awkward has markup wherever a schema holds text, and names whose paths read alike.
func awkward(t *testing.T) *source.File {
	t.Helper()
	text := map[string]any{"type": "string"}
	spec := object(map[string]any{
		markup: map[string]any{"type": "string", "description": markup, "default": markup, "enum": []any{markup}, "pattern": markup},
		"a":    map[string]any{"type": "array", "items": object(map[string]any{"b": object(map[string]any{"needle": text})})},
		"a.b":  text, "a~2Eb": text, "": text,
	})
	spec["required"] = []any{markup}
	spec["x-kubernetes-validations"] = []any{map[string]any{"rule": "'<img>' != ''", "message": markup}}
	data, err := json.Marshal(random.CRD(spec))
	if err != nil {
		t.Fatal(err)
	}
	return source.Bytes("crd.json", data)
}

func build(t *testing.T, files ...*source.File) map[string][]byte {
	t.Helper()
	definitions, rejected, err := check.Definitions(t.Context(), files)
	if err != nil || len(rejected) > 0 {
		t.Fatal(err, rejected)
	}
	kinds, _, err := publish.Kinds(definitions)
	if err != nil {
		t.Fatal(err)
	}
	output, err := Build(kinds)
	if err != nil {
		t.Fatal(err)
	}
	return output.Files
}

func backup() *source.File { return &source.File{Name: "../../../examples/backup/crd.yaml"} }

func TestTextStaysText(t *testing.T) {
	files := build(t, awkward(t))
	for name, content := range files {
		if strings.Contains(string(content), "<img") {
			t.Errorf("%s holds the CRD's markup", name)
		}
	}
	if !strings.Contains(string(files[widgetPage]), `<p class="text" dir="auto">&lt;/script&gt;&lt;img`) {
		t.Error("the description is missing")
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	files := build(t, awkward(t), backup())
	links := regexp.MustCompile(`(?:href|src)="([^"#]*)#?([^"]*)"`)
	for _, name := range []string{"index.html", widgetPage, "kinds/example.com/backup_v1.html"} {
		found := links.FindAllStringSubmatch(string(files[name]), -1)
		if len(found) == 0 {
			t.Errorf("%s has no links", name)
		}
		for _, link := range found {
			switch file, id := link[1], link[2]; {
			case file == "" && strings.Count(string(files[name]), ` id="`+id+`"`) != 1:
				t.Errorf("%s: #%s is not one element", name, id)
			case file != "" && file != "data:," && files[path.Join(path.Dir(name), file)] == nil:
				t.Errorf("%s: %s is not in the site", name, file)
			}
		}
	}
}

func TestSameBytesInAnyOrder(t *testing.T) {
	if !maps.EqualFunc(build(t, awkward(t), backup()), build(t, backup(), awkward(t)), bytes.Equal) {
		t.Error("the sites differ")
	}
}

func TestAPageDoesNotGrowWithItsGroup(t *testing.T) {
	var files []*source.File
	for i := range 2 * maxNearby {
		data, err := json.Marshal(random.CRD(object(nil)))
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, source.Bytes("crd.json", bytes.ReplaceAll(data, []byte("idget"), fmt.Appendf(nil, "idget%d", i))))
	}
	page := string(build(t, files...)["kinds/example.com/widget9_v1.html"])
	navigation, _, _ := strings.Cut(page, "</nav>")
	hasWayOut := strings.Contains(navigation, `index.html#example.com">All 80 kinds`)
	if strings.Count(navigation, "_v1.html") != maxNearby || !strings.Contains(navigation, "aria-current") || !hasWayOut {
		t.Errorf("got %s", navigation)
	}
}

func TestWhatAPageSays(t *testing.T) {
	files := build(t, source.Bytes("crd.yaml", []byte(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
  - {name: v3, served: false, storage: true, schema: {openAPIV3Schema: {type: object}}}
  - {name: v2, served: true, storage: false, deprecated: true, schema: {openAPIV3Schema: {type: object}}}
  - name: v1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        type: object
        description: A part, e.g. a gear. It turns.
        properties:
          size: {type: integer, title: Teeth, maximum: 9223372036854775807, externalDocs: {url: "https://example.com/size"}}
          odd: {type: string, externalDocs: {url: "javascript:alert(1)"}}
`)))
	for name, wants := range map[string][]string{
		"index.html": {`widget_v1.html">Widget<`, ">A part, e.g. a gear.<"},
		widgetPage:   {"≤ 9223372036854775807", ">Teeth<", `<a href="https://example.com/size"`, `"auto">javascript:alert(1)</p>`, "not served: <code>v3<"},
	} {
		for _, want := range wants {
			if !strings.Contains(string(files[name]), want) {
				t.Errorf("%s lacks %s", name, want)
			}
		}
	}
}
