package check

import (
	"bytes"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// Files that only define kinds are parsed at once where that costs little, so
// that their syntax errors show whether or not a resource needs them.
const (
	smallTotal = 1 << 20
	smallFile  = 8 << 10
	// A larger file is not read into memory for its words.
	largestShelved = 64 << 20
)

// A shelved is a file of CRDs of which only the words are known.
type shelved struct {
	file  *source.File
	words source.Words
	parts func() []part
}

// A part is a chunk of a shelved file.
type part struct {
	words source.Words
	parse func() (definitions []*crd.Definition, isBroken bool)
}

// shelve splits the files into those to parse now and those that can wait.
func (c *Checker) shelve(files []*source.File) (now []*source.File, shelf []*shelved) {
	var total int64
	sizes := make([]int64, len(files))
	for i, file := range files {
		sizes[i] = file.Size()
		total += sizes[i]
	}
	if total <= smallTotal {
		return files, nil
	}
	words := make([]source.Words, len(files))
	inParallel(len(files), func() func(int) {
		var buffer bytes.Buffer
		return func(i int) {
			if sizes[i] >= smallFile && sizes[i] <= largestShelved && files[i].Skip == nil {
				words[i], _ = files[i].Words(&buffer) // parsing it now gives the error
			}
		}
	})
	for i, file := range files {
		if words[i] == nil || !words[i].MayHold(crd.Kind) {
			now = append(now, file)
		} else {
			shelf = append(shelf, &shelved{file, words[i], sync.OnceValue(func() []part { return c.split(file) })})
		}
	}
	return now, shelf
}

func (c *Checker) split(file *source.File) (parts []part) {
	var chunks []*source.Chunk
	for chunk, err := range file.Chunks() {
		if err != nil {
			return []part{{parse: func() ([]*crd.Definition, bool) { return nil, true }}}
		}
		chunks = append(chunks, chunk)
	}
	for _, chunk := range chunks {
		p := part{parse: sync.OnceValues(func() ([]*crd.Definition, bool) { return c.parse(chunk) })}
		if len(chunks) > 1 {
			p.words = chunk.Words()
		}
		parts = append(parts, p)
	}
	return parts
}

func (c *Checker) parse(chunk *source.Chunk) (definitions []*crd.Definition, isBroken bool) {
	for _, doc := range chunk.Decode() {
		if isUnreadable(doc) {
			isBroken = true
		} else if crd.Is(doc) {
			definitions = append(definitions, c.define(doc))
		}
	}
	return definitions, isBroken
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
