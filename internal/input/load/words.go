package load

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// This file tells, without parsing, which values a text cannot hold. A word is
// a value of letters, digits, dots, dashes and underscores. Unless it is
// encoded, it is spelt out in the text.

// MayContain reports whether a value in the chunk may start with one of the
// words. It errs only towards yes.
func MayContain(chunk *source.Chunk, words ...string) bool {
	isSpelt := func(word string) bool {
		return strings.Contains(chunk.ImpliedKind(), word) || bytes.Contains(chunk.Content(), []byte(word))
	}
	return slices.ContainsFunc(words, isSpelt) || mayEncodeWords(chunk.Content())
}

// Mentioning returns the files in which a chunk may contain one of the words, and those that cannot be read.
func Mentioning(files []*source.File, words ...string) (found []*source.File) {
	mayMention := make([]bool, len(files))
	inParallel(len(files), func() func(int) {
		var buffer bytes.Buffer
		return func(i int) {
			text, isWhole := files[i].Peek(&buffer, 1<<20)
			// UTF-16 spells a word with zero bytes in it.
			mayMention[i] = !isWhole || bytes.IndexByte(text, 0) >= 0 || MayContain(&source.Chunk{Text: text}, words...)
		}
	})
	for i, file := range files {
		if mayMention[i] {
			found = append(found, file)
		}
	}
	return found
}

// A wordSet holds, among others, each value of a text that is a word. It is
// nil if they cannot be told.
type wordSet map[string]struct{}

func isWord(value string) bool { return value != "" && wordStart([]byte(value), len(value)) == 0 }

// mayHold reports whether the text may have the value. It errs only towards yes.
func (w wordSet) mayHold(value string) bool {
	_, found := w[value]
	return found || w == nil || !isWord(value)
}

func wordsOfChunk(chunk *source.Chunk) wordSet {
	if chunk.EndsSplitting() {
		return nil
	}
	return wordsOf(chunk.Content())
}

// wordsOfFile reads a file into the buffer, one block at a time.
func wordsOfFile(file *source.File, buffer *bytes.Buffer) (wordSet, error) {
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	text := transform.NewReader(content, unicode.BOMOverride(transform.Nop))
	buffer.Reset()
	all := wordSet{}
	for {
		_, err := io.CopyN(buffer, text, int64(source.Sizes.WordsBlock))
		isLast := errors.Is(err, io.EOF)
		if err != nil && !isLast {
			return nil, err
		}
		length := buffer.Len()
		if !isLast {
			// No word goes on past one of these.
			length = bytes.LastIndexAny(buffer.Bytes(), "\n,") + 1
		}
		words := wordsOf(buffer.Next(length))
		if words == nil || buffer.Len() > source.Sizes.Document {
			return nil, nil
		}
		if len(all) == 0 {
			all = words
		} else {
			maps.Copy(all, words)
		}
		if isLast {
			return all, nil
		}
	}
}

// endsValue marks what can follow a value, after blanks. The last two bytes start Unicode's line breaks.
var endsValue = [256]bool{'\n': true, '\r': true, ',': true, ']': true, '}': true, '"': true, '\'': true, '#': true, 0xc2: true, 0xe2: true}

func wordsOf(text []byte) wordSet {
	// An alias can make a value of a key.
	if mayEncodeWords(text) || (&source.Chunk{Text: text}).MayExpand() {
		return nil
	}
	words := wordSet{}
	note := func(end int) {
		end = blankStart(text, end)
		if start := wordStart(text, end); start < end && !endsProse(text[:blankStart(text, start)]) {
			if _, known := words[string(text[start:end])]; !known {
				word := string(text[start:end])
				words[word] = struct{}{}
				words[strings.ToLower(word)] = struct{}{} // a kind implies its singular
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

// endsProse reports whether the text ends in a word of a sentence. What follows
// such a word is no value, unlike what follows a dash, an anchor or a tag.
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

func isWordByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_' || b == '-' || b == '.'
}

func wordStart(text []byte, at int) int {
	for at > 0 && isWordByte(text[at-1]) {
		at--
	}
	return at
}

// mayEncodeWords looks for the ways in which YAML or JSON can hold a word without
// spelling it out: an escaped character or line break, and a binary tag.
func mayEncodeWords(text []byte) bool {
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
			at += next
			if next < 0 || !yield(at) {
				return
			}
		}
	}
}
