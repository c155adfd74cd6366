package collector

import (
	"runtime/debug"
	"slices"
	"testing"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
)

func files(count, size int) []*source.File {
	return slices.Repeat([]*source.File{source.Bytes("a.yaml", make([]byte, size))}, count)
}

func TestManyFilesOrBytesGetTheLargeHeap(t *testing.T) {
	for _, c := range []struct{ count, size, want int }{
		{0, 0, smallHeap},
		{100, 1000, smallHeap},
		{101, 1, largeHeap},
		{1, 1 << 20, smallHeap},
		{2, 600_000, largeHeap},
	} {
		if got := heapGoal(files(c.count, c.size)); got != c.want {
			t.Errorf("%d files of %d bytes: got %d, want %d", c.count, c.size, got, c.want)
		}
	}
}

func TestTheLimitIsTheGoalUnlessMoreIsLive(t *testing.T) {
	const goal = 60 << 20
	for live, want := range map[int]int{0: goal, 20 << 20: goal, 50 << 20: 101 << 20, 600 << 20: 1036 << 20} {
		if got := limitFor(goal, live); got != want {
			t.Errorf("%d live bytes: got %d, want %d", live, got, want)
		}
	}
}

func TestTheGoalOfACheckGrowsWithItsWork(t *testing.T) {
	for allocated, want := range map[int]int{0: leastForCheck, 100 << 20: 75 << 20, 1 << 30: mostForCheck} {
		if got := goalOfCheck(allocated); got != want {
			t.Errorf("%d allocated bytes: got %d, want %d", allocated, got, want)
		}
	}
}

func TestPaceYieldsToTheEnvironment(t *testing.T) {
	if !fastpath.Collector.IsOn() {
		t.Skip("the stand-in is turned off")
	}
	const untouched = 77
	paces := func(gogc, limit string) bool {
		t.Setenv("GOGC", gogc)
		t.Setenv("GOMEMLIMIT", limit)
		before := debug.SetGCPercent(untouched)
		Pace(nil)
		return debug.SetGCPercent(before) != untouched
	}
	// Pacing cannot be stopped, so the case that starts it comes last.
	if paces("200", "") || paces("", "1GiB") {
		t.Error("Pace overrode a setting of the environment")
	}
	if !paces("", "") {
		t.Error("Pace left the collector as it was")
	}
}
