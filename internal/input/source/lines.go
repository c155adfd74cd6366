package source

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// Lines finds the places of findings in a whole text of UTF-8.
type Lines struct {
	text   []byte
	starts []int
}

// LinesOf indexes a text.
func LinesOf(text []byte) Lines {
	l := Lines{text, []int{len(text) - len(bytes.TrimPrefix(text, []byte("\ufeff")))}}
	for at, b := range text {
		if b == '\n' || b == '\r' && !bytes.HasPrefix(text[at+1:], []byte("\n")) {
			l.starts = append(l.starts, at+1)
		}
	}
	return l
}

// Count returns the number of lines, with the empty one after a last line break.
func (l Lines) Count() int { return len(l.starts) }

// Bounds returns the offsets of a line, from 1, without its line break. Past the last line, both are the text's end.
func (l Lines) Bounds(line int) (start, end int) {
	if line > len(l.starts) {
		return len(l.text), len(l.text)
	}
	line = max(line, 1)
	start, end = l.starts[line-1], len(l.text)
	if line < len(l.starts) {
		end = l.starts[line]
	}
	return start, start + len(bytes.TrimRight(l.text[start:end], "\r\n"))
}

// LineAt returns the line, from 1, that holds an offset.
func (l Lines) LineAt(offset int) int {
	line, _ := slices.BinarySearch(l.starts, offset+1)
	return max(line, 1)
}

// Offset returns that of a place in a finding. A column past the line's end is that end.
func (l Lines) Offset(line, column int) int {
	at, end := l.Bounds(line)
	for ; column > 1 && at < end; column-- {
		_, size := utf8.DecodeRune(l.text[at:end])
		at += size
	}
	return at
}

// ApplyEdits returns the text after some edits, and those that it made.
// An edit that is given twice is made once, and edits that overlap are not made.
func ApplyEdits(text []byte, edits []diag.Edit) (edited []byte, made []diag.Edit) {
	lines := LinesOf(text)
	start := func(e diag.Edit) int { return lines.Offset(e.Line, e.Column) }
	end := func(e diag.Edit) int { return lines.Offset(e.EndLine, e.EndColumn) }
	edits = slices.Compact(slices.SortedFunc(slices.Values(edits), func(a, b diag.Edit) int {
		return cmp.Or(start(a)-start(b), end(a)-end(b), cmp.Compare(a.Text, b.Text))
	}))
	copied, reached := 0, 0
	for i, edit := range edits {
		overlaps := start(edit) < reached || i+1 < len(edits) && start(edits[i+1]) < end(edit)
		reached = max(reached, end(edit))
		if !overlaps {
			edited = append(append(edited, text[copied:start(edit)]...), edit.Text...)
			copied, made = end(edit), append(made, edit)
		}
	}
	return append(edited, text[copied:]...), made
}
