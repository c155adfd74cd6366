package source

import (
	"bytes"
	"iter"
	"strings"
)

// What follows tells, without parsing, which values a chunk cannot hold. A
// value without spaces or quotes is spelt out in the text, unless it is disguised.

// MayContain reports whether the word, which is all letters, may start a value
// in the chunk that is all letters too. It errs only towards yes.
func (c *Chunk) MayContain(word string) bool {
	return c.list != nil && strings.Contains(c.list.itemKind, word) || bytes.Contains(c.Text, []byte(word)) || mayDisguise(c.Text)
}

// DottedNames yields, among others, each value of the chunk for which
// IsDottedName holds. If that cannot be told, it is nil.
func (c *Chunk) DottedNames() iter.Seq[[]byte] {
	if mayDisguise(c.Text) {
		return nil
	}
	return func(yield func([]byte) bool) {
		text := c.Text
		for dot := bytes.IndexByte(text, '.'); dot >= 0; dot = bytes.IndexByte(text, '.') {
			end := dot + 1
			for end < len(text) && isWordByte(text[end]) {
				end++
			}
			if text[end-1] != '.' && !yield(text[wordStart(text, dot):end]) {
				return
			}
			text = text[end:]
		}
	}
}

// IsDottedName reports whether a value looks like example.com.
func IsDottedName(value string) bool {
	return strings.Contains(value, ".") && !strings.HasSuffix(value, ".") && wordStart([]byte(value), len(value)) == 0
}

func isWordByte(b byte) bool { return isNameByte(b) || b == '.' }

func wordStart(text []byte, at int) int {
	for at > 0 && isWordByte(text[at-1]) {
		at--
	}
	return at
}

// mayDisguise looks for the ways in which YAML or JSON can hold a word without
// spelling it out: an escaped character or line break, and a binary tag.
func mayDisguise(text []byte) bool {
	for at := range indexesOf('\\', text) {
		// Only word characters come between the quote and a word's first escape.
		start := wordStart(text, at)
		if start > 0 && text[start-1] == '"' && at+1 < len(text) && strings.IndexByte("xuU\r\n\xc2\xe2", text[at+1]) >= 0 {
			return true
		}
	}
	for at := range indexesOf('!', text) {
		end := at + 1
		for end < len(text) && text[end] > ' ' && text[end] != '!' {
			end++
		}
		if tag := text[at:end]; bytes.Contains(tag, []byte("binary")) || bytes.Contains(tag, []byte("%")) {
			return true
		}
	}
	return bytes.Contains(text, []byte("%TAG"))
}

func indexesOf(b byte, text []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at++ {
			next := bytes.IndexByte(text[at:], b)
			if at += next; next < 0 || !yield(at) {
				return
			}
		}
	}
}
