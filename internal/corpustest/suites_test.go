package corpustest

import (
	"cmp"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"

	internalcheck "github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/input/testsuite"
	"github.com/crdsmith/crdsmith/internal/suite"
)

// TestSuitesEndAsOnARealServer sends each test of openshift/api to a real 1.34
// server, as that project's runner does, and compares outcomes and times.
// CRDSMITH_SUITES_STEP=N takes every Nth CRD.
func TestSuitesEndAsOnARealServer(t *testing.T) {
	checkout := os.Getenv("CRDSMITH_OPENSHIFT_API")
	if checkout == "" {
		t.Skip("CRDSMITH_OPENSHIFT_API is not set")
	}
	server := realServer(t)
	step, err := strconv.Atoi(cmp.Or(os.Getenv("CRDSMITH_SUITES_STEP"), "1"))
	must(t, err)
	var paths []string
	for i, dir := range slices.DeleteFunc(glob(t, filepath.Join(checkout, "*", "*", "tests", "*")), func(path string) bool { return filepath.Ext(path) == ".yaml" }) {
		if i%step == 0 {
			paths = append(paths, dir)
		}
	}

	start := time.Now()
	report := output(t, crdsmith(t, append([]string{"test", "--kubernetes", "1.34", "-o", "json"}, paths...)...))
	offline := time.Since(start)
	type place struct {
		File string
		Line int
	}
	passes := map[place]bool{}
	for _, test := range decode[struct {
		Tests []struct {
			place
			Status string
		}
	}](t, report).Tests {
		passes[test.place] = test.Status == "passed"
	}

	set := loadSuites(t, paths)
	var compared, passed int
	var inWrites time.Duration
	start = time.Now()
	waiting := slices.DeleteFunc(set.Suites, func(s *testsuite.Suite) bool { return len(s.GatesOff) > 0 })
	for len(waiting) > 0 {
		var replays map[string]*replay
		replays, waiting = installRound(t, server, set, waiting)
		for _, r := range replays {
			for _, test := range r.tests {
				doc := test.Suite.Doc
				at, failure := place{doc.Chunk.File.Name, doc.Locate(test.Path, diag.AtValue).Line}, r.run(test)
				if compared++; failure == "" {
					passed++
				}
				if passes[at] != (failure == "") {
					t.Errorf("%s:%d: passes offline: %v; on the server: %s", at.File, at.Line, passes[at], cmp.Or(failure, "it passes"))
				}
			}
			r.uninstall()
			inWrites += r.inWrites
		}
	}
	t.Logf("%d tests, of which %d pass on the server; crdsmith took %v, and the server %v, of which %v in requests for resources",
		compared, passed, offline, time.Since(start), inWrites)
}

// installRound installs one CRD of each name, and returns the suites that need another.
// The server holds back every create for a CRD's first five seconds, so all wait for that together.
func installRound(t *testing.T, server client, set *suite.Set, suites []*testsuite.Suite) (replays map[string]*replay, later []*testsuite.Suite) {
	replays = map[string]*replay{}
	for _, s := range suites {
		crd := onlyVersion(set.DefinitionOf(t.Context(), s).Doc.Object, s.Version)
		if replays[s.CRDName] == nil {
			replays[s.CRDName] = &replay{t: t, server: server, crd: crd}
			replays[s.CRDName].install()
		}
		if r := replays[s.CRDName]; reflect.DeepEqual(r.crd, crd) {
			r.tests = append(r.tests, s.Tests...)
		} else {
			later = append(later, s)
		}
	}
	time.Sleep(5 * time.Second)
	return replays, later
}

func loadSuites(t *testing.T, paths []string) *suite.Set {
	files, err := new(repository.Finder).Find(paths)
	must(t, err)
	checker, err := internalcheck.New(t.Context(), internalcheck.Options{})
	must(t, err)
	set, err := suite.Load(t.Context(), checker, files, diag.Warn)
	must(t, err)
	return set
}

func onlyVersion(crd object, name string) object {
	spec := maps.Clone(crd["spec"].(object))
	for _, item := range spec["versions"].([]any) {
		if version := maps.Clone(item.(object)); name == "" || version["name"] == name {
			version["served"], version["storage"], spec["versions"] = true, true, []any{version}
		}
	}
	crd = maps.Clone(crd)
	crd["spec"] = spec
	return crd
}

// A replay sends the tests of one CRD.
type replay struct {
	t          *testing.T
	server     client
	crd        object
	tests      []*testsuite.Test
	apiVersion string
	collection string
	inWrites   time.Duration
}

func (r *replay) crdPath() string {
	return crdCollection + "/" + diag.Keys("metadata", "name").Text(r.crd)
}

func (r *replay) install() {
	text := encode(r.t, r.crd)
	d := decode[definition](r.t, text)
	r.apiVersion = d.Spec.Group + "/" + d.Spec.Versions[0].Name
	r.collection = d.collection(d.Spec.Versions[0].Name, "default")
	r.server.expect(r.t, http.MethodPost, crdCollection, text, http.StatusCreated)
	eventually(r.t, "the CRD is served", func() bool { return r.server.serves(r.t, r.collection) })
}

func (r *replay) uninstall() {
	r.server.expect(r.t, http.MethodDelete, r.crdPath(), nil, http.StatusOK)
	eventually(r.t, "the CRD is gone", func() bool { return !r.server.serves(r.t, r.crdPath()) })
}

// replace waits until writes see the new schema, which a field of its own shows.
func (r *replay) replace(crd []byte, sentinel string) {
	changed := decode[object](r.t, crd)
	properties, _ := diag.Keys("spec", "versions").Index(0).Key("schema", "openAPIV3Schema", "properties").In(changed)
	properties.(object)[sentinel] = object{"type": "string"}
	eventually(r.t, "the CRD is replaced", func() bool {
		_, current := r.server.expect(r.t, http.MethodGet, r.crdPath(), nil, http.StatusOK)
		changed["metadata"] = decode[object](r.t, current)["metadata"]
		status, _ := r.server.expect(r.t, http.MethodPut, r.crdPath(), encode(r.t, changed), http.StatusOK, http.StatusConflict)
		return status == http.StatusOK
	})
	body := encode(r.t, object{"apiVersion": r.apiVersion, "kind": diag.Keys("spec", "names", "kind").Text(r.crd), "metadata": object{"name": "probe"}, sentinel: ""})
	eventually(r.t, "the new schema is in force at "+r.collection, func() bool {
		status, _ := r.server.call(r.t, http.MethodPost, r.collection+"?dryRun=All&fieldValidation=Strict", body)
		return status != http.StatusBadRequest
	})
}

// send returns the server's object, or its message. A test may leave out the type of its objects.
func (r *replay) send(method, path string, sent object) (stored object, refusal string) {
	typed := object{"apiVersion": r.apiVersion, "kind": diag.Keys("spec", "names", "kind").Text(r.crd)}
	if method == http.MethodDelete {
		typed = object{}
	}
	maps.Copy(typed, sent)
	body := encode(r.t, typed)
	start := time.Now()
	status, answer := r.server.call(r.t, method, path, body)
	r.inWrites += time.Since(start)
	value, err := source.DecodeValue(answer, source.JSON)
	must(r.t, err)
	if status >= http.StatusBadRequest {
		return nil, diag.Keys("message").Text(value)
	}
	return value.(object), ""
}

// withMetadata returns a copy of an object that names a stored one, or has a generateName if that is nil.
func withMetadata(sent, stored object) object {
	metadata := object{"generateName": "test-"}
	if written, hasMetadata := sent["metadata"].(object); hasMetadata {
		maps.Copy(metadata, written)
	}
	metadata["namespace"] = "default"
	if stored != nil {
		for _, key := range []string{"name", "resourceVersion"} {
			metadata[key] = stored["metadata"].(object)[key]
		}
	}
	sent = maps.Clone(sent)
	sent["metadata"] = metadata
	return sent
}

// run returns why a test fails, or "".
func (r *replay) run(test *testsuite.Test) string {
	defer r.send(http.MethodDelete, r.collection, object{})
	original := encode(r.t, r.crd)
	if test.Patches != nil {
		patch, err := jsonpatch.DecodePatch(encode(r.t, test.Patches))
		must(r.t, err)
		patched, err := patch.Apply(original)
		must(r.t, err)
		r.replace(patched, "sentinelPatched")
	}
	stored, refusal := r.send(http.MethodPost, r.collection, withMetadata(test.Initial.Object, nil))
	path := r.collection + "/" + diag.Keys("metadata", "name").Text(stored)
	if test.Updated != nil && refusal == "" && test.Initial.Object["status"] != nil {
		stored, refusal = r.send(http.MethodPut, path+"/status", withMetadata(test.Initial.Object, stored))
	}
	if test.Patches != nil {
		r.replace(original, "sentinelRestored")
	}
	expected := test.ExpectedError
	if test.Updated != nil {
		if refusal != "" {
			return refusal
		}
		stored, refusal = r.send(http.MethodPut, path, withMetadata(test.Updated.Object, stored))
		if expected+refusal == "" && test.Updated.Object["status"] != nil {
			expected = test.ExpectedStatusError
			stored, refusal = r.send(http.MethodPut, path+"/status", withMetadata(test.Updated.Object, stored))
		}
	}
	switch {
	case expected != "" && strings.Contains(refusal, expected):
		return ""
	case expected+refusal != "":
		return cmp.Or(refusal, "it is accepted")
	case test.Expected == nil:
		return ""
	}
	stored, _ = r.send(http.MethodGet, path, stored)
	if lines, first := suite.Compare(test.Expected.Object, stored); lines != nil {
		return "the stored object differs at " + first.String()
	}
	return ""
}
