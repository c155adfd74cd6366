package check

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// These bound how far reading runs ahead of the output, and so the memory. A
// larger chunk is worked on alone.
const (
	chunksPerWorker = 32
	bytesAhead      = 8 << 20
)

func weight(chunk *source.Chunk) int64 {
	size := len(chunk.Text)
	if chunk.MayExpand() {
		size += bytesAhead / 4
	}
	return int64(min(size, bytesAhead))
}

// eachChunk runs work on the files' chunks in parallel, and hands the values
// to collect in the files' order, on the caller's goroutine.
func eachChunk[T any](ctx context.Context, files []*source.File, workers int,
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

	room := semaphore.NewWeighted(bytesAhead)
	waiting, inOrder := make(chan task, workers*chunksPerWorker), make(chan task, workers*chunksPerWorker)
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
