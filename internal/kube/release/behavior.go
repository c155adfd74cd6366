package release

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/version"
)

// A featureSet has a bit for each feature.
type featureSet [(featureCount + 63) / 64]uint64

func (s *featureSet) add(f Feature)      { s[f/64] |= 1 << (f % 64) }
func (s *featureSet) has(f Feature) bool { return s[f/64]&(1<<(f%64)) != 0 }

func (s *featureSet) addAll(other featureSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

// agree reports whether two sets have the same of the features in s.
func (s *featureSet) agree(a, b featureSet) bool {
	for i := range s {
		if a[i]&s[i] != b[i]&s[i] {
			return false
		}
	}
	return true
}

// A Behavior answers questions about one release and remembers which were
// asked. Releases that give the same answers behave alike for that input, so
// ask only about a feature that the input uses. It is for one goroutine.
type Behavior struct {
	has, asked featureSet
	minor      int
	askedMinor bool
}

// Behavior returns what r does.
func (r Release) Behavior() *Behavior {
	b := Behavior{minor: r.minor}
	for feature := range featureCount {
		if r.compare(table[feature].since) >= 0 {
			b.has.add(feature)
		}
	}
	return &b
}

// Has reports whether the release has the feature.
func (b *Behavior) Has(feature Feature) bool {
	b.asked.add(feature)
	return b.has.has(feature)
}

// Reached reports whether the release is 1.minor or later, for facts that
// upstream records by number.
func (b *Behavior) Reached(minor int) bool {
	b.askedMinor = true
	return b.minor >= minor
}

func (b *Behavior) adopt(other *Behavior) {
	b.asked.addAll(other.asked)
	b.askedMinor = b.askedMinor || other.askedMinor
}

// LastWithout returns the last minor release that lacks the feature.
func (f Feature) LastWithout() Release { return Release{table[f].since.minor - 1, lastPatch} }

// Wordings returns a release for each way in which common errors of resources are worded, newest first.
func Wordings() Target {
	return Target{Newest, WordsOf135.LastWithout(), WordsOf134.LastWithout(), WordsOf132.LastWithout()}
}

// Compatibility returns the version at which upstream's versioned libraries
// and formats hold the feature. A server stays compatible with the release
// before it, so that it can be rolled back.
func (f Feature) Compatibility() *version.Version {
	return version.MajorMinor(1, uint(table[f].since.minor-1))
}

// CompatibilityBefore returns the last version without the feature.
func (f Feature) CompatibilityBefore() *version.Version {
	return f.Compatibility().SubtractMinor(1)
}

// A Memo computes a value once for all releases that behave alike for it.
// It is safe for concurrent use.
type Memo[T any] struct {
	mutex   sync.Mutex
	entries []memoEntry[T]
}

type memoEntry[T any] struct {
	Behavior
	value T
}

// Get returns the value for b, which then counts as having been asked
// whatever the value depends on.
func (m *Memo[T]) Get(b *Behavior, compute func(*Behavior) T) T {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, entry := range m.entries {
		if entry.asked.agree(entry.has, b.has) && (!entry.askedMinor || entry.minor == b.minor) {
			b.adopt(&entry.Behavior)
			return entry.value
		}
	}
	fresh := Behavior{has: b.has, minor: b.minor}
	value := compute(&fresh)
	m.entries = append(m.entries, memoEntry[T]{fresh, value})
	b.adopt(&fresh)
	return value
}
