package prose

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the candidate that word is most likely a misspelling of.
func Closest(word string, candidates []string) (string, bool) {
	best, distance := Nearest(word, candidates)
	return best, distance <= Tolerance(word)
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func fold(word string) string { return separators.Replace(strings.ToLower(word)) }

// Tolerance is the largest distance that counts as a misspelling. It grows with
// the word, since short words are all close to each other.
func Tolerance(word string) int { return min(len(word)/3, 3) }

// Nearest returns the candidate with the smallest edit distance, ignoring case and separators.
func Nearest(word string, candidates []string) (best string, distance int) {
	distance = len(word) + 1
	folded := fold(word)
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		other := fold(candidate)
		if gap := len(folded) - len(other); max(gap, -gap) > Tolerance(word) {
			continue
		}
		d := levenshtein.ComputeDistance(folded, other)
		if d == 2 && slices.Equal(sortedBytes(folded), sortedBytes(other)) {
			d = 1 // two letters swapped
		}
		if d < distance {
			best, distance = candidate, d
		}
	}
	return best, distance
}

func sortedBytes(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }

// OnlyClosest is like Closest, but fails if word could also be a misspelling of
// another candidate. A candidate that differs only in case or separators wins
// over those that differ in their letters. It also fails for what may be an opposite, or another version.
func OnlyClosest(word string, candidates []string) (string, bool) {
	var same, near []string
	for _, candidate := range slices.Compact(slices.Sorted(slices.Values(candidates))) {
		_, distance := Nearest(word, []string{candidate})
		switch {
		case distance == 0:
			same = append(same, candidate)
		case distance <= Tolerance(word):
			near = append(near, candidate)
		}
	}
	if len(same) > 0 {
		near = same
	}
	if len(near) != 1 || mayBeOpposites(word, near[0]) || differInNumber(word, near[0]) {
		return "", false
	}
	return near[0], true
}

// differInNumber reports whether two words both have digits, and not the same ones. So do TLSv1.2 and TLSv1.3.
func differInNumber(a, b string) bool {
	digits := func(word string) string {
		return strings.Join(strings.FieldsFunc(word, func(r rune) bool { return r < '0' || r > '9' }), "")
	}
	return digits(a) != "" && digits(b) != "" && digits(a) != digits(b)
}

// mayBeOpposites reports whether two similar words start differently, by more
// than one slip. So do maxSize and minSize, or Insecure and Secure.
func mayBeOpposites(word, candidate string) bool {
	const prefixLength = 2
	prefix := func(text string) string {
		folded := fold(text)
		return folded[:min(prefixLength, len(folded))]
	}
	_, distance := Nearest(word, []string{candidate})
	return distance > 1 && prefix(word) != prefix(candidate)
}
