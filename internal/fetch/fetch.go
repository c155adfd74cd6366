// Package fetch downloads what a repository depends on, and pins it:
//
//  1. ask the renderers which sources they miss, and download those side by side (fetch.go)
//  2. one file for each sort of source: chart.go, registry.go, git.go, file.go, cluster.go
//  3. unpack into a temporary folder, and rename that into the cache (cache.go, archive.go)
//  4. ask again, since a download may name others
//
// It is the only package that opens a connection to another machine.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/crdsmith/crdsmith/internal/input/remote"
)

const (
	// MaxDepth is how many downloads deep one may be named by another.
	MaxDepth = 5
	parallel = 6
)

// Options say what to fetch.
type Options struct {
	Lock remote.Lock
	Dir  string // of the cache
	// Find renders the repository with a store, which notes what is asked for.
	Find func(*remote.Store) error
	// Update resolves every source anew. Locked resolves none, and DryRun downloads none.
	Update, Locked, DryRun bool
	// Progress is told of each source once. Calls do not overlap.
	Progress func(Event)
}

// An Event is what came of one source.
type Event struct {
	remote.Pin
	// IsCached says that it needed no download.
	IsCached bool
	Err      error
}

// ErrNotPinned is the failure of a source that is new to the lock, under Options.Locked.
var ErrNotPinned = errors.New("it is not in " + remote.LockName)

var errTooDeep = fmt.Errorf("it is named by downloads more than %d deep", MaxDepth)

// An Outcome is what a repository asks for.
type Outcome struct {
	// Lock has a pin for each source that was asked for, and has or had one.
	Lock   remote.Lock
	Failed int
}

// Run fetches all sources. One that fails does not stop the others. The error is that of Find or of the context.
func Run(ctx context.Context, options Options) (Outcome, error) {
	d := newDownloader(options.Dir)
	outcome := Outcome{Lock: remote.Lock{}}
	seen := map[remote.Source]bool{}
	var mutex sync.Mutex
	for depth := 1; ; depth++ {
		// Only what this run has settled is rendered, so that an update never follows an old pin.
		store := &remote.Store{Lock: maps.Clone(outcome.Lock), Dir: options.Dir}
		if err := options.Find(store); err != nil {
			return outcome, err
		}
		var group errgroup.Group
		group.SetLimit(parallel)
		before := len(seen)
		for _, want := range store.Wants() {
			if seen[want.Source()] {
				continue
			}
			seen[want.Source()] = true
			group.Go(func() error {
				event := d.settle(ctx, options, want.Request, depth)
				mutex.Lock()
				defer mutex.Unlock()
				if event.Digest != "" {
					outcome.Lock[event.Source] = event.Pin
				}
				if event.Err != nil {
					outcome.Failed++
				}
				if ctx.Err() == nil {
					options.Progress(event)
				}
				return nil
			})
		}
		_ = group.Wait() // a failure is an event
		if len(seen) == before || ctx.Err() != nil {
			return outcome, ctx.Err()
		}
	}
}

// settle keeps a source's old pin if it fails.
func (d *downloader) settle(ctx context.Context, options Options, request remote.Request, depth int) Event {
	pin, state := (&remote.Store{Lock: options.Lock, Dir: options.Dir}).State(request.Source())
	pin.Source = request.Source()
	event := Event{Pin: pin}
	switch {
	case depth > MaxDepth:
		event.Err = errTooDeep
	case state == remote.Cached && !options.Update:
		event.IsCached = true
	case state == remote.Unpinned && options.Locked:
		event.Err = ErrNotPinned
	case !options.DryRun:
		if options.Update {
			pin = remote.Pin{Source: pin.Source}
		}
		pin, event.Err = d.download(ctx, request, pin)
		if event.Err == nil {
			event.Pin = pin
		}
	}
	return event
}

// Restore downloads the pins of another commit's lock that the cache lacks.
// A pin has no login, so it takes that of today's request for the same address.
func Restore(ctx context.Context, lock remote.Lock, today *remote.Store, progress func(Event)) {
	d, store, wants := newDownloader(today.Dir), &remote.Store{Lock: lock, Dir: today.Dir}, today.Wants()
	for _, pin := range lock.Pins() {
		if _, state := store.State(pin.Source); state == remote.Cached || pin.Kind == remote.Cluster || ctx.Err() != nil {
			continue
		}
		request := remote.Request{URL: pin.Address}
		if i := slices.IndexFunc(wants, func(w *remote.Want) bool { return w.Source().Address == pin.Address }); i >= 0 {
			request = wants[i].Request
		}
		request.Kind, request.Version = pin.Kind, pin.Version
		_, err := d.download(ctx, request, pin)
		progress(Event{Pin: pin, Err: err})
	}
}
