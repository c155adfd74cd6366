package release

import (
	"fmt"
	"math/bits"
	"strings"
)

// A Set holds minor releases, for the tables that are made of upstream's data.
type Set uint64

// SetOf returns the set of one minor release.
func SetOf(minor int) Set { return 1 << minor }

// ParseSet reads what String writes.
func ParseSet(text string) (set Set, err error) {
	for span := range strings.SplitSeq(strings.TrimPrefix(text, "none"), ",") {
		if span == "" {
			continue
		}
		var first, last int
		if _, err := fmt.Sscanf(span, "%d-%d", &first, &last); err != nil {
			return 0, fmt.Errorf("%q is no set of releases: %w", text, err)
		}
		set |= SetOf(last+1) - SetOf(first)
	}
	return set, nil
}

// String spells the minor numbers as spans: 15-21,30-37.
func (s Set) String() string {
	if s == 0 {
		return "none"
	}
	var spans []string
	for s != 0 {
		first := bits.TrailingZeros64(uint64(s))
		end := first + bits.TrailingZeros64(^uint64(s>>first))
		spans = append(spans, fmt.Sprintf("%d-%d", first, end-1))
		s &^= SetOf(end) - 1
	}
	return strings.Join(spans, ",")
}

// StartsBefore reports whether the set has a release older than the feature.
func (s Set) StartsBefore(f Feature) bool { return s&(SetOf(table[f].since.minor)-1) != 0 }

// IsIn reports whether the set has the release.
func (b *Behavior) IsIn(s Set) bool { return s&SetOf(b.Minor()) != 0 }

// Minor returns the release's number, for upstream's functions that take one.
func (b *Behavior) Minor() int {
	b.askedMinor = true
	return b.minor
}

// NextIn names the set's first release after this one, if there is one.
func (b *Behavior) NextIn(s Set) (name string, exists bool) {
	later := s &^ (SetOf(b.Minor()+1) - 1)
	return fmt.Sprintf("1.%d", bits.TrailingZeros64(uint64(later))), later != 0
}

// End names the release that follows the set's last one.
func (s Set) End() string { return fmt.Sprintf("1.%d", bits.Len64(uint64(s))) }

// EndsBy reports whether the set has no release with the feature.
func (s Set) EndsBy(f Feature) bool { return s < SetOf(table[f].since.minor) }
