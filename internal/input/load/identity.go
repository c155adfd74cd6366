package load

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/cespare/xxhash/v2"

	"github.com/crdsmith/crdsmith/internal/cache"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// This file tells a cache what files and lookups depend on, without parsing.

// KeyOfFile covers a file's name and content, and all that a walk has noted of it. A file on disk must be pinned.
func KeyOfFile(file *source.File) (key cache.Key, isKnown bool) {
	content, isKnown := file.Digest()
	return cache.KeyOf(struct {
		Traits  source.Traits
		Content cache.Key
	}{file.Traits(), content}), isKnown
}

// wordDigests is a wordSet that spells no value: eight bytes for each word, sorted. It is nil if the words cannot be told.
type wordDigests []byte

func (w wordSet) digests() wordDigests {
	if w == nil {
		return nil
	}
	sums := make([]uint64, 0, len(w))
	for word := range w {
		sums = append(sums, xxhash.Sum64String(word))
	}
	slices.Sort(sums)
	digests := make(wordDigests, 0, 8*len(sums))
	for _, sum := range sums {
		digests = binary.BigEndian.AppendUint64(digests, sum)
	}
	return digests
}

func (w wordDigests) mayHold(value string) bool {
	sum := xxhash.Sum64String(value)
	_, found := sort.Find(len(w)/8, func(i int) int { return cmp.Compare(sum, binary.BigEndian.Uint64(w[8*i:])) })
	return found || w == nil || !isWord(value)
}

// survey finds the file's words, in the store if that is not nil and knows them.
func (f *deferredFile) survey(store *cache.Store, buffer *bytes.Buffer) error {
	var table *cache.Table
	if store != nil {
		f.file.Pin(store.Abandon)
		if f.key, f.hasKey = KeyOfFile(f.file); f.hasKey {
			table = store.Table(cache.KeyOf([]string{"words", f.file.Dir()}))
		}
	}
	var isKnown bool
	if f.words, isKnown = cache.Get[wordDigests](table, f.key); isKnown {
		return nil
	}
	words, err := wordsOfFile(f.file, buffer)
	if err == nil {
		f.words = words.digests()
		cache.Put(table, f.key, f.words)
	}
	return err
}

// Unparsed returns the key of each deferred file that may name a group or a kind, and whether all of them have one.
func (c *Catalogue) Unparsed(word string) (keys []cache.Key, areKnown bool) {
	for _, file := range c.given.deferred {
		if word == "" || !file.words.mayHold(word) {
			continue
		}
		if !file.hasKey {
			return nil, false
		}
		keys = append(keys, file.key)
	}
	return keys, true
}

// Parsed returns the CRDs that are in no deferred file: those of the inputs, and the given ones.
func (c *Catalogue) Parsed() (inputs, given []*source.Document) {
	for _, definition := range slices.Concat(c.inputs, c.given.parsed) {
		given = append(given, definition.Doc)
	}
	return given[:len(c.inputs)], given[len(c.inputs):]
}

// IsDamaged reports whether a lookup has met something that Broken will report.
func (c *Catalogue) IsDamaged() bool {
	for range c.broken.Range {
		return true
	}
	return false
}
