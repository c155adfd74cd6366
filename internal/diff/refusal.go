package diff

import (
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// isAccepted reports whether the CRDs can be compared, and adds a change for each that a release refuses.
// Every release must take the new one, and some release the old one.
func (p *pair) isAccepted() bool {
	switch refusing := p.refusing(p.old); {
	case len(refusing) == len(p.options.releases()):
		p.addRefusal(diag.Undecided, p.old, refusing, "the old CRD, so the two are not compared")
		p.refused = true
	case len(refusing) > 0:
		p.addRefusal(diag.Compatible, p.old, refusing, "the old CRD, so the two are compared on the other releases")
	}
	if refusing := p.refusing(p.new); len(refusing) > 0 {
		p.addRefusal(diag.Breaking, p.new, refusing, "the new CRD, so the two are not compared")
		p.refused = true
	}
	return !p.refused
}

// refusing lists the releases that refuse a CRD, which may be nil.
func (p *pair) refusing(d *crd.Definition) release.Target {
	return slices.DeleteFunc(slices.Clone(p.options.releases()), func(r release.Release) bool { return d == nil || takes(r, d) })
}

func (p *pair) addRefusal(impact diag.Impact, d *crd.Definition, refusing release.Target, what string) {
	server := "the server"
	if p.options.Target != nil {
		server = "Kubernetes " + refusing.String()
	}
	refusal := d.Judge(refusing[len(refusing)-1].Behavior()).Refusal()
	c := p.add(impact, diag.CRDRefused, "", nil, "%s refuses %s", server, what)
	c.File, c.Position, c.Reason = fileOf(d), refusal.Position, refusal.Sentence()
}
