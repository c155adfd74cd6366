package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// garbageRoom is how much garbage may pile up between collections, or half of
// what is live if that is more. Go's fixed ratio collects a small heap all the
// time, and doubles a large one.
const garbageRoom = 128 << 20

// paceCollector tunes the process for a run that reads much and keeps little,
// unless the environment already does.
func paceCollector() {
	runtime.MemProfileRate = 0 // linking the server turns sampling on
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		paceNextCollection(struct{}{})
	}
}

func paceNextCollection(struct{}) {
	const smallestHeap = 4 << 20 // that the runtime applies the percentage to
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(50, 100*garbageRoom/max(live[0].Value.Uint64(), smallestHeap))))
	runtime.AddCleanup(new(*byte), paceNextCollection, struct{}{})
}
