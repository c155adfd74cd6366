package kustomize

import (
	"sync"

	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// globalSchema guards kustomize's OpenAPI schema, which is global. Builds may share it once it is filled.
var globalSchema struct {
	sync.RWMutex
	isFilled bool
}

// useOwnSchema is for a build that replaces the schema. It runs alone.
func useOwnSchema() (done func()) {
	globalSchema.Lock()
	openapi.ResetOpenAPI()
	return func() {
		openapi.ResetOpenAPI()
		globalSchema.isFilled = false
		globalSchema.Unlock()
	}
}

// useSchema is for any other build.
func useSchema() (done func()) {
	// Filling takes long, and a build that finds no other running may not need it.
	if globalSchema.TryLock() {
		if !globalSchema.isFilled {
			return globalSchema.Unlock
		}
		globalSchema.Unlock()
	}
	for {
		globalSchema.RLock()
		if globalSchema.isFilled {
			return globalSchema.RUnlock
		}
		globalSchema.RUnlock()
		globalSchema.Lock()
		openapi.Schema()
		globalSchema.isFilled = true
		globalSchema.Unlock()
	}
}
