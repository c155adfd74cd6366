package corpustest

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestServeGivesTheRecordedAnswersOnBuiltInKinds sends the requests that builtin/README.md describes.
func TestServeGivesTheRecordedAnswersOnBuiltInKinds(t *testing.T) {
	dir := filepath.Join(corpus(t, ".."), "builtin")
	server, documents := startServe(t, "--kubernetes", "1.34"), documentCache{}
	applier := server
	applier.contentType = "application/apply-patch+yaml"
	resources := map[string][]discovered{}
	collectionOf := func(doc document) string {
		version, kind := at(doc.root, "apiVersion").Value, at(doc.root, "kind").Value
		prefix := strings.Replace("/apis/"+version, "/apis/v1", "/api/v1", 1)
		if resources[version] == nil {
			_, list := server.expect(t, http.MethodGet, prefix, nil, http.StatusOK)
			resources[version] = decode[struct{ Resources []discovered }](t, list).Resources
		}
		r := resources[version][slices.IndexFunc(resources[version], func(r discovered) bool { return r.Kind == kind })]
		if r.Namespaced {
			return path.Join(prefix, "namespaces", cmp.Or(at(doc.root, "metadata", "namespace").Value, "default"), r.Name)
		}
		return path.Join(prefix, r.Name)
	}
	const dryRun = "dryRun=All&fieldValidation=Strict"
	for _, part := range []string{"creates", "updates"} {
		count := 0
		for line := range strings.Lines(string(readFile(t, filepath.Join(dir, part, "expected-1.34.jsonl")))) {
			want := decode[record](t, []byte(line))
			doc := documents.get(t, filepath.Join(dir, part, want.File), want.Document)
			var status int
			var answer []byte
			if part == "creates" {
				status, answer = server.call(t, http.MethodPost, collectionOf(doc)+"?"+dryRun, []byte(doc.text))
			} else {
				old := documents.get(t, filepath.Join(dir, part, "old.yaml"), want.Document)
				address := collectionOf(old) + "/" + url.PathEscape(at(old.root, "metadata", "name").Value) + "?fieldManager=test"
				applier.expect(t, http.MethodPatch, address, []byte(old.text), http.StatusCreated, http.StatusOK)
				status, answer = applier.call(t, http.MethodPatch, address+"&"+dryRun, []byte(doc.text))
				server.call(t, http.MethodDelete, address, nil) // it may hold a node port
			}
			if count++; !isRecordedAnswer(t, want, status, answer) {
				t.Errorf("%s/%s, document %d: got %d %.300s\nwant %.300s", part, want.File, want.Document, status, answer, line)
			}
		}
		t.Logf("compared %d %s", count, part)
	}
}

type discovered struct {
	Name, Kind string
	Namespaced bool
}

// isRecordedAnswer compares the verdict and the fields at fault.
func isRecordedAnswer(t *testing.T, want record, status int, answer []byte) bool {
	if isAccepted := status < http.StatusBadRequest; isAccepted || want.Verdict == "accepted" {
		return isAccepted && want.Verdict == "accepted"
	}
	type cause struct{ Field string }
	got := decode[struct {
		Message string
		Details struct{ Causes []cause }
	}](t, answer)
	for _, c := range want.Causes {
		// An unknown field, or one of the wrong type, is named only in the message.
		isNamed := len(got.Details.Causes) == 0 && strings.Contains(got.Message, c.Field[strings.LastIndexByte(c.Field, '.')+1:])
		if c.Field != "" && c.Field != "<nil>" && !isNamed && !slices.Contains(got.Details.Causes, cause{c.Field}) {
			return false
		}
	}
	return true
}
