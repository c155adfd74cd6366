package release

// A Feature is a way in which releases differ.
type Feature int

// The features. The table says what each means.
const (
	NameFormats Feature = iota
	CELListExtensions
	NumberRanges
	SetOfObjectsWarning
	IndexedOwnerErrors
	featureCount
)

// A change says from which release a feature holds.
type change struct {
	since       Release
	description string
}

var table = [featureCount]change{
	NameFormats:         {Release{35, 0}, "The formats `k8s-short-name` and `k8s-long-name` are checked."},
	CELListExtensions:   {Release{35, 0}, "CEL: list extensions, such as `sort`, `distinct` and `flatten`."},
	NumberRanges:        {Release{36, 0}, "Values and bounds must fit their type, and the formats `int32` and `float`."},
	SetOfObjectsWarning: {Release{37, 0}, "A set of objects or arrays draws a warning."},
	IndexedOwnerErrors:  {Release{37, 0}, "An error in an owner reference names its index, and a missing field there keeps CEL rules from running."},
}

// Since names the first release that has the feature.
func (f Feature) Since() string {
	since := table[f].since
	if since.patch == 0 {
		since.patch = lastPatch
	}
	return since.String()
}

// settledPatch returns the patch from which a minor release no longer changes.
func settledPatch(minor int) int {
	settled := 0
	for _, c := range table {
		if c.since.minor == minor {
			settled = max(settled, c.since.patch)
		}
	}
	return settled
}

// CELLibraries lists the features that add to CEL, oldest first.
var CELLibraries = []Feature{CELListExtensions}
