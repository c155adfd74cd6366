package cli

import (
	"os"
	"runtime"
)

// headroom is how much more garbage may pile up than Go's default allows.
const headroom = 96 << 20

// spareCollector makes garbage collection rarer until release is called. A
// block that is never touched takes no memory, but counts when the next
// collection is planned. A higher GOGC would multiply the memory of large inputs.
func spareCollector() (release func()) {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	block := make([]byte, headroom)
	return func() { runtime.KeepAlive(block) }
}
