// Package collector paces Go's garbage collector for a run that reads much and keeps little.
package collector

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// How much memory Go may take, unless what is live needs more. Go's fixed
// ratio collects a small heap all the time, and doubles a large one.
const (
	smallHeap = 80 << 20
	largeHeap = 400 << 20

	leastForCheck = 40 << 20
	mostForCheck  = 188 << 20
)

// Pace tunes the whole process, unless the environment already does. Only a command may call it.
func Pace(inputs []*source.File) { paceTo(heapGoal(inputs)) }

// PaceLarge is Pace for a run whose inputs are large, and no files of its own.
func PaceLarge() { paceTo(largeHeap) }

// PaceEditor is Pace for a language server, in which each collection delays the answer to an edit.
func PaceEditor() { paceTo(144 << 20) }

// PaceCheck is Pace for a run whose work does not follow from the size of its inputs, since a cache may know them.
// After a call of widen, it is PaceLarge.
func PaceCheck() (widen func()) {
	var isWide atomic.Bool
	pace(func(allocated int) int {
		if isWide.Load() {
			return largeHeap
		}
		return goalOfCheck(allocated)
	})
	return func() { isWide.Store(true) }
}

// goalOfCheck grows with the work done so far, so that a short run stays small and a long one collects seldom.
func goalOfCheck(allocated int) int { return min(max(allocated*3/4, leastForCheck), mostForCheck) }

func paceTo(goal int) { pace(func(int) int { return goal }) }

func pace(goal func(allocated int) int) {
	if takeOver() {
		paceNextCollection(goal)
		debug.SetGCPercent(-1)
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
		debug.SetGCPercent(100)
	}
	return ready
}

// takeOver reports whether the pace is this package's to set.
func takeOver() bool {
	runtime.MemProfileRate = 0 // linking the server turns sampling on
	return fastpath.MayPace()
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
// It sets a limit and no percentage, which would let the heap grow manifold whenever this call comes late.
func paceNextCollection(goal func(allocated int) int) {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	allocated, live := int(sample[0].Value.Uint64()), int(sample[1].Value.Uint64())
	debug.SetMemoryLimit(int64(limitFor(goal(allocated), live)))
	runtime.AddCleanup(new(*byte), paceNextCollection, goal)
}

// limitFor returns the memory that the process may take for Go, with so many live bytes.
func limitFor(goal, live int) int {
	const ofRuntime = 16 << 20 // for stacks and the collector's own tables
	return max(goal, live+live*7/10+ofRuntime)
}
