// Package background runs what a server starts when it is first needed, and ends it with the server.
package background

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
)

const (
	pollInterval = 2 * time.Millisecond
	timeout      = 30 * time.Second
)

// Tasks are the goroutines of one server.
type Tasks struct {
	ctx     context.Context
	cancel  context.CancelFunc
	mutex   sync.Mutex
	running sync.WaitGroup
}

// New returns tasks that run until End.
func New() *Tasks {
	t := &Tasks{}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t
}

// Context ends with the server.
func (t *Tasks) Context() context.Context { return t.ctx }

// Go runs a function that must return when its context ends. After End it does nothing.
func (t *Tasks) Go(task func(context.Context)) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.ctx.Err() == nil {
		t.running.Go(func() { task(t.ctx) })
	}
}

// End cancels the tasks.
func (t *Tasks) End() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.cancel()
}

// Wait returns, after End, once all tasks have returned.
func (t *Tasks) Wait() { t.running.Wait() }

// Sync starts the informers that are new in a factory, and waits until all have listed their objects.
func (t *Tasks) Sync(factory informers.SharedInformerFactory) error {
	factory.StartWithContext(t.ctx)
	ctx, cancel := context.WithTimeout(t.ctx, timeout)
	defer cancel()
	return factory.WaitForCacheSyncWithContext(ctx).AsError()
}

// Poll waits for a condition that takes a few requests to come about. Upstream's helpers look only every 100 ms.
func (t *Tasks) Poll(condition wait.ConditionWithContextFunc) error {
	const immediate = true
	return wait.PollUntilContextTimeout(t.ctx, pollInterval, timeout, immediate, condition)
}

// Once returns a function that calls start until it has succeeded, and for one caller at a time.
func Once(start func() error) func() error {
	var mutex sync.Mutex
	var isStarted atomic.Bool
	return func() error {
		if isStarted.Load() {
			return nil
		}
		mutex.Lock()
		defer mutex.Unlock()
		if isStarted.Load() {
			return nil
		}
		err := start()
		isStarted.Store(err == nil)
		return err
	}
}
