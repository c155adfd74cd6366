package encode

import (
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// Releases lists the newest release, and then each older one on which one of
// the versions stores other values. Each stands for those before it too.
func Releases(versions ...*crd.Version) []release.Release {
	var usesRanges, usesNames bool
	for _, v := range versions {
		schema.Scan(v.Schema.Root, func(n *schema.Node) {
			s := n.Props
			isUnfit := func(limit *float64) bool { return limit != nil && !fitsType(s, *limit) }
			hasUnfitLimit := slices.ContainsFunc([]*float64{s.Minimum, s.Maximum, s.MultipleOf}, isUnfit)
			usesRanges = usesRanges || rangeFormat(s) != "" || hasUnfitLimit || hasMisplacedFormat(s)
			usesNames = usesNames || isNameFormat(s)
		})
	}
	releases := []release.Release{release.Newest}
	if usesRanges {
		releases = append(releases, release.NumberRanges.LastWithout())
	}
	if usesNames {
		releases = append(releases, release.NameFormats.LastWithout())
	}
	return releases
}

// has reports whether the node's release has a feature. At a pruned place it makes no difference.
func (n *Node) has(feature release.Feature) bool { return n == nil || n.tree.behavior.Has(feature) }

func isNameFormat(s *schema.Props) bool {
	name := strings.ReplaceAll(s.Format, "-", "")
	return name == "k8sshortname" || name == "k8slongname"
}

// hasMisplacedFormat reports whether a format of strings stands on a type for which it turns off the check of the type.
func hasMisplacedFormat(s *schema.Props) bool {
	_, isKnown := formats[strings.ReplaceAll(s.Format, "-", "")]
	return isKnown && (s.Type == "object" || s.Type == "array" || s.Type == "boolean")
}

// kindsIn returns the kinds that a schema's type allows on the node's release.
func (n *Node) kindsIn(s *schema.Props) logic.Kind {
	isIgnored := isNameFormat(s) && !n.has(release.NameFormats)
	if hasMisplacedFormat(s) && !isIgnored && !n.has(release.NumberRanges) {
		return kindsOf(s) | logic.String | logic.List
	}
	return kindsOf(s)
}
