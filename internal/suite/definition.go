package suite

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/input/testsuite"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// A subject is what a suite tests.
type subject struct {
	// definition is nil for a suite without a crdName.
	definition *crd.Definition
	// version is for the objects that name none. It is empty if the CRD has several and the suite does not choose.
	version string
	// fault fails every test of the suite.
	fault      *diag.Finding
	whySkipped string
}

// DefinitionOf returns the CRD that a suite names, or nil.
func (s *Set) DefinitionOf(ctx context.Context, suite *testsuite.Suite) *crd.Definition {
	return s.subjectOf(ctx, suite).definition
}

func (s *Set) subjectOf(ctx context.Context, suite *testsuite.Suite) subject {
	if suite.CRDName == "" {
		return subject{}
	}
	fail := func(key, repair, format string, args ...any) subject {
		fault := diag.Errorf(diag.SuiteLayout, diag.Keys(key), format, args...).WithRepair("%s", repair)
		fault.Position = suite.Doc.Locate(fault.Path, diag.AtValue)
		return subject{fault: &fault}
	}
	candidates := s.Cluster.Given(suite.CRDName)
	if candidates == nil {
		candidates = s.generated.named(ctx, s.Cluster.Define, suite)
	}
	if candidates == nil {
		candidates = nearest(s.Cluster.Found(suite.CRDName), suite.Doc)
	}
	if len(suite.GatesOff) > 0 && hasVariants(candidates) {
		return subject{whySkipped: "it needs " + prose.List(suite.GatesOff, "and") + " switched off; name the CRD of such a feature set with --crds"}
	}
	candidates = crd.Different(withAllGates(candidates))
	if len(candidates) == 0 {
		return fail(testsuite.CRDNameKey, "name its file with --crds", "no CRD is named %s", suite.CRDName)
	}
	if len(candidates) > 1 {
		ambiguous := fail(testsuite.CRDNameKey, "choose one with --crds", "%d different CRDs are named %s", len(candidates), suite.CRDName)
		for _, d := range candidates {
			ambiguous.fault.Related = append(ambiguous.fault.Related, d.Doc.Relate(diag.Keys("metadata", "name"), diag.AtValue, "one of them"))
		}
		return ambiguous
	}
	definition := candidates[0]
	versions := versionNames(definition)
	switch {
	case suite.Version != "" && !slices.Contains(versions, suite.Version):
		return fail(testsuite.VersionKey, "use "+prose.List(versions, "or"), "%s has no version %q", suite.CRDName, suite.Version)
	case len(versions) == 1:
		return subject{definition: definition, version: versions[0]}
	}
	return subject{definition: definition, version: suite.Version}
}

// versionNames reads them from the document, since a release may refuse the CRD.
func versionNames(d *crd.Definition) (names []string) {
	value, _ := diag.Keys("spec", "versions").In(d.Doc.Object)
	versions, _ := value.([]any)
	for _, version := range versions {
		names = append(names, diag.Keys("name").Text(version))
	}
	if only := diag.Keys("spec", "version").Text(d.Doc.Object); names == nil && only != "" {
		return []string{only}
	}
	return names
}

// nearest keeps the CRDs whose files share the most directories with the suite's.
func nearest(candidates []*crd.Definition, suite *source.Document) []*crd.Definition {
	own := directoriesOf(suite)
	shared, most := map[*crd.Definition]int{}, 0
	for _, d := range candidates {
		for i, name := range directoriesOf(d.Doc) {
			if i == len(own) || own[i] != name {
				break
			}
			shared[d]++
		}
		most = max(most, shared[d])
	}
	return slices.DeleteFunc(candidates, func(d *crd.Definition) bool { return shared[d] < most })
}

func directoriesOf(doc *source.Document) []string {
	absolute, _ := filepath.Abs(filepath.Dir(doc.Chunk.File.Name)) // without it, all CRDs are equally near
	return strings.Split(absolute, string(filepath.Separator))
}
