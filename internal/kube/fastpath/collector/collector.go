// Package collector paces Go's garbage collector for a run that reads much and keeps little.
package collector

import (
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
	largeHeap = 330 << 20
)

// Pace tunes the whole process, unless the environment already does. Only a command may call it.
func Pace(inputs []*source.File) {
	runtime.MemProfileRate = 0 // linking the server turns sampling on
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" || !fastpath.Collector.IsOn() {
		return
	}
	const fewFiles, fewBytes = 100, 1 << 20
	var size int64
	for _, file := range inputs[:min(len(inputs), fewFiles)] {
		size += file.Size()
	}
	if len(inputs) > fewFiles || size > fewBytes {
		paceNextCollection(largeHeap)
	} else {
		paceNextCollection(smallHeap)
	}
}

// paceNextCollection runs again after each collection, which frees the object that it leaves behind.
func paceNextCollection(goal int) {
	const smallest = 6 << 20 // so that stacks and globals, which the percentage also counts, make no difference
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(int(sample[0].Value.Uint64()), smallest)
	debug.SetGCPercent(max(50, (goal-live)/(live/100)))
	runtime.AddCleanup(new(*byte), paceNextCollection, goal)
}
