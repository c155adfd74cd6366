package site

import (
	"cmp"
	"regexp"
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

// Preferred returns the version that a link to the kind leads to: the first that is not deprecated, if there is one.
func (e *entry) Preferred() version {
	return e.Versions[max(0, slices.IndexFunc(e.Versions, func(v version) bool { return !v.Spec.Deprecated }))]
}

// abbreviation matches a word whose dot ends no sentence.
var abbreviation = regexp.MustCompile(`(?i)^\W*(?:(?:[a-z]\.){2,}|(?:etc|vs|cf|eg|ie|approx|incl)\.)$`)

// Summary returns the first sentence of the description, or else the title.
func (v version) Summary() string {
	if v.Schema.Root == nil {
		return ""
	}
	words := strings.Fields(cmp.Or(v.Schema.Root.Description, v.Schema.Root.Title))
	if last := slices.IndexFunc(words, func(word string) bool { return strings.HasSuffix(word, ".") && !abbreviation.MatchString(word) }); last >= 0 {
		words = words[:last+1]
	}
	return prose.Shorten(strings.Join(words, " "), 200)
}
