package release

import (
	"math/rand/v2"
	"testing"
)

func TestSetsAreReadAsWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		set := Set(random.Uint64()&random.Uint64()) & (SetOf(newestMinor+1) - 1)
		if read, err := ParseSet(set.String()); err != nil || read != set {
			t.Fatalf("%b is written %s, and read as %b: %v", set, set, read, err)
		}
	}
}

func TestNextIn(t *testing.T) {
	set := SetOf(20) | SetOf(30) | SetOf(31)
	for minor, want := range map[int]string{19: "1.20", 20: "1.30", 30: "1.31", 31: ""} {
		if got, exists := (Release{minor, 0}).Behavior().NextIn(set); exists != (want != "") || exists && got != want {
			t.Errorf("after 1.%d: got %s, %t", minor, got, exists)
		}
	}
	if set.String() != "20-20,30-31" || set.End() != "1.32" {
		t.Errorf("%s ends before %s", set, set.End())
	}
}
