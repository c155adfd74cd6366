// Package collector paces Go's garbage collector for a run that reads much and keeps little.
package collector

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// How large the heap may grow before a collection, or to one and a half times
// what is live if that is more. Go's fixed ratio collects a small heap all the
// time, and doubles a large one.
const (
	smallHeap = 64 << 20 // for an editor or a hook
	largeHeap = 160 << 20
)

// Pace tunes the whole process, unless the environment already does. Only a command may call it.
func Pace(inputs []*source.File) { pace(heapGoal(inputs)) }

// PaceLarge is Pace for a run whose inputs are large, and no files of its own.
func PaceLarge() { pace(largeHeap) }

// PaceEditor is Pace for a language server, in which each collection delays the answer to an edit.
func PaceEditor() { pace(2 * smallHeap) }

func pace(goal int) {
	if takeOver() {
		paceNextCollection(goal)
	}
}

// PaceServer is Pace for a server, which is to stay small since a test run may have many.
// Until ready is called, it allows as much as reading the CRDs keeps live.
func PaceServer(crds []*source.File) (ready func()) {
	if !takeOver() {
		return func() {}
	}
	const base, perByte, percent = 40 << 20, 10, 35
	limit := int64(base)
	for _, file := range crds {
		limit += perByte * file.Size()
	}
	ready = func() {
		debug.SetMemoryLimit(math.MaxInt64)
		debug.SetGCPercent(percent)
	}
	if limit < 2*base {
		ready()
	} else {
		debug.SetMemoryLimit(limit)
	}
	return ready
}

// takeOver reports whether the pace is this package's to set.
func takeOver() bool {
	runtime.MemProfileRate = 0 // linking the server turns sampling on
	return os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" && fastpath.Collector.IsOn()
}

func heapGoal(inputs []*source.File) int {
	const fewFiles, fewBytes = 100, 1 << 20
	if len(inputs) > fewFiles {
		return largeHeap
	}
	var size int64
	for _, file := range inputs {
		size += file.Size()
	}
	if size > fewBytes {
		return largeHeap
	}
	return smallHeap
}

// paceNextCollection runs again after each collection, which frees the object that it leaves behind.
func paceNextCollection(goal int) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	debug.SetGCPercent(percentToReach(goal, int(sample[0].Value.Uint64())))
	runtime.AddCleanup(new(*byte), paceNextCollection, goal)
}

// percentToReach returns the GOGC with which a heap of so many live bytes grows to the goal.
func percentToReach(goal, live int) int {
	const smallest = 6 << 20 // so that stacks and globals, which the percentage also counts, make no difference
	live = max(live, smallest)
	return max(50, (goal-live)/(live/100))
}
