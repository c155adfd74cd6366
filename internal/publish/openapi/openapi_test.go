package openapi

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	openapiv2 "github.com/google/gnostic-models/openapiv2"
	openapiv3 "github.com/google/gnostic-models/openapiv3"
	kubectlopenapi "k8s.io/kubectl/pkg/util/openapi"
	"k8s.io/kubectl/pkg/validation"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/resource"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/publish"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func kindsOf(definitions ...*crd.Definition) []publish.Kind {
	kinds, _, err := publish.Kinds(definitions)
	return testutil.Must(kinds, err)
}

func widgets(spec object) []publish.Kind {
	return kindsOf(&crd.Definition{Doc: source.FromObject("crd", random.CRD(spec))})
}

func decode(text []byte) (document object) {
	err := json.Unmarshal(text, &document)
	return testutil.Must(document, err)
}

func recordedDefinitions(t *testing.T) []*crd.Definition {
	files := testutil.Must(new(repository.Finder).Find([]string{"../../../testdata/definitions"}))
	definitions, _, err := check.Definitions(t.Context(), files)
	if err != nil || len(definitions) < 50 {
		t.Fatalf("got %d definitions: %v", len(definitions), err)
	}
	return definitions
}

// publishBoth returns the v2 and v3 documents, having parsed each strictly.
func publishBoth(t *testing.T, kinds []publish.Kind) map[string][]byte {
	t.Helper()
	v2, v3 := testutil.Must(V2{}.Build(kinds)), testutil.Must(V3(kinds))
	if v2.LeftOut+v3.LeftOut > 0 {
		t.Fatalf("kinds were left out: %v %v", v2.Notes, v3.Notes)
	}
	if _, err := kubectlopenapi.NewOpenAPIData(testutil.Must(openapiv2.ParseDocument(v2.Files["swagger.json"]))); err != nil {
		t.Fatal(err)
	}
	for name, text := range v3.Files {
		if _, err := openapiv3.ParseDocument(text); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
	}
	maps.Copy(v3.Files, v2.Files)
	return v3.Files
}

func checkReferences(t *testing.T, document object, value any) {
	t.Helper()
	switch value := value.(type) {
	case object:
		if target, isReference := value["$ref"].(string); isReference {
			if _, found := diag.Keys(strings.Split(target, "/")[1:]...).In(document); !found {
				t.Errorf("%s dangles", target)
			}
		}
		for _, child := range value {
			checkReferences(t, document, child)
		}
	case []any:
		for _, item := range value {
			checkReferences(t, document, item)
		}
	}
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

func checkPath(t *testing.T, document object, path string, item object) {
	t.Helper()
	var declared []string
	parameters, _ := item["parameters"].([]any)
	for _, parameter := range parameters {
		if target := diag.Keys("$ref").Text(parameter); target != "" {
			parameter, _ = diag.Keys(strings.Split(target, "/")[1:]...).In(document)
		}
		if diag.Keys("in").Text(parameter) == "path" {
			declared = append(declared, diag.Keys("name").Text(parameter))
		}
	}
	for _, match := range pathParameter.FindAllStringSubmatch(path, -1) {
		if !slices.Contains(declared, match[1]) {
			t.Errorf("%s does not declare %s", path, match[0])
		}
	}
	for method, operation := range item {
		if method != "parameters" && (diag.Keys("x-kubernetes-action").Text(operation) == "" || diag.Keys(gvkExtension, "kind").Text(operation) == "") {
			t.Errorf("%s %s lacks its action or kind", method, path)
		}
	}
}

func TestDocumentsAreCompleteInAnyOrder(t *testing.T) {
	definitions := recordedDefinitions(t)
	if testing.Short() {
		definitions = definitions[:8]
	}
	files := publishBoth(t, kindsOf(definitions...))
	for name, text := range files {
		document := decode(text)
		checkReferences(t, document, document)
		for path, item := range document["paths"].(object) {
			checkPath(t, document, path, item.(object))
		}
		schemas, isV2 := document["definitions"].(object)
		if !isV2 {
			schemas = document["components"].(object)["schemas"].(object)
		}
		for definition, content := range schemas {
			_, isShared := sharedKinds[definition]
			isKind := isShared || !strings.HasPrefix(definition, "io.k8s.api")
			if hasKind := content.(object)[gvkExtension] != nil; hasKind != isKind {
				t.Errorf("%s: %s has %s: %v", name, definition, gvkExtension, hasKind)
			}
		}
	}
	slices.Reverse(definitions)
	if again := publishBoth(t, kindsOf(definitions...)); !maps.EqualFunc(files, again, bytes.Equal) {
		t.Error("the order of the CRDs changed the bytes")
	}
}

func TestBareIntOrStringAtEveryPosition(t *testing.T) {
	bare := object{schema.IntOrString: true}
	files := publishBoth(t, widgets(object{"type": "object", "properties": object{
		"field": bare, "list": object{"type": "array", "items": bare}, "map": object{"type": "object", "additionalProperties": bare},
	}}))
	fields := diag.Keys("components", "schemas", "com.example.v1.Widget", "properties", "spec", "properties")
	for _, position := range []diag.Path{fields.Key("field"), fields.Key("list", "items"), fields.Key("map", "additionalProperties")} {
		if got := position.Key("anyOf").Index(1).Key("type").Text(decode(files["apis/example.com/v1.json"])); got != "string" {
			t.Errorf("%s is not unfolded to an anyOf", position)
		}
	}
}

func TestOddButAcceptedSchemasGiveValidDocuments(t *testing.T) {
	kinds := widgets(object{"type": "object", "description": "a\x7f\u0085\u009b\ufffe😀", "externalDocs": object{"description": "no URL"}, "properties": object{
		"$ref": object{"type": "array", "items": object{"type": "string"}, schema.PreserveUnknown: true, "example": []any{"a"}, "default": []any{}},
	}})
	if len(kinds) != 1 || len(publishBoth(t, kinds)) != 2 {
		t.Error("the CRD was not published")
	}
}

type resources struct{ kubectlopenapi.Resources }

func (r resources) OpenAPISchema() (kubectlopenapi.Resources, error) { return r.Resources, nil }

// kubectlQuirk matches what kubectl's validator refuses under any schema that
// names the parent's type: a null in a list or map. It also matches a list in
// a string field with a format, which the server lets through by accident.
var kubectlQuirk = regexp.MustCompile(`unknown object type "nil"|got "array", expected "string"`)

func TestV2OnlyLoosens(t *testing.T) {
	accepted := 0
	seeds := 150
	if testing.Short() {
		seeds = 15
	}
	for seed := range uint64(seeds) {
		r := random.New(seed)
		spec := r.Object(3)
		kinds := widgets(spec)
		if len(kinds) == 0 {
			continue
		}
		document := testutil.Must(openapiv2.ParseDocument(publishBoth(t, kinds)["swagger.json"]))
		kubectl := validation.NewSchemaValidation(resources{testutil.Must(kubectlopenapi.NewOpenAPIData(document))})
		staysRequired := slices.ContainsFunc(losses(kinds), func(n publish.Note) bool { return strings.Contains(n.Message, "stays required") })
		for range 40 {
			widget := random.Widget(r.Value(spec))
			outcome := resource.Write(t.Context(), release.Newest.Behavior(), resource.Request{Version: kinds[0].Version, Doc: source.FromObject("w", widget)})
			if diag.FirstError(outcome.Findings) != nil {
				continue
			}
			accepted++
			err := kubectl.ValidateBytes(testutil.Must(json.Marshal(widget)))
			if err != nil && !kubectlQuirk.MatchString(err.Error()) && (!staysRequired || !strings.Contains(err.Error(), "missing required field")) {
				t.Fatalf("seed %d: the server accepts %v under %v, but kubectl says: %v", seed, widget, spec, err)
			}
		}
	}
	if accepted < seeds*20/3 {
		t.Errorf("only %d objects were accepted", accepted)
	}
}

func TestMergeRenamesWhatDiffersAndWhatRefersToIt(t *testing.T) {
	const meta = "io.k8s.apimachinery.pkg.apis.meta.v1."
	kinds := widgets(object{"type": "string"})
	alone := testutil.Must(V2{}.Build(kinds)).Files["swagger.json"]
	merge := func(base []byte) publish.Output {
		return testutil.Must(V2{Base: testutil.Must(ReadBase(source.Bytes("base.json", base)))}.Build(kinds))
	}
	if notes := merge(alone).Notes; len(notes) > 0 {
		t.Errorf("merging a document into itself has conflicts: %v", notes)
	}

	base := decode(alone)
	base["definitions"].(object)[meta+"OwnerReference"] = object{"type": "object"}
	base["paths"] = object{"/apis/example.com/v1/widgets": object{"x-mine": true}}
	output := merge(testutil.Must(json.Marshal(base)))
	merged := decode(output.Files["swagger.json"])
	testutil.Must(openapiv2.ParseDocument(output.Files["swagger.json"]))
	checkReferences(t, merged, merged)
	for path, want := range map[*diag.Path]string{
		new(diag.Keys("definitions", meta+"ObjectMeta", "properties", "ownerReferences", "items", "$ref")):          meta + "OwnerReference",
		new(diag.Keys("definitions", meta+"ObjectMeta_v2", "properties", "ownerReferences", "items", "$ref")):       meta + "OwnerReference_v2",
		new(diag.Keys("paths", "/apis/example.com/v1/widgets/{name}", "get", "responses", "200", "schema", "$ref")): "com.example.v1.Widget_v2",
	} {
		if got := path.Text(merged); got != "#/definitions/"+want {
			t.Errorf("%s is %q, want %s", path, got, want)
		}
	}
	if kept := merged["paths"].(object)["/apis/example.com/v1/widgets"].(object); len(kept) != 1 {
		t.Errorf("the base lost its path: %v", kept)
	}
	if len(output.Notes) != 5 {
		t.Errorf("want notes on one path and four definitions, got %v", output.Notes)
	}
	if again := merge(output.Files["swagger.json"]); !bytes.Equal(again.Files["swagger.json"], output.Files["swagger.json"]) {
		t.Error("merging twice changed the document")
	}
}
