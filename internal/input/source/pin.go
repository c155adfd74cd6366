package source

import (
	"crypto/sha256"
	"hash"
	"hash/crc32"
	"io"
	"sync"
)

// A pin is the content that a file on disk had when its digest was taken.
type pin struct {
	digest   [sha256.Size]byte
	checksum uint32
	size     int64
	onChange func()
}

var (
	castagnoli   = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })
	spareWindows = sync.Pool{New: func() any { return new([64 << 10]byte) }}
)

// Pin takes the digest of a file on disk. If a later reading finds another content, closing it calls onChange.
// Nothing else may use the file during the call. A failure is left to the next reading.
func (f *File) Pin(onChange func()) {
	if f.data != nil || f.spool != nil || f.Skip != nil {
		return
	}
	content, err := f.Open()
	if err != nil {
		return
	}
	defer content.Close()
	window := spareWindows.Get().(*[64 << 10]byte)
	defer spareWindows.Put(window)
	strong, quick := sha256.New(), crc32.New(castagnoli())
	if size, err := io.CopyBuffer(strong, io.TeeReader(content, quick), window[:]); err == nil {
		f.pin = &pin{[sha256.Size]byte(strong.Sum(nil)), quick.Sum32(), size, onChange}
	}
}

// Digest returns that of the content, if the file is pinned or in memory.
func (f *File) Digest() (digest [sha256.Size]byte, isKnown bool) {
	switch {
	case f.pin != nil:
		return f.pin.digest, true
	case f.data != nil:
		return sha256.Sum256(f.data), true
	}
	return digest, false
}

// A pinnedReader compares what it reads with a pin.
type pinnedReader struct {
	io.Reader
	file io.Closer
	sum  hash.Hash32
	pin  *pin
}

func (p *pin) watch(file io.ReadCloser) io.ReadCloser {
	if p == nil {
		return file
	}
	sum := crc32.New(castagnoli())
	return pinnedReader{io.TeeReader(file, sum), file, sum, p}
}

func (r pinnedReader) Close() error {
	if _, err := io.Copy(io.Discard, r.Reader); err != nil || r.sum.Sum32() != r.pin.checksum {
		r.pin.onChange()
	}
	return r.file.Close()
}
