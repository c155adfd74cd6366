package source

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// How many code points of a long line are shown before and from the column.
const (
	excerptBefore = 80
	excerptFrom   = 60
)

// PositionIn returns a place in any text, given its column in bytes. It marks
// what follows, up to a space.
func PositionIn(text []byte, line, byteColumn int) diag.Position {
	c := Chunk{Text: text, Line: 1, Column: 1}
	whole := string(c.runesOf(line - 1))
	start := min(max(byteColumn-1, 0), len(whole))
	word, _, _ := strings.Cut(whole[start:], " ")
	if word == "//" {
		word = whole[start:]
	}
	return c.position(line, utf8.RuneCountInString(whole[:start])+1, utf8.RuneCountInString(word))
}

// Span returns the place of so many code points of a line.
func (c *Chunk) Span(line, column, width int) diag.Position { return c.position(line, column, width) }

// position returns a place in the file with its excerpt.
func (c *Chunk) position(line, column, width int) diag.Position {
	runes := c.runesOf(line - c.Line)
	start := column - 1
	if line == c.Line {
		start -= c.Column - 1
	}
	start = min(max(start, 0), len(runes))
	from, to := max(start-excerptBefore, 0), min(start+excerptFrom, len(runes))
	end := min(start+width, to)
	excerpt := diag.Excerpt{Before: string(runes[from:start]), Marked: string(runes[start:end]), After: string(runes[end:to])}
	if from > 0 {
		excerpt.Before = "…" + excerpt.Before
	}
	if to < len(runes) {
		excerpt.After += "…"
	}
	endColumn := column + min(width, len(runes)-start)
	return diag.Position{Line: line, Column: column, EndLine: line, EndColumn: endColumn, Excerpt: excerpt}
}

// runesOf returns a line of the chunk, and nil only if there is no such line.
// It remembers each, since minified JSON has all findings on one.
func (c *Chunk) runesOf(index int) []rune {
	x := &c.index
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if runes, isKnown := x.runes[index]; isKnown {
		return runes
	}
	text := x.content
	if c.weak != nil {
		text = c.recall()
	} else if text == nil {
		text = &content{text: c.Text}
		x.content = text
	}
	lines := text.allLines()
	if index < 0 || index >= len(lines) {
		return nil
	}
	if x.runes == nil {
		x.runes = map[int][]rune{}
	}
	x.runes[index] = bytes.Runes(lines[index])
	return x.runes[index]
}
