// Package mistakes finds what a server accepts in a CRD, and an API reviewer would stop:
//
//   - CEL rules that do not do what they seem to (rules.go)
//   - served versions that differ, without a conversion (versions.go)
//
// A search that runs out of steps reports nothing, so no warning rests on a guess.
package mistakes

import (
	"context"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// Find returns the warnings on a CRD, and none if the release refuses it.
func Find(ctx context.Context, r release.Release, d *crd.Definition) (findings []diag.Finding) {
	stored := d.Judge(r.Behavior()).CRD
	if stored == nil {
		return nil
	}
	if d.HasRules() {
		for _, version := range Versions(r, d) {
			for _, finding := range inRules(ctx, r, version) {
				findings = append(findings, version.Schema.Finding(finding))
			}
		}
	}
	return append(findings, betweenVersions(d, stored)...)
}

// Versions returns each served version that has a schema of its own, of a CRD that the release accepts.
func Versions(r release.Release, d *crd.Definition) (versions []*crd.Version) {
	for _, name := range d.Judge(r.Behavior()).ServedVersions() {
		version := d.Version(r.Behavior(), name)
		sharesSchema := func(other *crd.Version) bool { return slices.Equal(other.Schema.Path, version.Schema.Path) }
		if version.Schema.Root != nil && !slices.ContainsFunc(versions, sharesSchema) {
			versions = append(versions, version)
		}
	}
	return versions
}
