// Package startup keeps the garbage collector from running while most imported packages initialise.
// They allocate some 20 MB, and a collection slows them. Only a program's main package imports it.
//
// Go initialises packages in the order of their paths, each after its imports.
// So this one comes early only as long as it imports little.
package startup

import (
	"runtime"
	"runtime/debug"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
)

// percent makes the first collection start at 32 MB, and not at 4.
const percent = 800

func init() {
	if fastpath.MayPace() {
		runtime.AddCleanup(new(*byte), restore, debug.SetGCPercent(percent))
	}
}

// restore runs after the first collection, and leaves a pace that a command has set since.
func restore(usual int) {
	if current := debug.SetGCPercent(usual); current != percent {
		debug.SetGCPercent(current)
	}
}
