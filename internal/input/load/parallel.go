package load

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// weight is how much of the read-ahead a chunk takes up.
func weight(chunk *source.Chunk) int64 {
	size := len(chunk.Text)
	if chunk.MayExpand() {
		size += source.Sizes.BytesAhead / 4
	}
	return int64(min(size, source.Sizes.BytesAhead))
}

// EachChunk runs work on the files' chunks in parallel, and hands the values
// to collect in the files' order, on the caller's goroutine.
func EachChunk[T any](ctx context.Context, files []*source.File, workers int,
	work func(*source.Chunk) T, collect func(*source.Chunk, T) error,
) error {
	type task struct {
		chunk *source.Chunk
		err   error
		size  int64
		value chan T
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()

	room := semaphore.NewWeighted(int64(source.Sizes.BytesAhead))
	waiting := make(chan task, workers*source.Sizes.ChunksAhead)
	inOrder := make(chan task, cap(waiting))
	running.Go(func() {
		defer close(waiting)
		defer close(inOrder)
		for _, file := range files {
			for chunk, err := range file.Chunks() {
				t := task{chunk: chunk, err: err, value: make(chan T, 1)}
				if err == nil {
					t.size = weight(chunk)
				}
				if room.Acquire(ctx, t.size) != nil {
					return
				}
				select {
				case inOrder <- t:
					waiting <- t
				case <-ctx.Done():
					return
				}
			}
		}
	})
	for range workers {
		running.Go(func() {
			for t := range waiting {
				if t.err == nil && ctx.Err() == nil {
					t.value <- work(t.chunk)
				}
			}
		})
	}

	for t := range inOrder {
		if t.err != nil {
			return t.err
		}
		select {
		case value := <-t.value:
			// Work that was cut short may have given a wrong value.
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := collect(t.chunk, value); err != nil {
				return err
			}
			room.Release(t.size)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return ctx.Err()
}

// Keep holds the first files of directories in memory, up to Sizes.KeptInputs, since a check reads each several times.
func Keep(files []*source.File) {
	room := int64(source.Sizes.KeptInputs)
	var taken atomic.Int64
	InParallel(len(files), func(i int) {
		if file := files[i]; file.InDirectory && file.Skip == nil && taken.Load() < room && taken.Add(file.Size()) <= room {
			file.Keep()
		}
	})
}

// InParallel calls work for each index below count.
func InParallel(count int, work func(index int)) {
	inParallel(count, func() func(int) { return work })
}

// inParallel hands each index below count to one of the workers that it makes.
func inParallel(count int, newWorker func() func(index int)) {
	var next atomic.Int64
	var running sync.WaitGroup
	for range min(count, runtime.GOMAXPROCS(0)) {
		running.Go(func() {
			work := newWorker()
			for i := int(next.Add(1)); i <= count; i = int(next.Add(1)) {
				work(i - 1)
			}
		})
	}
	running.Wait()
}
