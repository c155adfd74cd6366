package release

import (
	"slices"
	"testing"
)

// FuzzParse wants any range that parses to be in order, and each of its
// releases to read back as itself.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"", "1.34", "v1.16.1", "1.29..1.37", "1.16.0..1.16.2", "1.37..1.29", " 1.30 ..1.30.999", "1..", "2.0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		target, err := Parse(text)
		if err != nil {
			return
		}
		if len(target) == 0 || !slices.IsSortedFunc(target, Release.compare) || target.String() == "" {
			t.Fatalf("%q gives %v", text, []Release(target))
		}
		for _, r := range target {
			if again, err := Parse(r.String()); err != nil || !slices.Equal(again, Target{r}) {
				t.Fatalf("%q: %s reads back as %v (%v)", text, r, again, err)
			}
		}
	})
}
