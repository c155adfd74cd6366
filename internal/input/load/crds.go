package load

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/crdsmith/crdsmith/internal/cache"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// CRDs are the CRDs in files that only define kinds. They are safe for concurrent use.
type CRDs struct {
	// Broken has a result for what cannot be read in the files that were parsed at once.
	Broken []diag.Result

	define   Define
	shared   *crd.Shared // or nil
	parsed   []*crd.Definition
	deferred []*deferredFile
}

// Define makes a definition of a CRD's document.
type Define func(*source.Document) *crd.Definition

// A deferredFile is a file of which only the words are known until a run needs more.
type deferredFile struct {
	file   *source.File
	key    cache.Key
	hasKey bool // only if there is a cache
	words  wordDigests
	parts  func() []part
}

// A part is a document of a deferred file, or an item of a List there.
type part struct {
	chunk *source.Chunk
	words func() wordSet
	parse func() (definitions []*crd.Definition, isBroken bool)
}

// AllCRDs parses the files at once.
func AllCRDs(ctx context.Context, files []*source.File, define Define) (*CRDs, error) {
	c := &CRDs{define: define}
	var err error
	c.Broken, err = EachObject(ctx, files, func(doc *source.Document) {
		c.parsed = append(c.parsed, DefinedBy(doc, c.define)...)
	})
	return c, err
}

// Join returns the CRDs of both.
func (c *CRDs) Join(other *CRDs) *CRDs {
	return &CRDs{define: c.define, shared: c.shared, parsed: slices.Concat(c.parsed, other.parsed), deferred: slices.Concat(c.deferred, other.deferred)}
}

// All parses and returns every CRD.
func (c *CRDs) All() []*crd.Definition { return c.where(func(*source.File) bool { return true }) }

// In parses and returns the CRDs in the file of a name.
func (c *CRDs) In(name string) []*crd.Definition {
	return c.where(func(file *source.File) bool { return file.Name == name })
}

func (c *CRDs) where(isWanted func(*source.File) bool) []*crd.Definition {
	found := slices.DeleteFunc(slices.Clone(c.parsed), func(d *crd.Definition) bool { return !isWanted(d.Doc.Chunk.File) })
	for _, deferred := range c.deferred {
		if !isWanted(deferred.file) {
			continue
		}
		for _, p := range deferred.parts() {
			definitions, _ := p.parse()
			found = append(found, definitions...)
		}
	}
	return found
}

// CRDsOnDemand leaves each file that may hold a CRD unparsed, until a
// Catalogue is asked for a group or kind that its text names. The other files
// are parsed at once, since they may be CRDs damaged beyond recognition.
// shared and store may be nil.
func CRDsOnDemand(ctx context.Context, files []*source.File, define Define, shared *crd.Shared, store *cache.Store) (*CRDs, error) {
	deferred := make([]*deferredFile, len(files))
	inParallel(len(files), func() func(int) {
		var buffer bytes.Buffer
		return func(i int) {
			f := &deferredFile{file: files[i]}
			// Parsing the file at once reports a failure.
			if f.file.Skip == nil && f.survey(store, &buffer) == nil && (f.words.mayHold(crd.Kind) || f.words.mayHold(crd.XRDKind)) {
				deferred[i] = f
			}
		}
	})
	var now []*source.File
	for i, file := range files {
		if deferred[i] == nil {
			now = append(now, file)
		}
	}
	c, err := AllCRDs(ctx, now, define)
	c.shared, c.deferred = shared, slices.DeleteFunc(deferred, func(f *deferredFile) bool { return f == nil })
	for _, f := range c.deferred {
		f.parts = sync.OnceValue(func() []part { return c.split(f.file) })
	}
	return c, err
}

func (c *CRDs) split(file *source.File) (parts []part) {
	var chunks []*source.Chunk
	for chunk, err := range file.SmallestChunks() {
		if err != nil {
			// Reading the file again for the report gives the error.
			return []part{{
				chunk: &source.Chunk{File: file},
				words: func() wordSet { return nil },
				parse: func() ([]*crd.Definition, bool) { return nil, true },
			}}
		}
		chunks = append(chunks, chunk)
	}
	// Finding one of several chunks again would take reading those before it.
	if len(chunks) == 1 && c.shared != nil {
		chunks[0] = chunks[0].WithoutText()
	}
	for _, chunk := range chunks {
		parts = append(parts, part{
			chunk: chunk,
			words: sync.OnceValue(func() wordSet { return wordsOfChunk(chunk) }),
			parse: sync.OnceValues(func() ([]*crd.Definition, bool) { return c.parse(chunk) }),
		})
	}
	return parts
}

func (c *CRDs) parse(chunk *source.Chunk) (definitions []*crd.Definition, isBroken bool) {
	for _, doc := range c.shared.Decode(chunk) {
		if IsUnreadable(doc) {
			isBroken = true
		} else {
			definitions = append(definitions, DefinedBy(doc, c.define)...)
		}
	}
	return definitions, isBroken
}
