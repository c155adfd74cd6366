package source

import (
	"crypto/sha256"
	"sync/atomic"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// A Chunk is the text that kubectl hands to a decoder in one piece: what lies
// between two --- lines, or one of several JSON values. Of a large List,
// it is one item.
type Chunk struct {
	File         *File
	Text         []byte
	Line, Column int // where Text starts
	Offset       int // the same, in bytes of UTF-8
	IsJSON       bool

	fault *diag.Finding // set where the file cannot be split any further
	more  bool          // the file goes on after this chunk
	list  *listType     // set in an item of a List that was split by its text
	// oversized stands for a document past the size limit, and has no Text.
	oversized bool
	// notAManifest adds that it starts the file, and not as a manifest does.
	notAManifest bool

	weak   *weakContent // set in place of Text
	index  textIndex
	digest atomic.Pointer[[sha256.Size]byte]
}

// A Format is the language of a text.
type Format int

// The formats that kubectl reads.
const (
	YAML Format = iota
	JSON
)

// Format returns the language of the chunk's text.
func (c *Chunk) Format() Format {
	if c.IsJSON {
		return JSON
	}
	return YAML
}

// A ChunkID is the same for a chunk each time its file is read.
type ChunkID struct {
	file         *File
	line, column int
}

// ID identifies the chunk.
func (c *Chunk) ID() ChunkID { return ChunkID{c.File, c.Line, c.Column} }

// Digest returns that of the text, which the items of a List share.
func (c *Chunk) Digest() [sha256.Size]byte {
	if c.digest.Load() == nil {
		c.digest.Store(new(sha256.Sum256(c.Text)))
	}
	return *c.digest.Load()
}

// Follows reports whether c comes later in the same file.
func (c *Chunk) Follows(other *Chunk) bool {
	return c.File == other.File && (c.Line > other.Line || c.Line == other.Line && c.Column > other.Column)
}

// EndsSplitting reports whether the chunk stands for a fault after which the file cannot be split.
func (c *Chunk) EndsSplitting() bool { return c.fault != nil }

// ImpliedKind returns the kind that an item takes from its List if it names none, or "".
func (c *Chunk) ImpliedKind() string {
	if c.list == nil {
		return ""
	}
	return c.list.itemKind
}

// IsListItem reports whether the chunk was cut out of a List.
func (c *Chunk) IsListItem() bool { return c.list != nil }
