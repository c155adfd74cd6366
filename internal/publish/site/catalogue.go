package site

import (
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	kubeversion "k8s.io/apimachinery/pkg/version"

	"github.com/crdsmith/crdsmith/internal/publish"
)

type group struct {
	Name  string
	Kinds []*entry
}

// An entry is a kind with its versions, the one that kubectl prefers first.
type entry struct {
	Name     string
	Versions []version
}

type version struct {
	publish.Kind
	Spec extv1.CustomResourceDefinitionVersion
	Path string // of its page
}

func catalogue(kinds []publish.Kind) (groups []*group) {
	var g *group
	var e *entry
	for _, kind := range kinds {
		if g == nil || g.Name != kind.Group {
			g, e = &group{Name: kind.Group}, nil
			groups = append(groups, g)
		}
		if e == nil || e.Name != kind.Kind {
			e = &entry{Name: kind.Kind}
			g.Kinds = append(g.Kinds, e)
		}
		e.Versions = append(e.Versions, newVersion(kind))
		slices.SortFunc(e.Versions, func(a, b version) int { return kubeversion.CompareKubeAwareVersionStrings(b.Name, a.Name) })
	}
	return groups
}

func newVersion(kind publish.Kind) version {
	// Groups get a directory of their own, since "index.html" is a valid group.
	v := version{Kind: kind, Path: "kinds/" + kind.Group + "/" + strings.ToLower(kind.Kind) + "_" + kind.Name + ".html"}
	for _, spec := range kind.V1.Spec.Versions {
		if spec.Name == kind.Name {
			v.Spec = spec
		}
	}
	return v
}

// Preferred returns the version that a link to the kind leads to.
func (e *entry) Preferred() version { return e.Versions[0] }

// Description returns what the root schema says of the kind.
func (v version) Description() string {
	if v.Schema.Root == nil {
		return ""
	}
	return strings.TrimSpace(v.Schema.Root.Description)
}

// Summary returns the first sentence of the description.
func (v version) Summary() string {
	text := strings.Join(strings.Fields(v.Description()), " ")
	if end := strings.Index(text, ". "); end >= 0 {
		text = text[:end+1]
	}
	return prose.Shorten(text, 200)
}
