// Package testsuite reads test suites, which have the layout of the files that
// openshift/api tests its CRDs with.
//
// testsuite.go recognises a suite, read.go takes it apart, and objects.go reads the objects of a test.
package testsuite

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A Suite is one YAML document of tests.
type Suite struct {
	Doc *source.Document
	// CRDName is empty in a suite for admission policies alone.
	Name, CRDName, Version string
	// GatesOff lists the feature gates of the API's project that the suite needs switched off.
	GatesOff []string
	Tests    []*Test
	// Findings are faults of the layout outside any test. With an error, no test can run.
	Findings []diag.Finding
}

// A Test is a create or, with Updated, a create and an update.
type Test struct {
	Suite *Suite
	Path  diag.Path // in the suite
	Name  string

	// An object is nil if the test does not give it.
	Initial, Updated, Expected         *source.Document
	ExpectedError, ExpectedStatusError string
	ExpectedWarning                    string
	// Patches is a JSON patch that makes the CRD under which Initial is created.
	Patches []any
	// Findings are faults of the layout. With an error, the test cannot run.
	Findings []diag.Finding
}

// The keys of a suite and of a test.
const (
	CRDNameKey = "crdName"
	VersionKey = "version"
	TestsKey   = "tests"
	OnCreate   = "onCreate"
	OnUpdate   = "onUpdate"

	NameKey                = "name"
	InitialKey             = "initial"
	UpdatedKey             = "updated"
	ExpectedKey            = "expected"
	ExpectedErrorKey       = "expectedError"
	ExpectedStatusErrorKey = "expectedStatusError"
	ExpectedWarningKey     = "expectedWarning"
	PatchesKey             = "initialCRDPatches"
)

// Reason says why check skips a suite.
var Reason = &source.Reason{Rule: diag.TestSuite, Message: "this is a test suite, which crdsmith test runs"}

// Is reports whether a document is a suite.
func Is(doc *source.Document) bool {
	root, isMap := doc.Root.(map[string]any)
	if !isMap || root["kind"] != nil && root["metadata"] != nil {
		return false
	}
	tests, _ := root[TestsKey].(map[string]any)
	hasTests := func(holder map[string]any) bool {
		for key := range holder {
			if strings.EqualFold(key, OnCreate) || strings.EqualFold(key, OnUpdate) {
				return true
			}
		}
		return false
	}
	_, hasTestsKey := root[TestsKey]
	return hasTests(tests) || root[CRDNameKey] != nil && (hasTestsKey || hasTests(root))
}

// suiteKey matches a key that only a suite has, in a text that does not parse.
var suiteKey = regexp.MustCompile(`(?m)^["']?crdName["']?\s*:|^tests:\s*(?:#.*\s*)*on(?:Create|Update):`)

// MayBeIn reports whether a chunk is worth decoding in a search for suites.
func MayBeIn(chunk *source.Chunk) bool {
	has := func(word string) bool { return bytes.Contains(chunk.Text, []byte(word)) }
	return has(CRDNameKey) || has(TestsKey) && slices.ContainsFunc([]string{OnCreate, OnUpdate, "oncreate", "onupdate", "OnCreate", "OnUpdate"}, has)
}

// IsBroken reports whether a document is a suite with a syntax error.
func IsBroken(doc *source.Document) bool {
	return doc.EndsFile && diag.FirstError(doc.Findings) != nil && suiteKey.Match(doc.Chunk.Text)
}

// Findings returns what check says of a suite: why it is skipped, and a
// warning for each fault of its layout. It returns nil for any other document.
func Findings(doc *source.Document) []diag.Finding {
	var suites []*source.Document
	if Is(doc) {
		suites = append(suites, doc)
	} else if doc.Root == nil && len(doc.Findings) > 0 && doc.Findings[0].Rule == diag.TestSuite {
		// In a directory, one document stands for the whole file.
		for chunk, err := range Unskipped(doc.Chunk.File).Chunks() {
			if err == nil {
				suites = append(suites, slices.DeleteFunc(chunk.Decode(), func(doc *source.Document) bool { return !Is(doc) })...)
			}
		}
	}
	if suites == nil {
		return nil
	}
	findings := Reason.Findings()
	for _, doc := range suites {
		suite := Read(doc)
		findings = append(findings, suite.Findings...)
		for _, test := range suite.Tests {
			findings = append(findings, test.Findings...)
		}
	}
	for i := range findings {
		findings[i].Severity = diag.Warning
	}
	return findings
}

// Unskipped returns a file that is read although kubectl would refuse it.
func Unskipped(file *source.File) *source.File {
	if file.SkipIfRefused == nil {
		return file
	}
	return &source.File{Name: file.Name, Path: file.Path, Skip: file.Skip}
}
