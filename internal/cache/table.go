package cache

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/crdsmith/crdsmith/internal/atomicfile"
)

// A table holds twice what the largest run has used of it, within these bounds.
const (
	leastTable = 256 << 10
	mostTable  = 8 << 20
)

// A Table is safe for concurrent use. A nil Table keeps nothing.
type Table struct {
	path     string
	isRecent bool // guarded by the Store

	mutex    sync.Mutex
	byID     map[entryID]*entry // nil until the file is read
	content  tableFile
	used     int // bytes
	isNewer  bool
	modified time.Time
}

// A tableFile is the stored form.
type tableFile struct {
	_        struct{} `cbor:",toarray"`
	MostUsed int
	Entries  []*entry // those that were used last come first
}

type entryID [16]byte

type entry struct {
	_      struct{} `cbor:",toarray"`
	ID     entryID
	Sealed []byte
	isUsed bool
}

func idOf(key Key) entryID {
	digest := sha256.Sum256(key[:])
	return entryID(digest[:])
}

func cipherOf(key Key) cipher.AEAD {
	block, _ := aes.NewCipher(key[:]) // the length is right
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}

// Get returns the value of a key, which must always be used with the same type.
func Get[T any](t *Table, key Key) (value T, isFound bool) {
	if t == nil {
		return value, false
	}
	sealed := t.get(idOf(key))
	if sealed == nil {
		return value, false
	}
	encoded, err := cipherOf(key).Open(nil, nil, sealed, nil)
	return value, err == nil && decoding.Unmarshal(encoded, &value) == nil
}

// Put gives a key a value, of which only exported fields are kept.
func Put[T any](t *Table, key Key, value T) {
	if t != nil {
		t.put(idOf(key), cipherOf(key).Seal(nil, nil, encode(value), nil))
	}
}

func (t *Table) get(id entryID) []byte {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.read()
	e := t.byID[id]
	if e == nil {
		return nil
	}
	if !e.isUsed {
		e.isUsed, t.used = true, t.used+len(e.Sealed)
	}
	return e.Sealed
}

func (t *Table) put(id entryID, sealed []byte) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.read()
	if t.used+len(sealed) > mostTable {
		return
	}
	e := t.byID[id]
	if e == nil {
		e = &entry{ID: id}
		t.byID[id], t.content.Entries = e, append(t.content.Entries, e)
	}
	e.Sealed, e.isUsed = sealed, true
	t.used, t.isNewer = t.used+len(sealed), true
}

func (t *Table) read() {
	if t.byID != nil {
		return
	}
	t.byID = map[entryID]*entry{}
	info, err := os.Stat(t.path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > 2*mostTable {
		return
	}
	stored, _ := os.ReadFile(t.path)
	if decoding.Unmarshal(stored, &t.content) != nil || slices.Contains(t.content.Entries, nil) {
		t.content = tableFile{}
	}
	for _, e := range t.content.Entries {
		t.byID[e.ID] = e
	}
	t.modified = info.ModTime()
}

// write reports whether it has written the file.
func (t *Table) write() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if !t.isNewer {
		// The time says which table to remove first, and has no bearing on an answer.
		if t.used > 0 && time.Since(t.modified) > time.Hour {
			_ = os.Chtimes(t.path, time.Time{}, time.Now())
		}
		return false
	}
	t.content.MostUsed = min(max(t.content.MostUsed, t.used), mostTable)
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(t.content.Entries, func(a, b *entry) int { return cmp.Compare(rank[a.isUsed], rank[b.isUsed]) })
	room := min(max(leastTable, 2*t.content.MostUsed), mostTable)
	t.content.Entries = slices.DeleteFunc(t.content.Entries, func(e *entry) bool {
		room -= len(e.Sealed)
		return room < 0
	})
	return os.MkdirAll(filepath.Dir(t.path), 0o700) == nil && atomicfile.WriteUnsynced(t.path, encode(t.content)) == nil
}
