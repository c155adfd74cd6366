package suite

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/testsuite"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// openshift/api generates a variant of a CRD for each feature set and cluster
// profile. It keeps them in a directory beside tests/CRDNAME/SUITE.yaml.
const (
	generatedDirectory = "zz_generated.crd-manifests"
	allGatesSet        = "CustomNoUpgrade"
)

var (
	featureSetsPath = diag.Keys("metadata", "annotations", "release.openshift.io/feature-set")
	selfManagedPath = diag.Keys("metadata", "annotations", "include.release.openshift.io/self-managed-high-availability")
)

// generatedCRDs reads each such directory once.
type generatedCRDs struct {
	catalogues sync.Map // func() *load.Catalogue by directory
}

// named returns the variants of a suite's CRD, or nil in any other layout.
func (g *generatedCRDs) named(ctx context.Context, define load.Define, suite *testsuite.Suite) []*crd.Definition {
	dir := filepath.Join(filepath.Dir(suite.Doc.Chunk.File.Name), "..", "..", generatedDirectory)
	read, _ := g.catalogues.LoadOrStore(dir, sync.OnceValue(func() *load.Catalogue {
		files, err := new(repository.Finder).Find([]string{dir})
		if err != nil {
			return nil
		}
		crds, err := load.CRDsOnDemand(ctx, files, define, nil, nil)
		if err != nil {
			return nil
		}
		return load.NewCatalogue(nil, crds)
	}))
	if catalogue := read.(func() *load.Catalogue)(); catalogue != nil {
		return catalogue.Named(suite.CRDName)
	}
	return nil
}

func hasVariants(candidates []*crd.Definition) bool {
	return len(candidates) > 1 && slices.ContainsFunc(candidates, hasAllGates)
}

func hasAllGates(d *crd.Definition) bool {
	return slices.Contains(strings.Split(featureSetsPath.Text(d.Doc.Object), ","), allGatesSet)
}

// withAllGates chooses among variants: the one with every gate on, for a self-managed cluster.
func withAllGates(candidates []*crd.Definition) []*crd.Definition {
	isSelfManaged := func(d *crd.Definition) bool { return selfManagedPath.Text(d.Doc.Object) == "true" }
	for _, isPreferred := range []func(*crd.Definition) bool{hasAllGates, isSelfManaged} {
		if slices.ContainsFunc(candidates, isPreferred) {
			candidates = slices.DeleteFunc(candidates, func(d *crd.Definition) bool { return !isPreferred(d) })
		}
	}
	return candidates
}
