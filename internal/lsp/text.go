package lsp

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// unitsOf says, for each encoding of positions, how many units a character of so many bytes takes.
var unitsOf = map[protocol.PositionEncodingKind]func(r rune, size int) int{
	protocol.PositionEncodingKindUTF8:  func(_ rune, size int) int { return size },
	protocol.PositionEncodingKindUTF16: func(r rune, _ int) int { return utf16.RuneLen(r) },
	protocol.PositionEncodingKindUTF32: func(rune, int) int { return 1 },
}

// A text converts between offsets, the places of findings, and the editor's positions. It does not change.
type text struct {
	bytes []byte
	lines source.Lines
	units func(r rune, size int) int
}

func (s *server) newText(content []byte) *text {
	if content == nil {
		content = []byte{}
	}
	return &text{content, source.LinesOf(content), unitsOf[s.abilities.encoding]}
}

// bounds is Lines.Bounds for a line from 0. An editor that sends a byte order mark counts it.
func (t *text) bounds(line int) (start, end int) {
	start, end = t.lines.Bounds(line + 1)
	if line == 0 {
		start = 0
	}
	return start, end
}

func (t *text) offset(p protocol.Position) int {
	at, end := t.bounds(int(p.Line))
	for left := int(p.Character); left > 0 && at < end; {
		r, size := utf8.DecodeRune(t.bytes[at:end])
		at, left = at+size, left-t.units(r, size)
	}
	return at
}

func (t *text) position(offset int) protocol.Position {
	line := t.lines.LineAt(offset) - 1
	at, end := t.bounds(line)
	units := 0
	for at < min(offset, end) {
		r, size := utf8.DecodeRune(t.bytes[at:end])
		at, units = at+size, units+t.units(r, size)
	}
	return protocol.Position{Line: uint32(line), Character: uint32(units)}
}

func (t *text) between(start, end int) protocol.Range {
	return protocol.Range{Start: t.position(start), End: t.position(end)}
}

// rangeOf returns that of a finding. One without an end goes to the end of its line.
func (t *text) rangeOf(p diag.Position) protocol.Range {
	start, end := t.lines.Offset(p.Line, p.Column), t.lines.Offset(p.EndLine, p.EndColumn)
	if p.EndLine == 0 || end <= start {
		_, end = t.lines.Bounds(p.Line)
	}
	return t.between(start, end)
}

// indentOf returns the blanks that start a line, from 1.
func (t *text) indentOf(line int) string {
	start, end := t.lines.Bounds(line)
	return string(t.bytes[start : end-len(bytes.TrimLeft(t.bytes[start:end], " \t"))])
}

func (t *text) lineBreak() string {
	if bytes.Contains(t.bytes, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// editTo returns one edit that replaces the lines from the first to the last that differ.
func (t *text) editTo(other []byte) protocol.TextEdit {
	shared := min(len(t.bytes), len(other))
	head, tail := 0, 0
	for head < shared && t.bytes[head] == other[head] {
		head++
	}
	head = bytes.LastIndexByte(t.bytes[:head], '\n') + 1
	for head+tail < shared && t.bytes[len(t.bytes)-1-tail] == other[len(other)-1-tail] {
		tail++
	}
	_, rest, _ := bytes.Cut(t.bytes[len(t.bytes)-tail:], []byte("\n"))
	return protocol.TextEdit{Range: t.between(head, len(t.bytes)-len(rest)), NewText: string(other[head : len(other)-len(rest)])}
}
