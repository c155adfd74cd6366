package diff

import (
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
)

// A servedVersion is a version of a CRD on one release.
type servedVersion struct {
	*crd.Version
	release release.Release
}

// releases lists those that the CRDs are judged on, oldest first.
func (o Options) releases() release.Target {
	if o.Target == nil {
		return release.Target{release.Newest}
	}
	return o.Target
}

func (o Options) newest() release.Release {
	releases := o.releases()
	return releases[len(releases)-1]
}

func takes(r release.Release, d *crd.Definition) bool { return d.Judge(r.Behavior()).CRD != nil }

// newest returns the newest of the releases that takes the old CRD, if any does.
func (p *pair) newest() release.Release {
	for _, r := range slices.Backward(p.options.releases()) {
		if takes(r, p.old) {
			return r
		}
	}
	return p.options.newest()
}

// serve returns a version on a release. A CRD that the release refuses reaches
// a cluster only after an upgrade, so it is served on the newest.
func (p *pair) serve(d *crd.Definition, version string, r release.Release) servedVersion {
	if !takes(r, d) {
		r = p.newest()
	}
	return servedVersion{d.Version(r.Behavior(), version), r}
}

// objectFeatures can change whether a release accepts or updates an object, or what it stores.
var objectFeatures = []release.Feature{
	release.ListTypes, release.MapTypes, release.FixedFormats, release.UniqueListItems, release.NullPruning,
	release.Rules, release.StatusListTypes, release.StatusSchema, release.Ratcheting, release.StatusRatcheting,
	release.CELContainsCIDR, release.BracketedHosts, release.StrictHostsInURIs, release.CELListsRepaired,
	release.NameFormats, release.NumberRanges, release.FormatsFollowType,
}

// releasesOf lists the releases that take the old CRD and tell the versions' objects apart, the newest first.
func (p *pair) releasesOf(versions ...*crd.Version) []release.Release {
	refusesOld := func(r release.Release) bool { return !takes(r, p.old) }
	if p.options.Target == nil {
		return slices.DeleteFunc(encode.Releases(versions...), refusesOld)
	}
	var releases []release.Release
	for _, r := range slices.Backward(slices.DeleteFunc(slices.Clone(p.options.Target), refusesOld)) {
		if len(releases) == 0 || treatObjectsDifferently(r, releases[len(releases)-1]) {
			releases = append(releases, r)
		}
	}
	return releases
}

func treatObjectsDifferently(a, b release.Release) bool {
	first, second := a.Behavior(), b.Behavior()
	return slices.ContainsFunc(objectFeatures, func(f release.Feature) bool { return first.Has(f) != second.Has(f) })
}

// A changeID is the same for one change on all releases.
type changeID struct {
	rule, field        string
	line, column       int
	oldLine, oldColumn int
}

func (c *change) id() changeID {
	id := changeID{rule: c.Rule, field: c.Field, line: c.Line, column: c.Column}
	if c.Before != nil {
		id.oldLine, id.oldColumn = c.Before.Line, c.Before.Column
	}
	return id
}

// weight orders the verdicts of several releases. One without objects says least.
func (c *change) weight() int {
	if c.isVacuous {
		return 0
	}
	return len(diag.Impacts) - slices.Index(diag.Impacts, c.Impact)
}

// mergeOlder gives each change the weightier of its verdict so far and that on an older release.
func mergeOlder(changes, older []*change) []*change {
	onOlder := make(map[changeID]*change, len(older))
	for _, c := range older {
		onOlder[c.id()] = c
	}
	var merged []*change
	known := make(map[changeID]bool, len(changes))
	for _, c := range changes {
		known[c.id()] = true
		switch other := onOlder[c.id()]; {
		case other == nil && c.isVacuous: // an unchanged check, which is reported only unless it is compatible
		case other != nil && other.weight() > c.weight():
			merged = append(merged, other)
		default:
			merged = append(merged, c)
		}
	}
	for _, c := range older {
		if !known[c.id()] && !c.isVacuous && c.Impact != diag.Compatible {
			merged = append(merged, c)
		}
	}
	return merged
}
