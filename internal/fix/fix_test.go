package fix

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/resource"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func fixText(t *testing.T, text []byte, options Options) *Outcome {
	return testutil.Must(File(t.Context(), source.Bytes("crd.yaml", text), options))
}

// A server holds one CRD on one release.
type server struct {
	release    release.Release
	definition *crd.Definition
}

func install(text []byte, name string) (s server, accepted bool) {
	s.release = testutil.Must(release.Parse(name))[0]
	for chunk := range source.Bytes("crd.yaml", text).Chunks() {
		s.definition = &crd.Definition{Doc: chunk.Decode()[0]}
	}
	return s, s.definition.Judge(s.release.Behavior()).CRD != nil
}

// store returns the spec that is stored, or nil if the object is refused.
func (s server) store(t *testing.T, widget object) any {
	b := s.release.Behavior()
	return resource.Write(t.Context(), b, resource.Request{
		Version: s.definition.Version(b, "v1"), Doc: source.FromObject("w", widget), Strictness: diag.Ignore, WantStored: true,
	}).Stored["spec"]
}

// loosen takes the structure out of a schema, in the ways that old CRDs lack it.
func loosen(r random.Rand, s object) {
	for _, key := range []string{"default", schema.PreserveUnknown, schema.ListType, schema.ListMapKeys, "format"} {
		delete(s, key)
	}
	for _, below := range in(s).children() {
		loosen(r, below.fields)
	}
	typed := func(schemaType string) object {
		branch := r.Checks(schemaType)
		delete(branch, "format")
		branch["type"] = schemaType
		return branch
	}
	if s[schema.IntOrString] != nil {
		delete(s, schema.IntOrString)
		branches := []any{typed("integer"), typed("string")}
		r.Shuffle(2, func(i, j int) { branches[i], branches[j] = branches[j], branches[i] })
		s[random.Pick(r, schema.AnyOf, schema.OneOf)] = branches
		return
	}
	anyType := func() string { return random.Pick(r, schema.Types...) }
	switch r.IntN(12) {
	case 0, 1:
		delete(s, "type")
	case 2:
		delete(s, schema.Items)
	case 3:
		whole := maps.Clone(s)
		clear(s)
		whole["description"], s[schema.AllOf] = "moved", []any{whole}
	case 4:
		delete(s, "type")
		s[random.Pick(r, schema.AnyOf, schema.OneOf)] = []any{typed(anyType()), typed(anyType())}
	case 5:
		s[schema.Not] = typed(anyType())
	case 6:
		if s["type"] == "object" {
			name := r.Name()
			s[schema.OneOf] = []any{object{schema.Properties: object{name: typed(anyType())}, "required": []any{name}}, object{"minProperties": int64(3)}}
		}
	case 7:
		if s["type"] == "object" && s[schema.AdditionalProperties] == nil {
			s[schema.AdditionalProperties] = true
		}
	}
}

// withoutNulls drops the nulls of fields, which v1 is allowed to treat otherwise.
func withoutNulls(value any) any {
	fields, _ := value.(object)
	for key, field := range fields {
		if withoutNulls(field) == nil {
			delete(fields, key)
		}
	}
	for _, item := range list(value) {
		withoutNulls(item)
	}
	return value
}

func legacyCRD(spec object) object {
	definition := random.CRD(spec)
	version := objects(child(definition, "spec")["versions"])[0]
	definition["apiVersion"], child(definition, "spec")["validation"] = v1beta1, version["schema"]
	delete(version, "schema")
	return definition
}

func TestLosslessAndIdempotent(t *testing.T) {
	var accepted, rejected, inexact int
	seeds := 400
	if testing.Short() {
		seeds = 40
	}
	for seed := range uint64(seeds) {
		r := random.New(seed)
		guide := r.Object(2)
		spec := testutil.Must(source.DecodeValue(testutil.Must(json.Marshal(guide)), source.JSON)).(object)
		loosen(r, spec)
		text := random.Pick(r, testutil.Must(source.EncodeYAML(legacyCRD(spec))), testutil.Must(json.MarshalIndent(legacyCRD(spec), "", "  ")))
		before, installs := install(text, "1.21")
		if !installs {
			continue
		}
		name := random.Pick(r, "1.34", "1.34", "1.16.1")
		options := Options{Target: testutil.Must(release.Parse(name))}
		outcome := fixText(t, text, options)
		after, installs := install(outcome.Raw, name)
		if !installs || len(outcome.Remaining) > 0 {
			t.Fatalf("seed %d: %+v\n%s\nbecame\n%s", seed, outcome.Remaining, text, outcome.Raw)
		}
		if again := fixText(t, outcome.Raw, options); again.Changed() {
			t.Fatalf("seed %d: a second run made %+v", seed, again.Repairs)
		}
		if slices.ContainsFunc(outcome.Repairs, func(r diag.Repair) bool { return r.Effect != diag.Same }) {
			inexact++
			continue
		}
		var examples []*source.Document
		for range 30 {
			widget := random.Widget(withoutNulls(r.Value(guide)))
			if widget["spec"] == nil {
				continue
			}
			old, now := before.store(t, widget), after.store(t, widget)
			if !reflect.DeepEqual(old, now) {
				t.Fatalf("seed %d: %s was stored as %v and now as %v\n%s\nbecame\n%s", seed, testutil.Must(json.Marshal(widget["spec"])), old, now, text, outcome.Raw)
			}
			if old == nil {
				rejected++
			} else {
				accepted, examples = accepted+1, append(examples, source.FromObject("w", widget))
			}
		}
		checkPruning(t, seed, text, outcome.Raw, name, examples)
	}
	if atLeast := seeds * 15 / 4; accepted < atLeast || rejected < atLeast || inexact > seeds/20 {
		t.Errorf("%d objects were accepted and %d rejected, and %d repairs were not exact", accepted, rejected, inexact)
	}
}

// checkPruning holds --prune to its examples, and to the same result whether
// it runs with the other repairs or after them.
func checkPruning(t *testing.T, seed uint64, text, lossless []byte, name string, examples []*source.Document) {
	options := Options{Target: testutil.Must(release.Parse(name)), Prune: true, Examples: examples}
	pruned, later := fixText(t, text, options), fixText(t, lossless, options)
	atOnce, installs := install(pruned.Raw, name)
	afterwards, _ := install(later.Raw, name)
	if !installs || !reflect.DeepEqual(atOnce.definition.Doc.Object, afterwards.definition.Doc.Object) || fixText(t, pruned.Raw, options).Changed() {
		t.Fatalf("seed %d: pruned at once:\n%s\nand later:\n%s", seed, pruned.Raw, later.Raw)
	}
	for _, example := range examples {
		if got := atOnce.store(t, example.Object); !reflect.DeepEqual(got, example.Object["spec"]) {
			t.Fatalf("seed %d: the example %s is stored as %v under\n%s", seed, testutil.Must(json.Marshal(example.Object["spec"])), got, pruned.Raw)
		}
	}
}

// check marks a CRD's errors as fixable exactly when fix repairs it, and a CRD
// that is accepted comes back byte for byte.
func TestFixableMarksAreTrue(t *testing.T) {
	if testing.Short() {
		t.Skip("repairs every recorded CRD")
	}
	repaired := 0
	for _, path := range testutil.Must(filepath.Glob("../../testdata/definitions/*.yaml")) {
		text := testutil.Must(os.ReadFile(path))
		s, accepted := install(text, "1.34")
		outcome := fixText(t, text, Options{Target: release.Target{s.release}})
		if accepted && !bytes.Equal(outcome.Raw, text) {
			t.Errorf("%s needs nothing, and got %+v", path, outcome.Repairs)
		}
		if accepted || s.definition.IsV1beta1() {
			continue // of v1beta1, check sees only the API version
		}
		promised := !slices.ContainsFunc(s.definition.Judge(s.release.Behavior()).Findings, func(f diag.Finding) bool {
			return f.Severity == diag.Error && !f.Folded && !f.Fixable
		})
		if promised != (len(outcome.Remaining) == 0) {
			t.Errorf("%s: marked as fixable: %v; remaining: %d", path, promised, len(outcome.Remaining))
		}
		if promised {
			repaired++
		}
	}
	if repaired < 50 {
		t.Errorf("only %d were repaired", repaired)
	}
}

func TestEveryAcceptedCRDFitsTheOldestReleases(t *testing.T) {
	if testing.Short() {
		t.Skip("repairs every recorded CRD for two ranges of releases")
	}
	for _, name := range []string{"1.15..1.21", "1.16..1.37"} {
		options := Options{Target: testutil.Must(release.Parse(name))}
		for _, path := range testutil.Must(filepath.Glob("../../testdata/definitions/*.yaml")) {
			text := testutil.Must(os.ReadFile(path))
			// Rules cannot read a field that has lost its type.
			if _, accepted := install(text, "1.37"); !accepted || bytes.Contains(text, []byte("int-or-string")) && bytes.Contains(text, []byte("rule:")) {
				continue
			}
			if outcome := fixText(t, text, options); len(outcome.Remaining) > 0 {
				t.Errorf("%s for %s: %s", path, name, diag.FirstError(outcome.Remaining[0].Findings).Message)
			} else if fixText(t, outcome.Raw, options).Changed() {
				t.Errorf("%s for %s: a second run changes it", path, name)
			}
		}
	}
}
