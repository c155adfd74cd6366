// Package blocks stands in for parsing a CRD in one piece. CRDs repeat most of
// their text: a Pod template, a label selector, a whole version.
//
// It cuts out the lines below each "properties:", and hands each distinct block
// to kubectl's parser once. Equal blocks share one value, which nothing may change.
package blocks

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
)

// A Reader keeps the blocks of many CRDs. The zero value is ready, and safe for concurrent use.
type Reader struct {
	mutex  sync.Mutex
	byText map[[sha256.Size]byte]*block
}

// Parse reads one YAML document, and returns nil if there is anything to report.
type Parse func(text []byte) map[string]any

type block struct {
	number int
	once   sync.Once
	value  map[string]any
}

// placeholder starts the value that stands for a block. No input can spell it.
// Its bracket is an error in flow style, where indentation means nothing.
var placeholder = "b" + rand.Text()[:12] + "["

// A piece is the text of a block, or of the document, without the blocks in it.
type piece struct {
	text []byte
	cut  []*block
}

// Read returns what parse gives for the whole text, which must have no alias. It returns nil to decline.
func (r *Reader) Read(text []byte, parse Parse) map[string]any {
	if !fastpath.Blocks.IsOn() {
		return nil
	}
	pieces, isParsed := make([]piece, 1, 32), true
	isCut := split(text, visitor{
		line: func(line []byte, indent int) {
			p := &pieces[len(pieces)-1]
			p.text = append(append(p.text, line[indent:]...), '\n')
		},
		enter: func() {
			pieces = slices.Grow(pieces, 1)[:len(pieces)+1]
			p := &pieces[len(pieces)-1]
			p.text, p.cut = p.text[:0], p.cut[:0]
		},
		leave: func() {
			b := r.find(pieces[len(pieces)-1], parse)
			pieces, isParsed = pieces[:len(pieces)-1], isParsed && b.value != nil
			p := &pieces[len(pieces)-1]
			p.text = append(append(p.text[:len(p.text)-len("\n")], ' '), placeholder...)
			p.text, p.cut = append(strconv.AppendInt(p.text, int64(b.number), 10), '\n'), append(p.cut, b)
		},
	})
	if !isCut || !isParsed {
		return nil
	}
	return pieces[0].read(parse)
}

func (r *Reader) find(p piece, parse Parse) *block {
	digest := sha256.Sum256(p.text)
	r.mutex.Lock()
	b := r.byText[digest]
	if b == nil {
		if r.byText == nil {
			r.byText = map[[sha256.Size]byte]*block{}
		}
		b = &block{number: len(r.byText)}
		r.byText[digest] = b
	}
	r.mutex.Unlock()
	b.once.Do(func() { b.value = p.read(parse) })
	return b
}

// read returns nil unless each placeholder turns out to be the whole value of its key.
// Otherwise a "properties:" was no key, but part of a string.
func (p piece) read(parse Parse) map[string]any {
	object := parse(p.text)
	if len(p.cut) == 0 {
		return object
	}
	byNumber := make(map[string]*block, len(p.cut))
	for _, b := range p.cut {
		byNumber[strconv.Itoa(b.number)] = b
	}
	if fill(object, byNumber) != len(p.cut) {
		return nil
	}
	return object
}

// fill replaces placeholders, and counts them.
func fill(value any, byNumber map[string]*block) (count int) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			count += fill(item, byNumber)
		}
	case map[string]any:
		for _, child := range value {
			count += fill(child, byNumber)
		}
		text, _ := value[key].(string)
		if number, isPlaceholder := strings.CutPrefix(text, placeholder); isPlaceholder && byNumber[number] != nil {
			value[key] = byNumber[number].value
			count++
		}
	}
	return count
}

func indentOf(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " ")) }
