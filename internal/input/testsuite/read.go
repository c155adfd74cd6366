package testsuite

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/prose"
)

const featureGatesKey = "featureGates"

var (
	// openshift/api's suites have an apiVersion only so that controller-gen passes over them.
	suiteKeys  = []string{"apiVersion", NameKey, CRDNameKey, VersionKey, featureGatesKey, TestsKey}
	createKeys = []string{NameKey, InitialKey, ExpectedKey, ExpectedErrorKey, ExpectedStatusErrorKey, ExpectedWarningKey}
	updateKeys = append([]string{UpdatedKey, PatchesKey}, createKeys...)
)

// A reader takes the keys of one mapping.
type reader struct {
	doc      *source.Document
	path     diag.Path
	fields   map[string]any
	findings []diag.Finding
}

// Read takes apart a document for which Is holds. Its findings are located.
func Read(doc *source.Document) *Suite {
	r := &reader{doc: doc, fields: doc.Object}
	suite := &Suite{Doc: doc, Name: r.text(NameKey), CRDName: r.text(CRDNameKey), Version: r.text(VersionKey)}
	for _, gate := range r.list(featureGatesKey) {
		if name, isOff := strings.CutPrefix(fmt.Sprint(gate), "-"); isOff {
			suite.GatesOff = append(suite.GatesOff, name)
		}
	}
	r.rejectUnknown(suiteKeys, diag.Warning)

	tests := &reader{doc: doc, path: diag.Keys(TestsKey), fields: typed[map[string]any](r, TestsKey, "a mapping")}
	tests.rejectUnknown([]string{OnCreate, OnUpdate}, diag.Error)
	for _, list := range []string{OnCreate, OnUpdate} {
		for i, item := range tests.list(list) {
			suite.Tests = append(suite.Tests, suite.readTest(list, i, item))
		}
	}
	suite.Findings = slices.Concat(r.findings, tests.findings)
	if len(suite.Tests) == 0 && diag.FirstError(suite.Findings) == nil {
		suite.Findings = append(suite.Findings, diag.Errorf(diag.SuiteLayout, tests.path, "this suite has no test").
			WithRepair("list them under %s.%s or %[1]s.%[3]s", TestsKey, OnCreate, OnUpdate))
	}
	doc.Place(suite.Findings)
	suite.Findings = append(suite.Findings, lostText(doc)...)
	return suite
}

// lostText returns the warnings on text that YAML drops, which may hold a test.
// They are no errors, because openshift/api has such suites.
func lostText(doc *source.Document) (findings []diag.Finding) {
	const depthOfTestKey = 4 // tests, the list, the index and the key
	for _, f := range doc.Findings {
		if f.Rule == diag.DuplicateKey && len(f.Path) <= depthOfTestKey {
			f.Message = fmt.Sprintf("%s is set twice, so the first is lost", f.Path.Last())
			f.Repair = "start each test with - and each suite with ---, and join the lists of one name"
		}
		if f.Rule == diag.DuplicateKey || f.Rule == diag.LostContent {
			findings = append(findings, f)
		}
	}
	return findings
}

func (s *Suite) readTest(list string, index int, item any) *Test {
	test := &Test{Suite: s, Path: diag.Keys(TestsKey, list).Index(index), Name: fmt.Sprintf("%s[%d]", list, index)}
	fields, isMap := item.(map[string]any)
	r := &reader{doc: s.Doc, path: test.Path, fields: fields}
	defer func() {
		s.Doc.Place(r.findings)
		test.Findings = r.findings
	}()
	if !isMap {
		r.report(diag.Errorf(diag.SuiteLayout, test.Path, "%s is %s, but must be a mapping", test.Path, prose.Describe(item)))
		return test
	}
	if name := fields[NameKey]; name != nil {
		test.Name = fmt.Sprint(name)
	}
	test.Initial, test.Expected = r.neededObject(InitialKey), r.object(ExpectedKey)
	test.ExpectedError, test.ExpectedStatusError = r.text(ExpectedErrorKey), r.text(ExpectedStatusErrorKey)
	test.ExpectedWarning = r.text(ExpectedWarningKey)
	r.warnOfUnusedExpectations()
	if list == OnCreate {
		r.rejectUnknown(createKeys, diag.Error)
		return test
	}
	test.Updated, test.Patches = r.neededObject(UpdatedKey), r.list(PatchesKey)
	r.rejectUnknown(updateKeys, diag.Error)
	return test
}

// warnOfUnusedExpectations only warns, because openshift/api's runner passes over them too.
func (r *reader) warnOfUnusedExpectations() {
	var endsAt string
	for _, key := range []string{ExpectedErrorKey, ExpectedWarningKey, ExpectedStatusErrorKey, ExpectedKey} {
		value, isWritten := r.fields[key]
		switch {
		case !isWritten:
		case value == nil || value == "":
			r.report(diag.Warningf(diag.SuiteLayout, r.path.Key(key), "%s is empty, so it has no effect", key).At(diag.AtKey))
		case endsAt != "":
			r.report(diag.Warningf(diag.SuiteLayout, r.path.Key(key), "%s has no effect, because the test ends at %s", key, endsAt).At(diag.AtKey))
		case key == ExpectedErrorKey || key == ExpectedStatusErrorKey:
			endsAt = key
		}
	}
}

func (r *reader) report(finding diag.Finding) { r.findings = append(r.findings, finding) }

// typed returns the zero value for a key that is missing or has another type.
func typed[T any](r *reader, key, wanted string) T {
	value, hasType := r.fields[key].(T)
	if !hasType && r.fields[key] != nil {
		r.report(diag.Errorf(diag.SuiteLayout, r.path.Key(key), "%s is %s, but must be %s", key, prose.Describe(r.fields[key]), wanted))
	}
	return value
}

func (r *reader) list(key string) []any { return typed[[]any](r, key, "a list") }

func (r *reader) text(key string) string {
	if _, isMap := r.fields[key].(map[string]any); isMap {
		r.report(diag.Errorf(diag.SuiteLayout, r.path.Key(key), "%s is a mapping, but must be a string", key).WithRepair("put it in quotes, since it has a colon"))
		return ""
	}
	return typed[string](r, key, "a string")
}

// rejectUnknown warns of unknown keys, since projects add notes of their own.
// One that seems to mean a known key has the given severity.
func (r *reader) rejectUnknown(known []string, ofNearMiss diag.Severity) {
	for _, key := range slices.Sorted(maps.Keys(r.fields)) {
		if slices.Contains(known, key) {
			continue
		}
		finding := diag.Warningf(diag.SuiteLayout, r.path.Key(key), "%q is not a known key here, so it has no effect", key).At(diag.AtKey)
		meant, isNear := prose.Closest(key, known)
		switch {
		case key == OnCreate || key == OnUpdate:
			finding.Repair = "move it under " + TestsKey
		case slices.Contains(updateKeys, key) && slices.Equal(known, createKeys):
			finding.Severity, finding.Repair = diag.Error, "move the test to "+OnUpdate
		case isNear:
			finding.Severity, finding.Repair = ofNearMiss, fmt.Sprintf("did you mean %q?", meant)
		}
		r.report(finding)
	}
}
