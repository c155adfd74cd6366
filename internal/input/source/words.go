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

// Words is a set that holds, among others, each value of a text for which
// IsWord holds. It is nil if that cannot be told.
type Words map[string]struct{}

// IsWord reports whether a value has only letters, digits, dots, dashes and underscores.
func IsWord(value string) bool { return value != "" && wordStart([]byte(value), len(value)) == 0 }

// MayHold reports whether the text may have the value. It errs only towards yes.
func (w Words) MayHold(value string) bool {
	_, found := w[value]
	return found || w == nil || !IsWord(value)
}

// Words returns the chunk's words.
func (c *Chunk) Words() Words {
	if c.fault != nil {
		return nil
	}
	return wordsOf(c.Text)
}

// Words returns the words of a file in UTF-8, and of no other. It reads the
// file into the buffer, so the caller should ask for its Size first.
func (f *File) Words(buffer *bytes.Buffer) (Words, error) {
	content, err := f.open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	buffer.Reset()
	if _, err := buffer.ReadFrom(content); err != nil {
		return nil, Unreadable(f.Name, err)
	}
	return wordsOf(buffer.Bytes()), nil
}

// endsValue marks what can follow a value, after blanks. The last two bytes start Unicode's line breaks.
var endsValue = [256]bool{'\n': true, '\r': true, ',': true, ']': true, '}': true, '"': true, '\'': true, '#': true, 0xc2: true, 0xe2: true}

func wordsOf(text []byte) Words {
	if mayDisguise(text) || mayHaveAlias(text) { // which can make a value of a key
		return nil
	}
	words := Words{}
	note := func(end int) {
		end = blankStart(text, end)
		if start := wordStart(text, end); start < end && !endsProse(text[:blankStart(text, start)]) {
			if _, known := words[string(text[start:end])]; !known {
				words[string(text[start:end])] = struct{}{}
			}
		}
	}
	for at, b := range text {
		if endsValue[b] {
			note(at)
		}
	}
	note(len(text))
	return words
}

// endsProse reports whether the text ends in letters that no value can follow,
// as one can an anchor or a tag.
func endsProse(text []byte) bool {
	start := wordStart(text, len(text))
	return start < len(text) && text[len(text)-1] != '-' && start > 0 && text[start-1] == ' '
}

func blankStart(text []byte, at int) int {
	for at > 0 && (text[at-1] == ' ' || text[at-1] == '\t') {
		at--
	}
	return at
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
		for end < len(text) && text[end] > ' ' && text[end] != '!' && text[end] != '#' {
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
