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

// serve returns a version on a release. A CRD that the release refuses reaches
// a cluster only after an upgrade, so it is served on the newest.
func serve(d *crd.Definition, version string, r release.Release) servedVersion {
	if d.Judge(r.Behavior()).CRD == nil {
		r = release.Newest
	}
	return servedVersion{d.Version(r.Behavior(), version), r}
}

// releasesOf lists the releases that take the old CRD and tell the versions' objects apart, the newest first.
func (p *pair) releasesOf(versions ...*crd.Version) []release.Release {
	return slices.DeleteFunc(encode.Releases(versions...), func(r release.Release) bool { return p.old.Judge(r.Behavior()).CRD == nil })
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
