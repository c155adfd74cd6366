// Package release knows what each Kubernetes release does. No other
// package compares version numbers: they ask a Behavior for a Feature.
package release

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// lastPatch stands for the last patch of a minor release, whichever that is.
const lastPatch = math.MaxInt

// A Release is one version of Kubernetes 1.x.
type Release struct{ minor, patch int }

// Newest is the release that the linked Kubernetes libraries belong to.
var Newest = Release{newestMinor, lastPatch}

func (r Release) String() string {
	if r.patch == lastPatch {
		return fmt.Sprintf("1.%d", r.minor)
	}
	return fmt.Sprintf("1.%d.%d", r.minor, r.patch)
}

// Version returns the release as a server reports it. For the last patch that is the first, as in Helm.
func (r Release) Version() string { return fmt.Sprintf("v1.%d.%d", r.minor, r.patch%lastPatch) }

func (r Release) compare(other Release) int {
	return cmp.Or(cmp.Compare(r.minor, other.minor), cmp.Compare(r.patch, other.patch))
}

// A Target is the releases to check against, oldest first.
type Target []Release

// Parse reads 1.34, 1.34.2 or 1.34..1.37. A release without a patch means its
// last one, a range covers every patch, and "" means the newest release. So does
// a release that is newer than the table: see Remark.
func Parse(text string) (Target, error) {
	if text == "" {
		return Target{Newest}, nil
	}
	from, to, isRange := strings.Cut(text, "..")
	first, err := parseOne(from)
	if err != nil || !isRange {
		return Target{first.orNewest()}, err
	}
	last, err := parseOne(to)
	if err != nil {
		return nil, err
	}
	if first.patch == lastPatch {
		first.patch = 0
	}
	if first.compare(last) > 0 {
		return nil, fmt.Errorf("the range %q runs backwards: write %s..%s", text, to, from)
	}
	return between(first.orNewest(), last.orNewest()), nil
}

func (r Release) orNewest() Release {
	if r.minor > newestMinor {
		return Newest
	}
	return r
}

// Remark says that Parse took the newest release for a later one, or returns "".
func Remark(text string) string {
	ends := strings.Split(text, "..")
	last, err := parseOne(ends[len(ends)-1])
	if err != nil || last.minor <= newestMinor {
		return ""
	}
	return fmt.Sprintf("Kubernetes %s is newer than this crdsmith knows, so it is judged as %s", last, Newest)
}

// between lists the last patch of each minor release, and before it the
// patches that behave differently.
func between(first, last Release) Target {
	var target Target
	for minor := first.minor; minor <= last.minor; minor++ {
		for patch := range settledPatch(minor) {
			if r := (Release{minor, patch}); r.compare(first) >= 0 && r.compare(last) < 0 {
				target = append(target, r)
			}
		}
		if minor < last.minor {
			target = append(target, Release{minor, lastPatch})
		}
	}
	return append(target, last)
}

var spelling = regexp.MustCompile(`^v?1\.(\d{1,3})(?:\.(\d{1,3}))?$`)

func parseOne(text string) (Release, error) {
	known := fmt.Sprintf("the known releases are %s", strings.Join(Minors(), ", "))
	match := spelling.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return Release{}, fmt.Errorf("%q is not a Kubernetes release such as 1.34 or 1.34.2, or a range such as 1.34..1.37; %s", text, known)
	}
	r := Release{patch: lastPatch}
	r.minor, _ = strconv.Atoi(match[1]) // the pattern admits only short numbers
	if match[2] != "" {
		r.patch, _ = strconv.Atoi(match[2])
	}
	if r.minor < oldestMinor {
		return Release{}, fmt.Errorf("release %s is too old: structural schemas came with 1.%d; %s", r, oldestMinor, known)
	}
	return r, nil
}

// Minors names the known releases, oldest first.
func Minors() []string {
	var names []string
	for minor := oldestMinor; minor <= newestMinor; minor++ {
		names = append(names, Release{minor, lastPatch}.String())
	}
	return names
}

// Names spells a part of a target. A minor release stands for all its patches.
func (t Target) Names() []string {
	var names []string
	for _, r := range t {
		if r.patch == lastPatch || !slices.Contains(t, Release{r.minor, lastPatch}) {
			names = append(names, r.String())
		}
	}
	return names
}

// Has reports whether any release of the target has the feature.
func (t Target) Has(feature Feature) bool { return t[len(t)-1].Behavior().Has(feature) }

// Lacks reports whether any release of the target lacks the feature.
func (t Target) Lacks(feature Feature) bool { return !t[0].Behavior().Has(feature) }

// First names the first patch that the target's release at an index stands for.
func (t Target) First(index int) string {
	if r := t[index]; index > 0 && t[index-1].minor == r.minor {
		return Release{r.minor, t[index-1].patch + 1}.String()
	}
	return t[index].String()
}

// String spells the target briefly: 1.34, or 1.34..1.37.
func (t Target) String() string { return Span(t.Names()) }

// Span shortens the result of Names by joining neighbours: 1.16.0..1.16.1, 1.25..1.37.
func Span(names []string) string {
	var spans []string
	for start := 0; start < len(names); {
		end := start
		for end+1 < len(names) && adjacent(names[end], names[end+1]) {
			end++
		}
		if end == start {
			spans = append(spans, names[start])
		} else {
			spans = append(spans, names[start]+".."+names[end])
		}
		start = end + 1
	}
	return strings.Join(spans, ", ")
}

func adjacent(before, after string) bool {
	a, _ := parseOne(before)
	b, _ := parseOne(after)
	if a.patch == lastPatch {
		return b.minor == a.minor+1
	}
	return b.minor == a.minor
}
