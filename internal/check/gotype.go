package check

import (
	"fmt"
	"path"
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/internal/kube/builtin"
)

// Identify returns the apiVersion and kind of a Go API type, whose values
// usually lack them. The type has the kind's name, and its package the version's.
func (c *Cluster) Identify(t reflect.Type) (apiVersion, kind string, err error) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if known := builtin.OfType(t); known != nil {
		return known.GroupVersion().String(), known.Kind, nil
	}
	kind = t.Name()
	groups := c.run.crds.GroupsOf(kind)
	if len(groups) != 1 {
		return "", "", fmt.Errorf("the value of type %s has no apiVersion and kind, and %d groups have a CRD of that kind", t, len(groups))
	}
	b := c.Target()[len(c.Target())-1].Behavior()
	version := path.Base(t.PkgPath())
	// A CRD that is refused is reported by the write.
	if judgement := c.run.crds.Holding(groups[0], kind).Find(b, groups[0], kind).Judge(b); judgement.CRD != nil {
		switch served := judgement.ServedVersions(); {
		case len(served) == 1:
			version = served[0]
		case !slices.Contains(served, version):
			return "", "", fmt.Errorf("the value of type %s has no apiVersion, and its package is not named like a served version", t)
		}
	}
	return groups[0] + "/" + version, kind, nil
}
